//! Makes the jobs that have one id from their fragments.

use bumpalo::Bump;
use jobs::facts::Fact::*;
use jobs::facts::{FactSet, Facts};

use super::ads::Ads;
use super::clock::zone_shift;
use super::finished::AllFragments;
use super::identity::{JobIdentity, Known, identify};
use super::partition::{Fragments, JobFragment};
use super::reconcile::reconcile;
use super::replay::Replay;
use super::state::File;
use super::timeline::Timeline;
use super::update::{Update, UpdateKind};
use super::{Job, ROUTED_CLUSTER, SAME_MOMENT};

/// Its memory serves one job after another.
pub struct Builder<'a> {
    all: &'a AllFragments,
    replay: Replay<'a>,
    ads: Ads<'a>,
    timeline: Timeline<'a>,
    identities: Vec<JobIdentity<'a>>,
    known: Vec<Known<'a>>,
    bump: &'a Bump,
}

impl<'a> Builder<'a> {
    pub fn new(all: &'a AllFragments, wanted: FactSet, bump: &'a Bump) -> Builder<'a> {
        let (ads, timeline, identities, known) = Default::default();
        Builder { all, replay: Replay::new(wanted, bump), ads, timeline, identities, known, bump }
    }

    /// Passes on each job that has the id of `first`, with its log if it has one: a DAG's before any other.
    pub fn each_job(
        &mut self,
        partition: &'a Fragments,
        first: &'a JobFragment,
        mut each: impl FnMut(&mut Job<'a>, Option<&'a File>),
    ) {
        let (all, cluster) = (self.all, first.id.job());
        if first.next.is_none() {
            let (updates, file) = (partition.updates_of(first), &all.files[first.file as usize]);
            return match Update::first(updates).kind {
                UpdateKind::RoutedCopy => {}
                kind if kind.is_ad() && self.ads.read(Update::all(updates), self.bump) => {
                    each(&mut self.ads.job, None)
                }
                _ if self.replay.play(Update::all(updates), file.last_time) => {
                    date_from_factory(all, cluster, file, &mut self.replay.job.facts);
                    each(&mut self.replay.job, Some(file));
                }
                _ => {}
            };
        }
        let fragments =
            partition.with_same_id(first).map(|fragment| (partition.updates_of(fragment), fragment.file));
        let is_copy = |&(updates, _): &(&[u8], u32)| Update::first(updates).kind == UpdateKind::RoutedCopy;
        let copies = fragments.clone().filter(is_copy).map(|(updates, _)| Update::first(updates));
        let mut identities = std::mem::take(&mut self.identities);
        identities.clear();
        identities.extend(
            fragments
                .filter(|fragment| !is_copy(fragment))
                .map(|(updates, file)| JobIdentity::new(updates, file, &all.files[file as usize])),
        );
        identify(&mut identities, &mut self.known);
        for fragments in identities.chunk_by(|a, b| a.job == b.job) {
            let ads =
                fragments.iter().filter(|fragment| !fragment.is_log).flat_map(|ad| Update::all(ad.updates));
            let has_ads = self.ads.read(ads, self.bump);
            // The router writes the copy's usage into the original, so only the copy counts.
            if has_ads && copies.clone().any(|copy| was_routed_to(&self.ads.job.facts, &copy)) {
                continue;
            }
            match self.replay_logs(cluster, fragments, has_ads) {
                Some(log) => {
                    if has_ads {
                        let trusts_ads = trusts_ads(fragments, &self.replay.job.facts);
                        reconcile(&mut self.replay.job, &mut self.ads.job, trusts_ads, self.bump);
                    }
                    each(&mut self.replay.job, Some(log));
                }
                None if has_ads => each(&mut self.ads.job, None),
                None => {}
            }
        }
        self.identities = identities;
    }

    /// Makes `self.replay.job` from the events in all of a job's logs. Returns its log, unless they show no job.
    fn replay_logs(
        &mut self,
        cluster: u32,
        fragments: &[JobIdentity<'a>],
        has_ads: bool,
    ) -> Option<&'a File> {
        let (all, logs) = (self.all, fragments.iter().filter(|fragment| fragment.is_log));
        let file = |log: &JobIdentity<'_>| &all.files[log.file as usize];
        // Logs that were read in the wrong time zone move to that of the ads, or of the first log.
        let logged = logs.clone().find_map(|log| log.submitted);
        let in_ads = self.ads.job.facts.get(Submit).filter(|&time| {
            has_ads
                && logged
                    .is_some_and(|logged| (logged - time - zone_shift(logged - time)).abs() <= SAME_MOMENT)
        });
        let recorded_end = self.ads.job.facts.get(End).filter(|_| has_ads);
        let ends_with_ads =
            logs.clone().any(|log| log.ended.zip(recorded_end).is_some_and(|(a, b)| (a - b).abs() < 900.0));
        let submitted = in_ads.filter(|_| !ends_with_ads && recorded_end.is_some()).or(logged);
        let mut log_end = None;
        self.timeline.events.clear();
        for log in logs.clone() {
            let shift = log.submitted.zip(submitted).map_or(0.0, |(its, first)| zone_shift(its - first));
            self.timeline
                .add(Update::all(log.updates).map(|update| Update { time: update.time - shift, ..update }));
            log_end =
                file(log).last_time.map(|time| time - shift).into_iter().chain(log_end).reduce(f64::max);
        }
        self.replay.play(self.timeline.events.iter().copied(), log_end).then_some(())?;
        logs.clone().for_each(|log| date_from_factory(all, cluster, file(log), &mut self.replay.job.facts));
        logs.map(file).min_by_key(|file| (!file.path.ends_with(".nodes.log"), &file.path))
    }
}

/// A factory logs a job's submission when it makes the job, but its ad and its owner count from the cluster's.
#[inline]
fn date_from_factory(all: &AllFragments, cluster: u32, file: &File, job: &mut Facts<'_>) {
    job.set(Submit, job.get(Submit).and_then(|time| all.factory_begin(cluster, file, time)));
}

fn was_routed_to(job: &Facts<'_>, copy: &Update<'_>) -> bool {
    job.get(ROUTED_CLUSTER) == Facts::of(copy.facts).get(ROUTED_CLUSTER)
        && job
            .get(Submit)
            .zip(copy.known_time())
            .is_none_or(|(submitted, copied)| submitted <= copied + SAME_MOMENT)
}

/// History is trusted most, then a log that saw the end, then whichever is later.
fn trusts_ads(fragments: &[JobIdentity<'_>], logged: &Facts<'_>) -> bool {
    let ads = fragments.iter().filter(|fragment| !fragment.is_log);
    let is_later = |ad: &JobIdentity<'_>| !logged.has(End) && Some(ad.last - SAME_MOMENT) > logged.get(AsOf);
    ads.into_iter().any(|ad| ad.ended.is_some() || is_later(ad))
}
