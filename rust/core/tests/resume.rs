//! Each record is read once, whatever happens to its file between reads.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use fastlog_core::engine::Sink;
use fastlog_core::input::{Location, ReadState};
use fastlog_core::query::{Plan, Query};
use fastlog_core::record::{Position, Rows};
use proptest::prelude::*;

/// Each record's text, and where it ends.
struct Texts(Vec<(String, Position)>);

impl Sink for Texts {
    type Output = Vec<(String, Position)>;

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            let end = Position { offset: row.position.offset + row.text.len() as u64, ..row.position };
            self.0.push((String::from_utf8_lossy(row.text).into(), end));
        });
    }

    fn flush(&mut self) -> Option<Self::Output> {
        Some(std::mem::take(&mut self.0))
    }
}

/// Delivers up to `most` new records, and moves the state through its stored form.
fn poll(folder: &Path, state: &mut ReadState, chunk_bytes: usize, most: usize) -> Vec<String> {
    let mut plan = Plan::new(fastlog_core::registry(), vec![Location::Path(folder.into())]);
    (plan.read.state, plan.read.chunk_bytes) = (Some(Arc::new(state.clone())), chunk_bytes);
    let (query, mut rows) = (Query::new(&plan).unwrap(), Vec::new());
    query.run(|| Texts(Vec::new())).drain(&mut || Ok(()), |batch| rows.extend(batch)).unwrap();
    let next = match rows.get(most - 1) {
        Some(&(_, end)) => query.read_state_before(end, &mut || Ok(())),
        None => query.read_state(&mut || Ok(())),
    };
    assert_eq!(query.report().damage_notice(), None);
    *state = ReadState::read_json(std::io::Cursor::new(next.unwrap().to_json())).unwrap();
    rows.into_iter().take(most).map(|(text, _)| text).collect()
}

fn record(is_event: bool, number: usize) -> String {
    let padding = "x".repeat(number * 7919 % 9000);
    match is_event {
        true => format!("008 ({number:03}.000.000) 2027-01-01 00:00:00 {padding}\n...\n"),
        false => format!("ClusterId = {number}\nPad = \"{padding}\"\n*** ProcId = 0 CompletionDate = 1\n"),
    }
}

#[derive(Clone, Debug)]
enum Action {
    Write(usize),
    Rotate { by_copying: bool },
    Compress { keep: bool },
    Copy { before: bool },
    Poll(usize),
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        4 => prop_oneof![1..100usize, 1..90_000usize].prop_map(Action::Write),
        1 => any::<bool>().prop_map(|by_copying| Action::Rotate { by_copying }),
        1 => any::<bool>().prop_map(|keep| Action::Compress { keep }),
        1 => any::<bool>().prop_map(|before| Action::Copy { before }),
        3 => prop_oneof![1..30usize, Just(usize::MAX)].prop_map(Action::Poll),
    ]
}

proptest! {
    #![proptest_config(testing::seeded(60))]

    #[test]
    fn each_record_comes_once_whatever_happens_to_its_file(
        is_event: bool,
        chunk_bytes in prop_oneof![Just(3000usize), Just(256 << 10)],
        actions in prop::collection::vec(action(), 1..30),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let (folder, live) = (folder.path(), folder.path().join("log"));
        let append = |bytes: &[u8]| {
            fs::File::options().append(true).create(true).open(&live).unwrap().write_all(bytes).unwrap()
        };
        let (mut state, mut delivered, mut written) = (ReadState::default(), Vec::new(), Vec::new());
        let (mut unwritten, mut rotated) = (Vec::new(), Vec::new());
        append(b"");
        for (step, action) in actions.into_iter().enumerate() {
            match action {
                Action::Write(count) => {
                    while unwritten.len() < count {
                        written.push(record(is_event, written.len()));
                        unwritten.extend(written.last().unwrap().bytes());
                    }
                    append(unwritten.drain(..count).as_slice());
                }
                Action::Rotate { by_copying } => {
                    append(&std::mem::take(&mut unwritten));
                    let old = folder.join(format!("log.202701{step:02}"));
                    if by_copying { fs::copy(&live, &old).map(drop) } else { fs::rename(&live, &old) }.unwrap();
                    fs::write(&live, "").unwrap();
                    rotated.push(old);
                }
                Action::Compress { keep } => if let Some(old) = rotated.pop() {
                    let packed = zstd::encode_all(&fs::read(&old).unwrap()[..], 1).unwrap();
                    fs::write(format!("{}.zst", old.display()), packed).unwrap();
                    if !keep {
                        fs::remove_file(old).unwrap();
                    }
                }
                Action::Copy { before } => {
                    fs::copy(&live, folder.join(format!("{}-{step}", if before { "a" } else { "z" }))).unwrap();
                }
                Action::Poll(most) => delivered.extend(poll(folder, &mut state, chunk_bytes, most)),
            }
        }
        append(&unwritten);
        delivered.extend(poll(folder, &mut state, chunk_bytes, usize::MAX));
        let settled = state.clone();
        prop_assert!(poll(folder, &mut state, chunk_bytes, usize::MAX).is_empty());
        prop_assert_eq!(marks(&state), marks(&settled));
        let names = |records: &[String]| {
            let mut names: Vec<_> = records.iter().map(|text| text[..16].to_owned()).collect();
            names.sort();
            names
        };
        prop_assert_eq!(names(&delivered), names(&written));
        prop_assert!(delivered.iter().all(|text| written.iter().any(|whole| whole.starts_with(text))));
    }
}

/// How many files the state remembers.
fn marks(state: &ReadState) -> usize {
    serde_json::from_slice::<serde_json::Value>(&state.to_json()).unwrap()["files"].as_array().unwrap().len()
}
