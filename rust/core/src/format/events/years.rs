//! Gives years to the dates that old logs wrote without one.
//!
//! Within a run of such dates, the order of the events shows each New Year. The run as a whole is placed by
//! the user's word, else by the date with a year before it, else the one after it, else the file's age.

use std::sync::OnceLock;

use jiff::Timestamp;
use jiff::tz::Offset;

use super::date::{self, Date};
use super::frame::{Frame, Framer, Piece};
use super::text::{after, lines};
use crate::format::{Chunk, Hints};

/// A step back of up to this many days is disorder, as when logs are concatenated, and not most of a year.
const DISORDER_DAYS: i16 = 31;
/// Across New Year only clocks and time zones are allowed to disagree.
const SKEW_DAYS: i16 = 2;

#[derive(Clone, Copy, Debug)]
struct Day {
    year: i16,
    /// Counted as in a leap year, from 1.
    ordinal: i16,
}

const LEAP_DAY: i16 = 60;

fn ordinal(month: i8, day: i8) -> Option<i16> {
    jiff::civil::Date::new(2000, month, day).ok().map(|date| date.day_of_year())
}

fn is_leap(year: i16) -> bool {
    jiff::civil::Date::new(year, 2, 29).is_ok()
}

/// How the year changes from an event on one day to the next event.
fn years_between(from: i16, to: i16) -> i16 {
    i16::from(from - to > DISORDER_DAYS) - i16::from(to - from >= 366 - SKEW_DAYS)
}

impl Day {
    fn of(date: &Date<'_>) -> Option<Day> {
        Some(Day { year: date.year?, ordinal: ordinal(date.month, date.day)? })
    }

    fn then(self, ordinal: i16) -> Day {
        Day { year: self.year.saturating_add(years_between(self.ordinal, ordinal)), ordinal }
    }
}

pub struct Years {
    hints: Hints,
    /// The file's first date, if it has a year.
    first: Option<Day>,
    calendar: OnceLock<Calendar>,
}

impl Years {
    pub fn new(hints: &Hints, first: Option<Date<'_>>) -> Years {
        Years { hints: *hints, first: first.as_ref().and_then(Day::of), calendar: OnceLock::new() }
    }

    pub fn expects_yearless_dates(&self) -> bool {
        self.first.is_none()
    }

    /// The year of the event that starts at `at` in `chunk`, if the survey saw it. The first call reads the
    /// whole file.
    #[inline]
    pub fn surveyed(&self, chunk: &Chunk<'_>, at: usize) -> Option<i16> {
        let calendar = self.calendar.get_or_init(|| self.survey(chunk));
        let offset = Some(chunk.offset + at as u64).filter(|&offset| offset < calendar.surveyed)?;
        let later = calendar.changes.partition_point(|&(start, _)| start <= offset);
        Some(calendar.changes.get(later.checked_sub(1)?)?.1)
    }

    /// The year of any event.
    pub fn of(&self, chunk: &Chunk<'_>, at: usize, date: &Date<'_>) -> Option<i16> {
        let calendar = self.calendar.get_or_init(|| self.survey(chunk));
        if chunk.offset + (at as u64) < calendar.surveyed {
            return self.surveyed(chunk, at);
        }
        // The file has grown since, or it is a pipe that began with years and so was not kept.
        let ordinal = ordinal(date.month, date.day)?;
        let hinted = self.hints.year.map(|year| Day { year, ordinal });
        Some(calendar.latest.or(hinted).or(self.first)?.then(ordinal).year)
    }

    #[cold]
    fn survey(&self, chunk: &Chunk<'_>) -> Calendar {
        let mut survey = Survey { hinted: self.hints.year, ..Survey::default() };
        let mut add = |offset: u64, text: &[u8]| {
            let found = |piece| {
                if let Piece::Event(frame) = piece {
                    survey.add(offset, text, frame, self.hints.year.is_none());
                }
            };
            Framer { text, starts_file: false, ends_file: false, found }.run();
        };
        if chunk.offset == 0 && chunk.last {
            add(0, chunk.text);
        } else {
            chunk.file.reread(&mut add);
        }
        let modified = Timestamp::from_second(self.hints.modified).unwrap_or_default();
        let today = Offset::UTC.to_datetime(modified).date();
        let ordinal = ordinal(today.month(), today.day()).unwrap_or(1);
        survey.place_run(|last| match last - ordinal {
            ahead if ahead > SKEW_DAYS => today.year() - 1,
            ahead => today.year() + i16::from(ahead <= SKEW_DAYS - 366),
        });
        survey.calendar
    }
}

