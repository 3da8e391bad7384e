//! Groups jobs or runs by what a message says, leaving out its paths, hosts and numbers.

use classad::{Arena, Value};
use record::Position;
use serde::{Deserialize, Serialize};

use super::bounded::{BoundedMap, Entry};
use super::{count, list, record};
use crate::aggregate::Aggregate;

const MOST_CAUSES: usize = 20;
const LONGEST_MESSAGE: usize = 1000;
/// What stands for a path, a host or a number.
const BLANK: &[u8] = b"*";
const UNITS: [&str; 12] =
    ["B", "KB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "TiB", "bytes", "kilobytes", "megabytes"];

/// Takes `{message, job_id, is_current}`, where the message may be undefined.
#[derive(Default, Serialize, Deserialize)]
pub struct Causes(BoundedMap<Cause>);

#[derive(Default, Serialize, Deserialize)]
struct Cause {
    rows: u64,
    current: u64,
    /// The least message, and the least id of a job that has it.
    example: (Vec<u8>, Vec<u8>),
    /// Whether any job's message differs from the example.
    varies: bool,
}

impl Cause {
    fn add_example(&mut self, message: &[u8], job_id: &[u8]) {
        let is_same = classad::same_bytes(message, &self.example.0);
        self.varies |= self.rows > 0 && !is_same;
        let is_less = if is_same { job_id < &self.example.1[..] } else { message < &self.example.0[..] };
        if self.rows == 0 || is_less {
            self.example = (message.into(), job_id.into());
        }
    }
}

impl Entry for Cause {
    const LIMIT: usize = 1024;

    /// Keeps fewer and fewer of the first words.
    fn coarsen(pattern: &mut Vec<u8>, level: u32) -> bool {
        match 32usize.checked_sub(level as usize) {
            Some(spaces) => {
                if let Some(end) = memchr::memchr_iter(b' ', pattern).nth(spaces) {
                    pattern.truncate(end + 1);
                    pattern.extend(BLANK);
                }
            }
            None => *pattern = BLANK.into(),
        }
        true
    }

    fn merge(&mut self, other: Self) {
        self.add_example(&other.example.0, &other.example.1);
        self.rows += other.rows;
        self.current += other.current;
        self.varies |= other.varies;
    }
}

impl Aggregate for Causes {
    fn update(&mut self, value: Value<'_>, _: Position) -> bool {
        let Value::List([message, job_id, is_current]) = value else { return false };
        let message = message.as_str().unwrap_or_default();
        let message = &message[..message.len().min(LONGEST_MESSAGE)];
        self.0.update(&mut pattern(message), |cause| {
            cause.add_example(message, job_id.as_str().unwrap_or_default());
            cause.rows += 1;
            cause.current += u64::from(is_current.is_true());
        });
        true
    }

    fn merge(&mut self, other: Self) {
        self.0.merge(other.0);
    }

    /// The commonest causes. `message` is the jobs' own where all have the same, and otherwise the pattern.
    fn result<'a>(&'a self, _: f64, arena: &'a Arena) -> Value<'a> {
        let text = |text: &'a [u8]| if text.is_empty() { Value::Undefined } else { Value::Str(text) };
        let causes = self.0.largest(MOST_CAUSES, |cause| cause.rows).map(|(pattern, cause)| {
            let members = [
                ("message", text(if cause.varies { pattern } else { &cause.example.0 })),
                ("example", text(&cause.example.0)),
                ("job_id", text(&cause.example.1)),
                ("rows", count(cause.rows)),
                ("current", count(cause.current)),
            ];
            record(arena, members)
        });
        list(arena, causes)
    }
}

/// The message with a blank for each stretch of words that tell where or how much, rather than what.
fn pattern(message: &[u8]) -> Vec<u8> {
    let mut pattern = Vec::with_capacity(message.len());
    let (mut previous, mut open_quote): (&[u8], _) = (b"", None);
    for word in message.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
        let bare = without_punctuation(word);
        let is_blank = open_quote.is_some()
            || is_detail(bare)
            || (previous == BLANK && UNITS.iter().any(|unit| bare.eq_ignore_ascii_case(unit.as_bytes())))
            // HTCondor's "at access point NAME" gives a host that may look like any word.
            || matches!(previous, b"point" | b"host");
        // A quoted path may have spaces in it.
        open_quote = match (open_quote, word) {
            (Some(quote), _) => Some(quote).filter(|quote| !word.contains(quote)),
            (None, [quote @ (b'\'' | b'"'), b'/', rest @ ..]) => {
                Some(*quote).filter(|quote| !rest.contains(quote))
            }
            _ => None,
        };
        if !(is_blank && previous == BLANK) {
            previous = if is_blank { BLANK } else { word };
            pattern.extend_from_slice(previous);
            pattern.push(b' ');
        }
    }
    pattern.pop();
    pattern
}

fn without_punctuation(word: &[u8]) -> &[u8] {
    let is_kept = |byte: &u8| !byte.is_ascii_punctuation() || *byte == b'/';
    let start = word.iter().position(is_kept).unwrap_or(0);
    &word[start..word.iter().rposition(is_kept).map_or(0, |last| last + 1)]
}

/// Whether a word is a number, a path, an address, or the name of a host or a file.
fn is_detail(word: &[u8]) -> bool {
    word != b"I/O" && word.iter().any(|byte| matches!(byte, b'0'..=b'9' | b'/' | b'\\' | b'@' | b'.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn details_become_blanks() {
        let cases = [
            ("Job used 305 MB of memory but asked for 1.5 GB.", "Job used * of memory but asked for *"),
            ("Error from slot1_2@e1.example.org: I/O error", "Error from * I/O error"),
            (
                "failure at access point login while reading in.dat",
                "failure at access point * while reading *",
            ),
            ("Failed to open '/home/ann/my runs/out' as output", "Failed to open * as output"),
            (
                "Can no longer talk to condor_starter <127.0.0.1:9618>",
                "Can no longer talk to condor_starter *",
            ),
            ("  ...  ", "..."),
        ];
        for (message, expected) in cases {
            assert_eq!(String::from_utf8_lossy(&pattern(message.as_bytes())), expected);
        }
    }
}
