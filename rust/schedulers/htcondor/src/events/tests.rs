use base::simd::{Kernel, Scalar};
use classad::{Arena, Attributes, Field, Name, Value};
use format::{Chunk, Hints, Visitor};
use jiff::tz::TimeZone;
use proptest::prelude::*;
use record::{Batch, Predicate, Selection};
use testing::{Found, detect, read};

use super::date::{Clock, Date};
use super::frame::{Framer, Outliner, Parsed};
use crate::FORMATS;

macro_rules! log {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/data/htcondor/logs/", $name))
    };
}

const SUBMIT: &str =
    "000 (041.000.000) 2024-03-05 09:00:00 Job submitted from host: <192.0.2.10:9618>\n...\n";
const HOLD: &str =
    "012 (042.001.000) 2024-03-05 09:01:00 Job was held.\n\tNo input\n\tCode 13 Subcode 2\n...\n";

/// 2027-01-02 00:00:00 UTC
const MODIFIED: i64 = 1_798_848_000;

fn events(text: impl AsRef<[u8]>) -> Found {
    read(&FORMATS, text.as_ref(), &Hints { modified: MODIFIED, ..Hints::default() })
}

/// Some events of every common kind.
fn sample() -> String {
    let first = |log: &'static str, count| log.split_inclusive("\n...\n").take(count).collect::<String>();
    first(log!("holds.log"), 22) + &first(log!("adinfo.log"), 4) + log!("flow.dag.dagman.log")
}

#[test]
fn cells_of_the_same_name_are_listed_as_they_are_found() {
    let text = "004 (009.000.000) 2024-03-05 04:21:00 Job was evicted.\n\t(0) CPU times\n\
        \tPartitionable Resources :    Usage  Request Allocated\n\
        \t   Disk (KB)            :       40       50        60\n\
        \t   DiskUsage            :                           7\n...\n";
    let found = testing::read(&FORMATS, text.as_bytes(), &format::Hints::default());
    assert_eq!(found.column("DiskUsage"), ["40"]);
}

#[test]
fn ordinary_copies_read_as_the_original() {
    let log = sample();
    let clean = events(&log);
    assert_eq!((clean.records.len(), &clean.damaged), (log.matches("\n...\n").count(), &vec![]));
    let copies = [
        ("CRLF", log.replace('\n', "\r\n")),
        ("byte-order marks", log.replace("...\n0", "...\n\u{feff}0")),
        ("blank lines", log.replace('\n', "\n\n")),
        ("a prompt", format!("[finch@ap1 ~]$ cat job.log\n{log}")),
        (
            "prompts between and after",
            format!("{}[finch@ap1 ~]$ ", log.replace("...\n0", "...\n$ cat b.log\n0")),
        ),
        ("no final newline", log.trim_end().into()),
        ("joined without final newlines", log.replace("...\n", "...")),
        ("indented", log.lines().map(|line| format!("    {line}\n")).collect()),
        ("tabs as spaces", log.replace('\t', "        ")),
        ("tabs as no-break spaces", log.replace('\t', "\u{a0}\u{a0} \u{a0}")),
        ("trailing spaces", log.replace('\n', " \n")),
        ("ellipses", log.replace("\n...\n", "\n…\n")),
    ];
    for (change, copy) in copies {
        assert_eq!(events(copy), clean, "{change}");
    }
}

#[test]
fn tables_survive_the_loss_of_their_alignment() {
    let log = log!("gpu.log");
    let pasted = log.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n");
    let (clean, pasted) = (events(log), events(pasted.collect::<String>()));
    assert!(clean.column("AssignedGPUs").contains(&"\"GPU-3a4b5c6d,GPU-5e6f7a8b\""));
    assert_eq!(pasted, clean);
}

fn table(rows: &str) -> Vec<String> {
    let found = events(format!("005 (001.000.000) 2024-03-05 09:00:00 Job terminated.\n{rows}...\n"));
    found.records[0].iter().skip(7).map(|(name, value)| format!("{name}={value}")).collect()
}

#[test]
fn cells_belong_to_the_nearest_heading() {
    let rows = "\tPartitionable Resources :    Usage  Request Allocated Assigned\n\
                \t   Gpus (Average)       :     0.50                  2 CUDA0, CUDA1\n\
                \t   admin_mutex_1        :              1\n\
                \t   Memory (MB)          :   20  60o0          6016\n";
    let expected = [
        "GpusUsage=0.5",
        "Gpus=2",
        "AssignedGpus=\"CUDA0, CUDA1\"",
        "Requestadmin_mutex_1=1",
        "MemoryUsage=20",
        "RequestMemory=error",
        "Memory=6016",
    ];
    assert_eq!(table(rows), expected);
    let old = "Partitionable Resources : Usage Request\nCpus : 1\nDisk (KB) : 15 20\n";
    assert_eq!(table(old), ["RequestCpus=1", "DiskUsage=15", "RequestDisk=20"]);
}

