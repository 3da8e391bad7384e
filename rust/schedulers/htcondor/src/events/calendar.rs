//! Works out the years of dates that have none, from the days of all of a file's events.
//!
//! Within a run of such dates, the order of the events shows each New Year. The run as a whole is placed by
//! the user's word, else by the date with a year before it, else the one after it, else the file's age.

use jiff::Timestamp;
use jiff::tz::Offset;

use super::date::Date;

/// A step back of up to this many days is disorder, as when logs are concatenated, and not most of a year.
const DISORDER_DAYS: i16 = 31;
/// Across New Year only clocks and time zones are allowed to disagree.
const SKEW_DAYS: i16 = 2;

#[derive(Clone, Copy, Debug)]
pub struct Day {
    pub year: i16,
    /// Counted as in a leap year, from 1.
    pub ordinal: i16,
}

const LEAP_DAY: i16 = 60;

pub fn ordinal(month: i8, day: i8) -> Option<i16> {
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
    pub fn of(date: &Date<'_>) -> Option<Day> {
        Some(Day { year: date.year?, ordinal: ordinal(date.month, date.day)? })
    }

    pub fn then(self, ordinal: i16) -> Day {
        Day { year: self.year.saturating_add(years_between(self.ordinal, ordinal)), ordinal }
    }
}

/// Consecutive events on one day.
#[derive(Clone, Copy)]
pub struct Sighting {
    /// The offsets of the first and the last of them.
    pub first: u64,
    pub last: u64,
    pub ordinal: i16,
    pub year: Option<i16>,
    /// The year is in the date, and not only in the body.
    pub is_dated: bool,
}

#[derive(Default)]
pub struct Calendar {
    /// The offsets from which yearless dates are in another year.
    changes: Vec<(u64, i16)>,
    pub surveyed: u64,
    pub latest: Option<Day>,
}

impl Calendar {
    /// The year of the event at `offset`, if it was surveyed.
    #[inline]
    pub fn year_at(&self, offset: u64) -> Option<i16> {
        let later = self.changes.partition_point(|&(start, _)| start <= offset);
        Some(self.changes.get(later.checked_sub(1)?).filter(|_| offset < self.surveyed)?.1)
    }
}

/// Consecutive dates without a year. Their years count from the first, which is year 0.
struct Run {
    first_ordinal: i16,
    last: Day,
    leap_year: Option<i16>,
    changes: Vec<(u64, i16)>,
}

#[derive(Default)]
pub struct Survey {
    calendar: Calendar,
    run: Option<Run>,
    /// The user's year, until the first run has taken it.
    hinted: Option<i16>,
}

impl Survey {
    pub fn new(hinted: Option<i16>) -> Survey {
        Survey { hinted, ..Survey::default() }
    }

    /// Takes sightings in the order of the file.
    pub fn add(&mut self, &Sighting { first, last, ordinal, year, is_dated }: &Sighting) {
        match year {
            Some(year) => {
                self.place_run(|last| year - years_between(last, ordinal));
                self.calendar.latest = Some(Day { year, ordinal });
                if !is_dated {
                    push_change(&mut self.calendar.changes, first, year);
                }
            }
            None => self.extend_run(first, ordinal),
        }
        self.calendar.surveyed = last + 1;
    }

    /// `modified` is when the file was last written, in epoch seconds.
    pub fn finish(mut self, modified: i64) -> Calendar {
        let today = Offset::UTC.to_datetime(Timestamp::from_second(modified).unwrap_or_default()).date();
        let ordinal = ordinal(today.month(), today.day()).unwrap_or(1);
        self.place_run(|last| match last - ordinal {
            ahead if ahead > SKEW_DAYS => today.year() - 1,
            ahead => today.year() + i16::from(ahead <= SKEW_DAYS - 366),
        });
        self.calendar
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
