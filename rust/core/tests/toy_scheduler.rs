//! A scheduler that is defined wholly here works through the views, a checkpoint and an archive.
//!
//! Its log has a line for each run: `toy JOB OWNER START END EXIT`.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use bumpalo::Bump;
use classad::{Field, Listed, Name, Value};
use fastlog_core::archive::{self, Archive, PART_BYTES};
use fastlog_core::engine::{Context, Wait};
use fastlog_core::format::{Chunk, Edge, Format, FormatInfo, Hints, Kind, Visitor};
use fastlog_core::input::{Checkpoint, Location};
use fastlog_core::output::{self, TextFormat};
use fastlog_core::query::{Column, Plan, Query, Registry, Step, parse};
use fastlog_core::record::{RecordType, Rows};
use fastlog_core::{Result, htcondor};
use jobs::facts::{DESCRIPTION, EXIT, Fact, Facts, State, set};
use jobs::*;

const TOY: Kind = Kind(&RecordType {
    name: "toy",
    description: "a toy log",
    time: "ended",
    time_fields: &["began", "ended"],
    leading_fields: &[],
    keys: &["job", "user"],
    field_groups: &[],
    cased_fields: &[],
    has_user_fields: false,
    spreads_jobs: false,
});

struct ToyLog;

fn detect(head: &[u8], _: &Hints) -> Option<Box<dyn Format>> {
    head.starts_with(b"toy ").then(|| Box::new(ToyLog) as _)
}

impl Format for ToyLog {
    fn kind(&self) -> Kind {
        TOY
    }

    fn edge(&self, _: &[u8]) -> Option<Edge> {
        Some(Edge::After)
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        let mut start = 0;
        for line in str::from_utf8(chunk.text).unwrap().split_inclusive('\n') {
            let values = line.split_whitespace().skip(1);
            let values = values.map(|word| word.parse().map_or(Value::Str(word.as_bytes()), Value::Int));
            let names = ["job", "user", "began", "ended", "exit"].map(str::as_bytes);
            let fields: Vec<_> = names.into_iter().zip(values.map(Field::Value)).collect();
            match fields.len() {
                _ if !line.ends_with('\n') => visitor.unfinished(start),
                5 => visitor.record(start..start + line.len(), &Listed::new(&fields)),
                _ => visitor.damaged(start, "the line is short"),
            }
            start += line.len();
        }
    }
}

keys! {
    [] job began ended exit;
    [Owner] user;
}

struct Toy;

impl Scheduler for Toy {
    fn name(&self) -> &'static str {
        "toy"
    }

    fn formats(&self) -> &'static [FormatInfo] {
        &[FormatInfo { kind: TOY, detect, order: 0, near_miss: |_| None }]
    }

    fn fields(&self, wanted: &Wanted) -> Vec<Name> {
        Reader::<Key>::new(wanted).into_names()
    }

    fn extractor(&self, wanted: &Wanted) -> Box<dyn Extractor> {
        Box::new(ToyExtractor(Reader::new(wanted)))
    }

    fn state(&self, _: &Wanted, _: &Arc<Context>) -> Box<dyn JobState> {
        Box::new(ToyState::default())
    }

    fn id_text<'a>(&self, id: JobId, bump: &'a Bump) -> &'a [u8] {
        bump.alloc_str(&format!("t{}", id.job())).as_bytes()
    }
}

struct ToyExtractor(Reader<Key>);

impl Extractor for ToyExtractor {
    fn push(&mut self, rows: &Rows<'_>, out: &mut Updates) {
        ByName::each(rows, |fields| {
            let record = self.0.record(fields);
            let mut run = record.facts();
            run.set_text(Fact::Owner, record.text(Key::user));
            run.set(Fact::Start, record.number(Key::began));
            run.set(Fact::End, record.number(Key::ended));
            run.set(Fact::Wall, run.between(Fact::Start, Fact::End));
            run.set(Fact::ExitCode, record.number(Key::exit));
            run.outcome =
                Some(if run.get(Fact::ExitCode) == Some(0.0) { State::Succeeded } else { State::Failed });
            out.push(JobId::new(record.integer(Key::job).unwrap(), 0).unwrap(), |bytes| {
                run.pack(jobs::facts::EVERYTHING, bytes);
                true
            });
        });
    }
}

/// The packed runs of each job.
#[derive(Default)]
struct ToyJobs(BTreeMap<JobId, Vec<Vec<u8>>>);

#[derive(Default)]
struct ToyState {
    open: ToyJobs,
    finished: Option<ToyJobs>,
}

impl JobState for ToyState {
    fn apply(&mut self, FileUpdates { updates, .. }: FileUpdates, _: Wait<'_>) -> Result<()> {
        for at in 0..updates.len() {
            self.open.0.entry(updates.id(at)).or_default().push(updates.get(at).to_vec());
        }
        Ok(())
    }