#[test]
fn damage_costs_one_event_and_is_reported() {
    let cases = [
        ("no closing line", HOLD.replace("...\n", "")),
        ("torn in the body", HOLD[..60].into()),
        ("torn in the date", HOLD[..24].into()),
        ("torn in the id", HOLD[..7].into()),
        ("NULs over the end", format!("{}\0\0\0\0", &HOLD[..60])),
        ("NULs inside", HOLD.replace("input", "\0\0\0")),
        ("NULs between events", "\0".repeat(100)),
        ("a bad date", HOLD.replace("2024-", "2O24-")),
        ("no first line", HOLD.split_once('\t').unwrap().1.into()),
        ("junk", "Segmentation fault\n(core dumped)\n".into()),
    ];
    for (damage, text) in cases {
        let found = events(format!("{SUBMIT}{text}{SUBMIT}"));
        assert_eq!(found, Found { damaged: vec![SUBMIT.len()], ..events(SUBMIT.repeat(2)) }, "{damage}");
    }
}

#[test]
fn an_event_written_inside_another_survives() {
    let (start, end) = HOLD.split_at(56);
    let found = events(format!("{start}{SUBMIT}{end}{HOLD}"));
    assert_eq!(found.records, events(format!("{SUBMIT}{HOLD}")).records);
    assert_eq!(found.damaged, [0, start.len() + SUBMIT.len()]);
}

#[test]
fn users_text_does_not_frame_events() {
    let note = format!("\"see {}\"", SUBMIT.lines().next().unwrap());
    let information =
        format!("028 (001.000.000) 2024-03-05 09:00:00 Job ad\nNote = {note}\nCluster = 9\n...\n");
    let found = events(information + &HOLD.replace("No input", "..."));
    assert_eq!(found.column("Note"), [&note, "undefined"]);
    assert_eq!(found.column("Cluster"), ["1", "42"]);
    assert_eq!(found.column("HoldReason"), ["undefined", "\"...\""]);
}

fn years(dates: &[&str], hints: Hints) -> Vec<i16> {
    let log: String = dates.iter().map(|date| SUBMIT.replace("2024-03-05", date)).collect();
    read(&FORMATS, log.as_bytes(), &hints)
        .column("EventTime")
        .iter()
        .map(|time| time[1..5].parse().unwrap())
        .collect()
}

#[test]
fn dates_without_a_year_are_placed_by_their_neighbours() {
    let cases: [(&[&str], &[i16]); 11] = [
        (&["06/17"], &[2026]),
        (&["01/03"], &[2027]),
        (&["12/31", "01/01"], &[2026, 2027]),
        (&["12/30", "01/20"], &[2025, 2026]),
        (&["09/01", "04/01", "11/01", "02/01"], &[2024, 2025, 2025, 2026]),
        (&["06/17", "06/10", "06/18"], &[2026, 2026, 2026]),
        (&["12/31", "01/01", "12/31", "01/01"], &[2026, 2027, 2026, 2027]),
        (&["12/31", "02/29", "03/01"], &[2023, 2024, 2024]),
        (&["02/29", "12/01", "02/29"], &[2020, 2020, 2024]),
        (&["12/31", "01/01", "2021-01-02"], &[2020, 2021, 2021]),
        (&["2019-12-31", "01/01", "2022-05-01", "05/02"], &[2019, 2020, 2022, 2022]),
    ];
    for (dates, expected) in cases {
        assert_eq!(years(dates, Hints { modified: MODIFIED, ..Hints::default() }), expected, "{dates:?}");
    }
    let hints = Hints { year: Some(2015), modified: MODIFIED, ..Hints::default() };
    assert_eq!(years(&["12/31", "01/01"], hints), [2015, 2016]);
}

#[test]
fn a_job_ad_information_event_tells_the_year() {
    let information = "028 (041.000.000) 03/05 09:00:00 Job ad\nEventTime = \"2013-03-05T09:00:00\"\n...\n";
    let found = events(SUBMIT.replace("2024-03-05", "03/05") + information);
    assert_eq!(found.column("timestamp"), ["1362474000"; 2]);
}

