//! `-userlog`: builds job ads from an event log, and prints them in long form, sorted by id.

mod event;
mod job;
mod settings;

use std::sync::Arc;

use fastlog_core::Result;
use fastlog_core::engine::Wait;
use fastlog_core::output::ByteStream;
use fastlog_core::query::Query;
use hashbrown::{HashMap, HashSet};

use self::event::{Events, SUBMIT};
use self::job::Job;
use crate::byte_stream::in_parallel;

/// Reads all the events of `query` before printing, because a later event may change any job.
pub fn ads(query: &Query, wait: Wait<'_>) -> Result<Box<dyn ByteStream>> {
    let (mut jobs, mut places) = (Vec::new(), HashMap::new());
    let mut details = HashSet::<Arc<[u8]>>::new();
    query.run(Events::default).drain(wait, |events| {
        for (event, settings, detail) in events.iter() {
            // An id that is submitted again is another job.
            if event.code == SUBMIT {
                places.insert(event.id, jobs.len());
                jobs.push(Job::default());
            }
            if let Some(&place) = places.get(&event.id) {
                let shared = || details.get_or_insert_with(detail, |text| text.into()).clone();
                jobs[place].apply(event, settings, (!detail.is_empty()).then(shared));
            }
        }
    })?;
    let mut order: Vec<_> = (0..jobs.len()).collect();
    order.sort_by_key(|&place| jobs[place].id);
    let (count, now) = (jobs.len(), jiff::Timestamp::now().as_second());
    Ok(Box::new(in_parallel(query.context(), count, move |nth, _, out| jobs[order[nth]].write(now, out))))
}