#[derive(Default)]
struct Calendar {
    /// The offsets from which yearless dates are in another year.
    changes: Vec<(u64, i16)>,
    surveyed: u64,
    latest: Option<Day>,
}

/// Consecutive dates without a year. Their years count from the first, which is year 0.
struct Run {
    first_ordinal: i16,
    last: Day,
    leap_year: Option<i16>,
    changes: Vec<(u64, i16)>,
}

#[derive(Default)]
struct Survey {
    calendar: Calendar,
    run: Option<Run>,
    /// The user's year, until the first run has taken it.
    hinted: Option<i16>,
    /// The day of the last event as written, unless that event may have stated its year.
    day: u128,
}

impl Survey {
    #[inline(always)]
    fn add(&mut self, offset: u64, text: &[u8], frame: Frame, trusts_bodies: bool) {
        let (start, dated) = (offset + frame.header.start as u64, &text[frame.header.date..frame.body_end]);
        let may_state_year = frame.header.code == 28 && trusts_bodies;
        let day = date::leading(dated, date::fixed_length(dated) - " 23:10:42".len());
        if day == self.day && !may_state_year {
            self.calendar.surveyed = start + 1;
        } else {
            self.add_day(start, dated, day, may_state_year);
        }
    }

    #[inline(never)]
    fn add_day(&mut self, start: u64, dated: &[u8], day: u128, may_state_year: bool) {
        let Some((date, body)) = Date::parse(dated) else { return };
        let Some(ordinal) = ordinal(date.month, date.day) else { return };
        self.day = if may_state_year { 0 } else { day };
        let stated = || may_state_year.then(|| stated_year(body, ordinal))?;
        match date.year.or_else(stated) {
            Some(year) => {
                self.place_run(|last| year - years_between(last, ordinal));
                self.calendar.latest = Some(Day { year, ordinal });
                if date.year.is_none() {
                    push_change(&mut self.calendar.changes, start, year);
                }
            }
            None => self.extend_run(start, ordinal),
        }
        self.calendar.surveyed = start + 1;
    }

    fn extend_run(&mut self, start: u64, ordinal: i16) {
        let last = Day { year: 0, ordinal };
        let run =
            self.run.get_or_insert(Run { first_ordinal: ordinal, last, leap_year: None, changes: vec![] });
        run.last = run.last.then(ordinal);
        if ordinal == LEAP_DAY {
            let leap_year = *run.leap_year.get_or_insert(run.last.year);
            run.last.year =
                run.last.year.saturating_add(leap_year.saturating_sub(run.last.year).rem_euclid(4));
        }
        push_change(&mut run.changes, start, run.last.year);
    }

    /// `last_year` gives the year of the run's last date from what follows it, for want of anything better.
    fn place_run(&mut self, last_year: impl FnOnce(i16) -> i16) {
        let Some(run) = self.run.take() else { return };
        let (first_year, direction) = match (self.hinted.take(), self.calendar.latest) {
            (Some(year), _) => (year, -1),
            (None, Some(before)) => (before.then(run.first_ordinal).year, 1),
            (None, None) => (last_year(run.last.ordinal).saturating_sub(run.last.year), -1),
        };
        // The whole run moves to put 29 February in a leap year, so that durations hold.
        let mut candidates = (0..8).map(|step| first_year.saturating_add(step * direction));
        let fits = |first: &i16| run.leap_year.is_none_or(|year| is_leap(first.saturating_add(year)));
        let first_year = candidates.find(fits).unwrap_or(first_year);
        for (start, year) in run.changes {
            push_change(&mut self.calendar.changes, start, first_year.saturating_add(year));
        }
        self.calendar.latest = Some(Day { year: first_year.saturating_add(run.last.year), ..run.last });
    }
}

fn push_change(changes: &mut Vec<(u64, i16)>, start: u64, year: i16) {
    if changes.last().is_none_or(|&(_, last)| last != year) {
        changes.push((start, year));
    }
}

/// A job ad information event repeats its time in its body, and there it has a year.
fn stated_year(body: &[u8], ordinal: i16) -> Option<i16> {
    let (date, _) = Date::parse(lines(body).find_map(|line| after(line, "EventTime = \""))?)?;
    Day::of(&date).filter(|day| day.ordinal == ordinal).map(|day| day.year)
}