#[test]
fn times_are_local_unless_they_say_otherwise() {
    let (zone, clock) = (TimeZone::posix("CST6CDT,M3.2.0,M11.1.0").unwrap(), Clock::default());
    let seconds = |text: &str| clock.timestamp(&Date::parse(text.as_bytes()).unwrap().0, &zone).as_f64();
    assert_eq!(seconds("2024-03-10 01:59:59"), Some(1_710_057_599.0));
    assert_eq!(seconds("2024-03-10T03:00:00.250"), Some(1_710_057_600.25));
    assert_eq!(seconds("2024-03-10 03:00:00Z"), Some(1_710_039_600.0));
    assert_eq!(seconds("2024-03-10 03:00:00+02:00"), Some(1_710_032_400.0));
    assert_eq!(seconds("2024-02-30 03:00:00"), None);
    let (date, _) = Date::parse(b"2024-03-10 03:00:00.5Z").unwrap();
    assert_eq!(clock.local_text(&date, &Arena::new(zone)).as_str(), Some(&b"2024-03-09T21:00:00.5"[..]));
}

#[test]
fn json_and_xml_logs_have_timestamps() {
    for (log, first) in [(log!("fmt_json.log"), "1798845009.825"), (log!("fmt_xml.log"), "1798844987.832")] {
        let found = events(log);
        assert_eq!(found.records.len(), log.matches("\"EventTypeNumber\"").count());
        assert_eq!(found.column("timestamp")[0], first);
    }
}

/// Notes where the events of one code are, and what is damaged.
struct Selector {
    code: i64,
    predicate: Option<Predicate>,
    found: Vec<(usize, &'static str)>,
    arena: Arena,
}

impl Selector {
    fn selects(&self, event: &dyn Attributes) -> bool {
        let code = event.get(&Name::new("EventTypeNumber"), &self.arena);
        matches!(code, Some(Field::Value(Value::Int(code))) if code == self.code)
    }
}

impl Visitor for Selector {
    fn batch(&mut self, batch: &dyn Batch, rows: Selection<'_>) {
        batch.records(rows, &mut |row, fields| {
            assert!(self.selects(fields) || self.predicate.is_none(), "an event was not skipped");
            self.found.extend(self.selects(fields).then_some((batch.span(row).start, "event")));
        });
    }

    fn damaged(&mut self, at: usize, why: &'static str) {
        self.found.push((at, why));
    }

    fn unfinished(&mut self, at: usize) {
        self.found.push((at, "unfinished"));
    }

    fn predicate(&self) -> Option<&Predicate> {
        self.predicate.as_ref()
    }