    fn finish(&mut self, _: Wait<'_>) -> Result<()> {
        self.finished = Some(std::mem::take(&mut self.open));
        Ok(())
    }

    fn take_finished(&mut self) -> Option<Box<dyn FinishedJobs>> {
        Some(Box::new(self.finished.take()?))
    }
}

impl FinishedJobs for ToyJobs {
    fn rows<'a>(&'a self, rows: &mut JobRows<'a, '_>) {
        for (&id, packed) in &self.0 {
            let mut runs: Vec<_> = packed.iter().map(|bytes| Facts::of(bytes)).collect();
            let (mut job, last) = (Facts::default(), runs.last().unwrap());
            job.copy(last, DESCRIPTION | EXIT | set(&[Fact::End]));
            job.status = last.outcome;
            rows.job(id, &mut job, &mut runs);
        }
    }
}

fn plan(path: &Path) -> Plan {
    Plan::new(Registry::new(&[&Toy, &htcondor::HtCondor], archive::reader), vec![Location::Path(path.into())])
}

fn select(names: &[&str]) -> Vec<Step> {
    let column = |name: &&str| Column { name: Name::new(name), expr: parse(name.as_bytes()).unwrap() };
    vec![Step::Select(names.iter().map(column).collect())]
}

fn csv(query: &Query) -> String {
    let mut stream = output::write(query, TextFormat::Csv, false, &mut || Ok(())).unwrap();
    String::from_utf8(std::iter::from_fn(|| stream.next(&mut || Ok(())).unwrap()).flatten().collect())
        .unwrap()
}

fn view(path: &Path, view: View, columns: &[&str]) -> String {
    csv(&Query::new(&Plan { view, steps: select(columns), ..plan(path) }).unwrap())
}

fn append(path: &Path, text: &str) {
    fs::File::options().append(true).create(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

const FIRST: &str = "toy 1 ann 1800000000 1800000060 3\ntoy 2 bo 1800000000 1800000010 0\n";
const SECOND: &str = "toy 1 ann 1800000100 1800000400 0\n";
const COLUMNS: &[&str] = &["job_id", "scheduler", "owner", "status", "wall_time", "last_wall_time", "exit"];
const JOBS: &str = "job_id,scheduler,owner,status,wall_time,last_wall_time,exit
t1,toy,ann,succeeded,360.0,300.0,0
t2,toy,bo,succeeded,10.0,10.0,0
";

#[test]
fn its_runs_add_up_to_jobs_beside_another_schedulers() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    append(&log, &[FIRST, SECOND].concat());
    assert_eq!(view(&log, View::Jobs, COLUMNS), JOBS);
    let runs = view(&log, View::Runs, &["job_id", "run", "outcome"]);
    assert_eq!(runs, "job_id,run,outcome\nt1,1,failed\nt1,2,succeeded\nt2,1,succeeded\n");

    append(&folder.path().join("history"), "ClusterId = 1\nProcId = 0\nJobStatus = 3\n*** ProcId = 0\n");
    let mixed = view(folder.path(), View::Jobs, &["job_id", "scheduler"]);
    assert_eq!(mixed, "job_id,scheduler\nt1,toy\nt2,toy\n1.0,htcondor\n");
}

#[test]
fn a_checkpoint_gives_each_of_its_records_once() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let read_new = || {
        let mut checkpoint = Checkpoint::open(&folder.path().join("seen.json")).unwrap();
        let mut plan = Plan { steps: select(&["job", "exit"]), ..plan(&log) };
        checkpoint.resume(&mut plan.read);
        let query = Query::new(&plan).unwrap();
        let rows = csv(&query);
        checkpoint.advance(query.read_state(&mut || Ok(())).unwrap(), |path| query.readers(path)).unwrap();
        rows
    };
    append(&log, &[FIRST, &SECOND[..12]].concat());
    assert_eq!(read_new(), "job,exit\n1,3\n2,0\n");
    append(&log, &SECOND[12..]);
    assert_eq!(read_new(), "job,exit\n1,0\n");
    assert_eq!(read_new(), "job,exit\n");
}

#[test]
fn its_archive_gives_the_same_jobs() {
    let folder = tempfile::tempdir().unwrap();
    let (log, to) = (folder.path().join("log"), folder.path().join("archive"));
    for (lines, count) in [(FIRST, 2), (SECOND, 1), ("", 0)] {
        append(&log, lines);
        let (archive, mut plan) = (Archive::open(&to, &mut || Ok(())).unwrap(), plan(&log));
        archive.resume(&mut plan).unwrap();
        assert_eq!(archive.add(&Query::new(&plan).unwrap(), PART_BYTES, &mut || Ok(())).unwrap().0, count);
    }
    assert_eq!(view(&to, View::Jobs, COLUMNS), JOBS);
}
