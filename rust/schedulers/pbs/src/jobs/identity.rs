//! Puts the updates of one id on one server in order, and tells apart the jobs that have had that id.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::update::{Event, Update};

/// No time zone puts a line's date further from the truth than this.
const DAY: f64 = 86_400.0;

/// Corrects the updates' times and sorts them. Returns how many seconds were taken off the last.
///
/// A line's date is local and names no zone. Records that also give the moment in epoch seconds show how far off it
/// was read, and the records beside them are as far off.
pub fn put_in_order(updates: &mut [Update<'_>], zone: &TimeZone) -> f64 {
    // An error that comes of the hour that repeats says nothing of other hours.
    let lasting_error = |update: &Update<'_>| {
        update.zone_error.filter(|&error| error >= 0 || repeat_of(update.time, zone).is_none())
    };
    let (mut error, mut previous) = (updates.iter().find_map(lasting_error).unwrap_or(0), f64::NEG_INFINITY);
    for update in updates.iter_mut() {
        error = lasting_error(update).unwrap_or(error);
        let time = update.time - f64::from(update.zone_error.unwrap_or(error)) * 1800.0;
        let may_be_repeat = time < previous && update.zone_error.is_none();
        update.time = if may_be_repeat { repeat_of(time, zone).unwrap_or(time) } else { time };
        previous = update.time;
    }
    updates.sort_by(|a, b| a.time.total_cmp(&b.time));
    f64::from(error) * 1800.0
}

/// The second time that the clocks showed `time`, if they did.
fn repeat_of(time: f64, zone: &TimeZone) -> Option<f64> {
    let local = zone.to_datetime(Timestamp::from_second(time as i64).ok()?);
    Some(zone.to_ambiguous_timestamp(local).later().ok()?.as_second() as f64).filter(|&later| later > time)
}

/// The updates of each job.
pub fn jobs<'u, 'a>(mut updates: &'u [Update<'a>]) -> impl Iterator<Item = &'u [Update<'a>]> {
    std::iter::from_fn(move || updates.split_off(..first_job_len(updates)?))
}

fn first_job_len(updates: &[Update<'_>]) -> Option<usize> {
    let first = updates.first()?;
    let (mut created, mut has_ended) = (0, false);
    for (at, update) in updates.iter().enumerate() {
        let is_another = match (created, update.created) {
            (_, 0) if has_ended && update.event == Event::Queued => {
                update.time > first.time && !goes_on(created, &updates[at..])
            }
            (_, 0) => false,
            (0, new) => f64::from(new) > first.time + DAY,
            (old, new) => old != new,
        };
        if is_another && at > 0 {
            // Torque's `Q` has no `ctime`, and the job before may have no recorded end.
            let is_its_own = |earlier: &&Update<'_>| {
                let is_bare = earlier.event == Event::Queued && earlier.created == 0;
                is_bare && update.created > 0 && earlier.time >= f64::from(update.created)
            };
            return Some(at - updates[1..at].iter().rev().take_while(is_its_own).count());
        }
        created = created.max(update.created);
        has_ended = match update.event {
            Event::Ended | Event::Deleted | Event::Aborted => true,
            Event::Queued | Event::Started | Event::Requeued => false,
            Event::Suspended | Event::Resumed | Event::Other => has_ended,
        };
    }
    Some(updates.len())
}

/// Whether a job that has ended is run again, as Torque allows for a while.
fn goes_on(created: u32, later: &[Update<'_>]) -> bool {
    later.iter().take(16).find(|update| update.created > 0).is_some_and(|next| next.created == created)
}