    fn arena(&self) -> &Arena {
        &self.arena
    }
}

/// The sample, with stretches replaced by bytes that matter to framing.
fn mangled() -> impl Strategy<Value = Vec<u8>> {
    let bytes = prop::collection::vec(prop::sample::select(&b"....\n\n\r\t ()-059:x\0\xff"[..]), 0..6);
    prop::collection::vec((SUBMIT.len()..sample().len(), 0..4usize, bytes), 0..60).prop_map(|edits| {
        let mut log = (SUBMIT.to_owned() + &sample()).into_bytes();
        for (at, length, bytes) in edits {
            log.splice(at.min(log.len())..(at + length).min(log.len()), bytes);
        }
        log
    })
}

/// Terminations and evictions, with some bytes changed after their first lines.
fn misprinted() -> impl Strategy<Value = String> {
    let edit = (
        any::<prop::sample::Index>(),
        prop::sample::select(&["", " ", "7", "123456789", ".", "-", "x", "\t"][..]),
    );
    prop::collection::vec(edit, 0..40).prop_map(|edits| {
        let events = [log!("holds.log"), log!("gpu.log")].map(|log| log.split_inclusive("\n...\n"));
        let of_usage = events.into_iter().flatten().filter(|event| ("004".."007").contains(event));
        let mut lines: Vec<String> = of_usage.flat_map(str::lines).map(String::from).collect();
        for (place, text) in edits {
            let pick = place.index(lines.len() * 64);
            let (line, at) = (&mut lines[pick / 64], 1 + pick % 64);
            if line.starts_with('\t') && at < line.len() {
                line.replace_range(at..=at, text);
            }
        }
        lines.join("\n") + "\n"
    })
}

#[test]
fn headers_may_change_their_shape() {
    let ids = ["041.000.000", "12345678.1000.000", "7.5.3", "041.-01.000", "041.002.1000", "041.000.000"];
    let found = events(ids.map(|id| SUBMIT.replace("041.000.000", id).repeat(2)).concat());
    let each = |name| found.column(name).into_iter().skip(1).step_by(2).collect::<Vec<_>>();
    assert_eq!(each("Cluster"), ["41", "12345678", "7", "41", "41", "41"]);
    assert_eq!(each("Proc"), ["0", "1000", "5", "undefined", "2", "0"]);
    assert_eq!(each("Subproc"), ["0", "0", "3", "0", "1000", "0"]);
}

proptest! {
    #![proptest_config(testing::seeded(200))]

    #[test]
    fn a_cut_file_keeps_its_whole_events(cut in 5..sample().len()) {
        let (log, clean) = (sample(), events(sample()));
        let (head, tail) = log.as_bytes().split_at(cut);
        let whole = String::from_utf8_lossy(head).matches("\n...").count();
        let found = events(head);
        prop_assert_eq!(&found.records[..], &clean.records[..whole]);
        prop_assert_eq!(found.unfinished.is_none(), head.trim_ascii_end().ends_with(b"\n..."));
        prop_assert!(found.damaged.is_empty());

        let found = events([tail, SUBMIT.as_bytes()].concat());
        let kept = &found.records[..found.records.len() - 1];
        prop_assert!(clean.records.ends_with(kept) && kept.len() + whole + 1 >= clean.records.len());
    }

    #[test]
    fn a_tear_costs_only_the_torn_event(pick in any::<prop::sample::Index>(), keep in any::<prop::sample::Index>(), nuls in 0..3usize) {
        let log = SUBMIT.to_owned() + &sample() + SUBMIT;
        let mut parts: Vec<Vec<u8>> = log.split_inclusive("\n...\n").map(Vec::from).collect();
        let torn = 1 + pick.index(parts.len() - 2);
        let length = 1 + keep.index(parts[torn].len() - 2);
        parts[torn].truncate(length);
        parts[torn].resize(length + 40 * nuls, 0);
        let mut expected = events(&log);
        expected.records.remove(torn);
        expected.damaged.push(parts[..torn].concat().len());
        prop_assert_eq!(events(parts.concat()), expected);
    }

    #[test]
    fn vector_scalar_and_plain_framing_agree(log in mangled(), copies in 1..5usize) {
        let text = &log.repeat(copies)[..];
        let mut results: [Vec<Parsed>; 3] = Default::default();
        Framer { text, starts_file: true, ends_file: true, found: |parsed| results[0].push(parsed) }.run();
        Framer { text, starts_file: true, ends_file: true, found: |parsed| results[1].push(parsed) }
            .follow(Outliner(text).run(Scalar));
        Framer { text, starts_file: true, ends_file: true, found: |parsed| results[2].push(parsed) }.run_plainly();
        prop_assert_eq!(&results[0], &results[2]);
        prop_assert_eq!(&results[1], &results[2]);
    }

    #[test]
    fn usual_lines_read_as_any_other(log in misprinted()) {
        // No line that ends in CRLF is usual.
        prop_assert_eq!(events(&log), events(log.replace('\n', "\r\n")));
    }

    #[test]
    fn integers_are_the_same_with_any_text_after_them(number in any::<i64>(), digits in 1..19_u32, rest in "[ :/.é][0-9 ]{0,9}") {
        let number = number % 10_i64.pow(digits);
        let text = format!("{number}{rest}");
        prop_assert_eq!(super::text::integer(text.as_bytes()), Some((number, rest.as_bytes())));
    }

    #[test]
    fn usage_adds_up_to_seconds(days in 0..20_u32, user in 0..86_400_u32, system in 0..86_400_u32) {
        let clock = |time| format!("{days} {:02}:{:02}:{:02}", time / 3600, time / 60 % 60, time % 60);
        let times = format!("Usr {}, Sys {}", clock(user), clock(system));
        prop_assert_eq!(super::cpu_seconds(times.as_bytes()), Some(f64::from(2 * days * 86_400 + user + system)));
    }

    #[test]
    fn cuts_columns_and_early_rejection_change_nothing(log in mangled(), code in prop::sample::select(&[0, 5, 12, 40][..])) {
        events(&log);
        let format = detect(&FORMATS, &log, &Hints::default()).unwrap();
        let [early, plain] = [true, false].map(|rejects_early| {
            let condition = classad::parse(format!("EventTypeNumber == {code}").as_bytes(), classad::Syntax::Old).unwrap();
            let predicate = rejects_early.then(|| Predicate::new([&condition]));
            let mut selector = Selector { code, predicate, found: Vec::new(), arena: Arena::default() };
            format.read(&Chunk { text: &log, offset: 0, last: true, file: &testing::Whole(&log) }, &mut selector);
            selector.found
        });
        prop_assert_eq!(early, plain);
    }
}
