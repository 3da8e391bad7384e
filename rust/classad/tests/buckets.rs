//! `hour`, `day`, `week` and `month`, and the other functions that depend on the time zone.

mod common;

use classad::{Ad, Arena, Expr, Name, Value};
use common::evaluate_in;
use jiff::Timestamp;
use jiff::tz::TimeZone;

const CHICAGO: &str = "CST6CDT,M3.2.0,M11.1.0";

/// Clocks that change at 02:00, at midnight, just after it, across it and by half an hour, and an odd offset.
const ZONES: [&str; 7] = [
    CHICAGO,
    "CST5CDT,M3.2.0/0,M11.1.0/1",
    "NST3:30NDT,M3.2.0/0:01,M11.1.0/0:01",
    "AAA3BBB,M3.2.0/23:30,M11.1.0/0",
    "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0",
    "<+0545>-5:45",
    "UTC0",
];

fn arena(zone: &str) -> Arena {
    Arena::new(TimeZone::posix(zone).unwrap())
}

fn seconds(time: &str) -> i64 {
    time.parse::<Timestamp>().unwrap().as_second()
}

fn bucket(arena: &Arena, function: &str, at: i64) -> i64 {
    let call = Expr::call(Name::new(function), vec![Expr::constant(Value::Int(at))]);
    arena.eval(&call, &Ad::default()).unwrap().as_i64().unwrap()
}

#[test]
fn buckets_start_at_local_boundaries() {
    let arena = arena(CHICAGO);
    for (function, at, start) in [
        ("hour", "2024-11-03T01:30-05:00", "2024-11-03T01:00-05:00"),
        ("hour", "2024-11-03T01:30-06:00", "2024-11-03T01:00-06:00"),
        ("hour", "2024-03-10T03:00-05:00", "2024-03-10T03:00-05:00"),
        ("day", "2024-11-03T23:59:59-06:00", "2024-11-03T00:00-05:00"),
        ("day", "2024-03-10T12:00-05:00", "2024-03-10T00:00-06:00"),
        ("day", "1969-12-31T12:00-06:00", "1969-12-31T00:00-06:00"),
        ("week", "2024-03-10T23:59:59-05:00", "2024-03-04T00:00-06:00"),
        ("week", "2024-03-11T00:00-05:00", "2024-03-11T00:00-05:00"),
        ("month", "2024-02-29T23:59:59-06:00", "2024-02-01T00:00-06:00"),
        ("month", "2024-03-31T12:00-05:00", "2024-03-01T00:00-06:00"),
    ] {
        assert_eq!(bucket(&arena, function, seconds(at)), seconds(start), "{function}({at})");
    }
}

/// Walks a year, noting when each label is first on the clock, and asks for the buckets in both directions.
#[test]
fn a_bucket_starts_when_the_clock_first_shows_it() {
    let start = seconds("2024-01-01T00:00Z");
    for zone in ZONES {
        let arena = arena(zone);
        for (function, label) in [("hour", "%F %H %z"), ("day", "%F"), ("week", "%G %V"), ("month", "%Y %m")]
        {
            let mut first_seen = std::collections::HashMap::new();
            let mut expected = Vec::new();
            // Every boundary in these zones is on a quarter of an hour, or a minute after one.
            for at in (start..start + 366 * 86_400).step_by(900).flat_map(|at| [at, at + 60]) {
                let clock = Timestamp::from_second(at).unwrap().to_zoned_datetime(arena.zone().clone());
                let label = jiff::fmt::strtime::format(label, &clock).unwrap();
                expected.push((at, *first_seen.entry(label).or_insert(at)));
            }
            expected.retain(|&(_, first)| first > start);
            for &(at, first) in expected.iter().chain(expected.iter().rev()) {
                assert_eq!(bucket(&arena, function, at), first, "{function}({at}) in {zone}");
            }
        }
    }
}

#[test]
fn odd_arguments() {
    for (expr, value) in [
        ("day(undefined)", "undefined"),
        ("day(\"2024\")", "error"),
        ("hour(7199.9)", "3600"),
        ("hour(-0.5)", "-3600"),
        ("hour(absTime(3601))", "3600"),
        ("month(9223372036854775807)", "error"),
        ("week(-9223372036854775808)", "error"),
    ] {
        assert_eq!(evaluate_in(&Arena::default(), expr, "").unwrap(), value, "{expr}");
    }
}

#[test]
fn time_functions_use_the_zone_of_the_arena() {
    for (expr, value) in [
        (r#"formatTime(1720000000, "%F %T %Z")"#, r#""2024-07-03 04:46:40 CDT""#),
        (r#"absTime("2024-07-03 04:46:40")"#, r#"absTime("2024-07-03T04:46:40-05:00")"#),
        (r#"int(absTime("2024-01-01"))"#, "1704088800"),
        ("getHours(absTime(0, 0))", "18"),
        ("splitTime(0).Offset", "-21600"),
        ("day(0)", "-64800"),
    ] {
        assert_eq!(evaluate_in(&arena(CHICAGO), expr, "").unwrap(), value, "{expr}");
    }
}
