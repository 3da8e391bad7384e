//! One record of the completion log. Nothing in it is quoted, so values are found by the order of the keys.

use classad::{Arena, Attribute, Attributes, Field, Name};
use memchr::memmem;

use crate::values::Type::{self, *};
use crate::values::clock::Clock;
use crate::values::without_carriage_returns;

/// In the order in which they are written.
const KEYS: [(&str, Type); 28] = [
    ("JobId", Id),
    ("UserId", Word),
    ("GroupId", Word),
    ("Name", Free),
    ("JobState", State),
    ("Partition", List),
    ("TimeLimit", Minutes),
    ("StartTime", Time),
    ("EndTime", Time),
    ("NodeList", List),
    ("NodeCnt", Count),
    ("ProcCnt", Count),
    ("WorkDir", Free),
    ("ReservationName", Word),
    ("Gres", List),
    ("Tres", Tres),
    ("Account", Word),
    ("QOS", Word),
    ("WcKey", Word),
    ("Cluster", Word),
    ("SubmitTime", Time),
    ("EligibleTime", Time),
    ("ArrayJobId", Count),
    ("ArrayTaskId", Count),
    ("HetJobId", Count),
    ("HetJobOffset", Count),
    ("DerivedExitCode", Exit),
    ("ExitCode", Exit),
];

/// Every version writes this many of the keys, and one that goes past `WorkDir` goes on to the last.
const ALWAYS: usize = 11;
const NAME: usize = 3;
const WORK_DIR: usize = 12;

const CUT: &str = "the record is cut short, or holds parts of two";

#[derive(Default)]
pub struct Record<'t> {
    /// Each key, its value as written, and its type.
    pairs: Vec<(&'t [u8], &'t [u8], Type)>,
    clock: Clock,
}

impl<'t> Record<'t> {
    pub fn parse(&mut self, text: &'t [u8]) -> Result<(), &'static str> {
        self.pairs.clear();
        // The index in `KEYS` of the first key that may still come.
        let (mut rest, mut next) = (text, 0);
        while !rest.is_empty() {
            let equals = key_len(rest).ok_or(CUT)?;
            let (key, after) = (&rest[..equals], &rest[equals + 1..]);
            let known = (next..KEYS.len()).find(|&at| KEYS[at].0.as_bytes() == key);
            let is_repeated = || self.pairs.iter().any(|(other, ..)| other.eq_ignore_ascii_case(key));
            if (next < ALWAYS && known != Some(next)) || (known.is_none() && is_repeated()) {
                return Err(CUT);
            }
            let len = match known {
                Some(NAME) => memmem::rfind(after, b" JobState=").ok_or(CUT)?,
                Some(WORK_DIR) => memmem::rfind(after, b" ReservationName=").unwrap_or(after.len()),
                _ => memchr::memchr_iter(b' ', after)
                    .find(|&at| key_len(&after[at + 1..]).is_some())
                    .unwrap_or(after.len()),
            };
            let (value, its_type) = (&after[..len], known.map_or(Word, |at| KEYS[at].1));
            if its_type == Free && memmem::find(value, b" UserId=").is_some() {
                return Err(CUT);
            } else if !its_type.fits(value) || value.contains(&0) {
                return Err("a key does not have the state, time or number that it calls for");
            }
            self.pairs.push((key, value, its_type));
            (rest, next) = (after.get(len + 1..).unwrap_or_default(), known.map_or(next, |at| at + 1));
        }
        if (ALWAYS..=WORK_DIR + 1).contains(&next) || self.has_last_key() { Ok(()) } else { Err(CUT) }
    }

    pub fn has_last_key(&self) -> bool {
        self.pairs.iter().rev().any(|(key, value, _)| *key == b"ExitCode" && !value.is_empty())
    }

    fn value<'a>(&'a self, written: &'a [u8], its_type: Type, arena: &'a Arena) -> Option<Field<'a>> {
        let value = its_type.decode(written, &self.clock, arena)?;
        let has_newline = its_type == Free && written.contains(&b'\n');
        Some(Field::Value(if has_newline { without_carriage_returns(value, arena) } else { value }))
    }
}

/// The length of the key with which `text` starts, if it starts with one.
fn key_len(text: &[u8]) -> Option<usize> {
    let len = text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    (text.get(len) == Some(&b'=') && text[0].is_ascii_uppercase()).then_some(len)
}

impl Attributes for Record<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        let &(_, written, its_type) = self.pairs.iter().find(|(key, ..)| name.matches(key))?;
        self.value(written, its_type, arena)
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let values = self
            .pairs
            .iter()
            .filter_map(|&(key, written, its_type)| Some((key, self.value(written, its_type, arena)?)));
        bumpalo::collections::Vec::from_iter_in(values, arena.bump()).into_bump_slice()
    }
}
