//! Gives years to the dates that old logs wrote without one. That takes a survey of the whole file, in which
//! every worker that needs a year joins.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use format::{Chunk, Hints};

use super::calendar::{Calendar, Day, Sighting, Survey, ordinal};
use super::date::{self, Date};
use super::frame::{Framer, Parsed};
use super::text::{after, lines};

pub struct Years {
    hints: Hints,
    /// The file's first date, if it has a year.
    first: Option<Day>,
    parts_claimed: AtomicUsize,
    progress: Mutex<Progress>,
    calendar: OnceLock<Calendar>,
}

struct Progress {
    survey: Survey,
    parts_added: usize,
    /// The parts that wait for an earlier one. `None` is past the end of the file.
    waiting: BTreeMap<usize, Option<Vec<Sighting>>>,
}

impl Years {
    pub fn new(hints: &Hints, first: Option<Date<'_>>) -> Years {
        let progress = Progress { survey: Survey::new(hints.year), parts_added: 0, waiting: BTreeMap::new() };
        Years {
            hints: *hints,
            first: first.as_ref().and_then(Day::of),
            parts_claimed: AtomicUsize::new(0),
            progress: Mutex::new(progress),
            calendar: OnceLock::new(),
        }
    }

    pub fn expects_yearless_dates(&self) -> bool {
        self.first.is_none()
    }

    /// The year of the event that starts at `at` in `chunk`, if the survey saw it.
    #[inline]
    pub fn surveyed(&self, chunk: &Chunk<'_>, at: usize) -> Option<i16> {
        self.calendar(chunk).year_at(chunk.offset + at as u64)
    }

    /// The year of any event.
    pub fn of(&self, chunk: &Chunk<'_>, at: usize, date: &Date<'_>) -> Option<i16> {
        let (calendar, offset) = (self.calendar(chunk), chunk.offset + at as u64);
        if offset < calendar.surveyed {
            return calendar.year_at(offset);
        }
        // The file has grown since, or it is a pipe that began with years and so was not kept.
        let ordinal = ordinal(date.month, date.day)?;
        let hinted = self.hints.year.map(|year| Day { year, ordinal });
        Some(calendar.latest.or(hinted).or(self.first)?.then(ordinal).year)
    }

    #[inline]
    fn calendar(&self, chunk: &Chunk<'_>) -> &Calendar {
        self.calendar.get().unwrap_or_else(|| self.join_survey(chunk))
    }

    #[cold]
    fn join_survey(&self, chunk: &Chunk<'_>) -> &Calendar {
        let is_whole_file = chunk.offset == 0 && chunk.last;
        loop {
            let (part, mut sightings) = (self.parts_claimed.fetch_add(1, Ordering::Relaxed), Vec::new());
            let mut look =
                |offset, text: &[u8]| sight(offset, text, self.hints.year.is_none(), &mut sightings);
            let exists = match is_whole_file {
                true => (part == 0).then(|| look(0, chunk.text)).is_some(),
                false => chunk.file.reread_part(part, &mut look),
            };
            self.add_part(part, exists.then_some(sightings));
            if !exists {
                return self.calendar.wait();
            }
        }
    }

    fn add_part(&self, part: usize, sightings: Option<Vec<Sighting>>) {
        let Progress { survey, parts_added, waiting } =
            &mut *self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.insert(part, sightings);
        while let Some(next) = waiting.remove(parts_added) {
            let Some(sightings) = next else {
                self.calendar.get_or_init(|| std::mem::take(survey).finish(self.hints.modified));
                return;
            };
            sightings.iter().for_each(|sighting| survey.add(sighting));
            *parts_added += 1;
        }
    }
}

/// Notes the days of the events in `text`, which is at `offset` in the file.
fn sight(offset: u64, text: &[u8], trusts_bodies: bool, sightings: &mut Vec<Sighting>) {
    // As written, unless that event may have stated its year.
    let mut last_day = None;
    let found = |parsed| {
        let Parsed::Event(frame) = parsed else { return };
        let (start, dated) = (offset + frame.header.start as u64, &text[frame.header.date..frame.body_end]);
        let may_state_year = frame.header.code == 28 && trusts_bodies;
        let day =
            (!may_state_year).then(|| date::leading(dated, date::fixed_length(dated) - " 23:10:42".len()));
        if let Some(sighting) = sightings.last_mut().filter(|_| day.is_some() && day == last_day) {
            sighting.last = start;
        } else if let Some((date, body)) = Date::parse(dated)
            && let Some(ordinal) = ordinal(date.month, date.day)
        {
            let year = date.year.or_else(|| may_state_year.then(|| stated_year(body, ordinal))?);
            sightings.push(Sighting {
                first: start,
                last: start,
                ordinal,
                year,
                is_dated: date.year.is_some(),
            });
            last_day = day;
        }
    };
    Framer { text, starts_file: false, ends_file: false, found }.run();
}

/// A job ad information event repeats its time in its body, and there it has a year.
fn stated_year(body: &[u8], ordinal: i16) -> Option<i16> {
    let (date, _) = Date::parse(lines(body).find_map(|line| after(line, "EventTime = \""))?)?;
    Day::of(&date).filter(|day| day.ordinal == ordinal).map(|day| day.year)
}
