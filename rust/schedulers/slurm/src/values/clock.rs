//! Times, which are local and unmarked (`2027-01-02T14:10:24`) or else epoch seconds.

use std::cell::Cell;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

use super::number::digits;

const DAY: i64 = 86_400;

/// Converts the times of one zone.
#[derive(Default)]
pub struct Clock {
    /// A range of local times in which the zone's offset does not change, and that offset.
    steady: Cell<(i64, i64, i64)>,
}

impl Clock {
    /// In the hour that repeats, this is the earlier of the two times.
    #[inline]
    pub fn seconds(&self, cell: &[u8], zone: &TimeZone) -> Option<i64> {
        let Some(civil) = civil(cell) else { return epoch(cell) };
        let local = Offset::UTC.to_timestamp(civil).ok()?.as_second();
        match self.steady.get() {
            (from, to, offset) if from <= local && local < to => Some(local - offset),
            _ => self.look_up(civil, zone),
        }
    }

    #[cold]
    fn look_up(&self, civil: DateTime, zone: &TimeZone) -> Option<i64> {
        let time = zone.to_timestamp(civil).ok()?;
        let just_after = Timestamp::from_second(time.as_second() + 1).ok()?;
        // A day's margin keeps the skipped and the repeated hour out of the range, in any zone.
        let from = zone.preceding(just_after).next().map_or(i64::MIN, |it| it.timestamp().as_second() + DAY);
        let to = zone.following(time).next().map_or(i64::MAX, |it| it.timestamp().as_second() - DAY);
        self.steady.set((from, to, zone.to_offset(time).seconds().into()));
        Some(time.as_second())
    }
}

pub fn is_well_formed(cell: &[u8]) -> bool {
    civil(cell).is_some() || epoch(cell).is_some()
}

/// The later time at which the zone's clocks show the same, if they do so twice.
pub fn repeated(seconds: f64, zone: &TimeZone) -> Option<f64> {
    let civil = zone.to_datetime(Timestamp::from_second(seconds as i64).ok()?);
    let later = zone.to_ambiguous_timestamp(civil).later().ok()?.as_second() as f64;
    (later > seconds).then_some(later)
}

fn epoch(cell: &[u8]) -> Option<i64> {
    digits(cell).filter(|_| matches!(cell.len(), 9 | 10))
}

#[inline(always)]
fn civil(cell: &[u8]) -> Option<DateTime> {
    let text: &[u8; 19] = cell.try_into().ok()?;
    // Each word has three pairs of digits, at bytes 0, 3 and 6.
    let pairs = |at: usize, pattern: &[u8; 8]| {
        let word = u64::from_le_bytes(*text[at..].first_chunk()?) ^ u64::from_le_bytes(*pattern);
        let is_bad = (word | word.wrapping_add(0x0606_0006_0600_0606)) & 0xf0f0_fff0_f0ff_f0f0 != 0;
        let values = word.wrapping_mul(10).wrapping_add(word >> 8).to_le_bytes();
        (!is_bad).then_some([values[0] as i8, values[3] as i8, values[6] as i8])
    };
    let ([year, month, day], [hour, minute, second]) = (pairs(2, b"00-00-00")?, pairs(11, b"00:00:00")?);
    let century = match (&text[..2], text[10]) {
        (b"20", b'T' | b' ') => 2000,
        (b"19", b'T' | b' ') => 1900,
        (b"21", b'T' | b' ') => 2100,
        _ => return None,
    };
    DateTime::new(century + i16::from(year), month, day, hour, minute, second, 0).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(testing::seeded(100))]

        #[test]
        fn the_clock_agrees_with_the_zone(
            zone in prop::sample::select(&["UTC", "Europe/Berlin", "Australia/Lord_Howe", "America/St_Johns"][..]),
            start in 1_700_000_000..1_740_000_000_i64,
            steps in prop::collection::vec(-400_000..900_000_i64, 100),
        ) {
            let (zone, clock, mut seconds) = (TimeZone::get(zone).unwrap(), Clock::default(), start);
            for step in steps {
                seconds += step;
                let civil = Offset::UTC.to_datetime(Timestamp::from_second(seconds).unwrap());
                let expected = zone.to_timestamp(civil).unwrap().as_second();
                prop_assert_eq!(clock.seconds(civil.to_string().as_bytes(), &zone), Some(expected));
            }
        }

        #[test]
        fn a_wrong_byte_is_noticed(at in 0..19_usize, byte in any::<u8>()) {
            let mut text = *b"2027-01-02T14:10:24";
            text[at] = byte;
            let expected = DateTime::strptime("%Y-%m-%dT%H:%M:%S", text).ok();
            prop_assert!(civil(&text).is_none_or(|found| Some(found) == expected || (at, byte) == (10, b' ')));
        }
    }
}
