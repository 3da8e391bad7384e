//! Finds the records of one cluster, and tells whether its jobs can be made from them alone.

use format::Kind;
use hashbrown::HashMap;
use jiff::tz::TimeZone;
use jobs::FileUpdates;
use jobs::facts::{Fact, Facts};

use super::clock::is_repeated;
use super::update::{Update, UpdateKind};
use crate::events::EVENTS;

pub fn records_of_cluster(kind: Kind, cluster: u32) -> String {
    if kind == EVENTS {
        return format!("!isInteger(Cluster) || Cluster == {cluster}");
    }
    // An ad may have its id in `GlobalJobId` alone, and the ad of a router's copy tells of the original too.
    format!(
        "!isInteger(ClusterId) || !isInteger(ProcId) || ClusterId == {cluster} || RoutedFromJobId isnt undefined"
    )
}

/// An ad stands alone. In a log, other jobs' events give the access point of a job whose submission is missing,
/// the present time of one that has not ended, and which of the two it was in the hour that repeats.
pub fn is_self_contained(files: &[FileUpdates], zone: &TimeZone) -> bool {
    let mut has_ended = HashMap::new();
    let is_one_file = files.iter().all(|file| file.path == files[0].path);
    for FileUpdates { path, updates, .. } in files {
        for index in 0..updates.len() {
            let (job, update) = ((path, updates.id(index)), Update::first(updates.get(index)));
            let is_known = match update.kind {
                kind if kind.is_ad() => continue,
                UpdateKind::FactoryBegin | UpdateKind::FactoryEnd => true,
                UpdateKind::Submit => {
                    Facts::packed_has(update.facts, Fact::Queue) && has_ended.insert(job, false).is_none()
                }
                // After the end, a job ad information event may repeat it.
                kind => has_ended.get_mut(&job).is_some_and(|has_ended| {
                    let is_in_order = !*has_ended || (kind == UpdateKind::Information && is_one_file);
                    *has_ended |= kind.ends_job();
                    is_in_order
                }),
            };
            if !is_known || is_repeated(update.time, zone) {
                return false;
            }
        }
    }
    has_ended.into_values().all(|has_ended| has_ended)
}
