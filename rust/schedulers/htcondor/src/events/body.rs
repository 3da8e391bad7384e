//! The decoded fields of an event, and readers for the kinds of line that many events have.
//!
//! Lines are known by their words and not by their place or indentation, because versions add and drop lines.

use classad::Value;

use super::keys::Key;
use super::resource_table::ResourceTable;
use super::text::{after, integer, integer_after, lines, range_in};

/// The decoded fields of one event. Its memory serves every event of a chunk.
pub struct Body<'t> {
    text: &'t [u8],
    values: [Value<'t>; Key::ALL.len()],
    present: [u64; 2],
    /// A text that spans several lines, and so still holds their indentation.
    wrapped: Option<Key>,
    pub table: ResourceTable<'t>,
    /// `Name = expression` lines.
    pub attributes: Vec<(&'t [u8], &'t [u8])>,
}

/// A line of `Label: text`, and its field.
pub type Label = (&'static str, Key);

impl<'t> Body<'t> {
    /// For the events of `text`, a chunk.
    pub fn new(text: &'t [u8]) -> Body<'t> {
        let (values, table) = ([Value::Undefined; Key::ALL.len()], ResourceTable::new(text));
        Body { text, values, present: [0; 2], wrapped: None, table, attributes: Vec::new() }
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<&Value<'t>> {
        (self.present[key as usize / 64] >> (key as usize % 64) & 1 == 1).then(|| &self.values[key as usize])
    }

    /// In the order of their keys.
    #[inline(always)]
    pub fn each_key(&self, mut each: impl FnMut(Key)) {
        for (mut bits, keys) in self.present.into_iter().zip(Key::ALL.chunks(64)) {
            while let Some(&key) = keys.get(bits.trailing_zeros() as usize) {
                each(key);
                bits &= bits - 1;
            }
        }
    }

    #[inline]
    pub fn is_wrapped(&self, key: Key) -> bool {
        self.wrapped == Some(key)
    }

    #[inline]
    pub fn clear(&mut self) {
        (self.present, self.wrapped) = ([0; 2], None);
        self.table.clear();
        self.attributes.clear();
    }

    #[inline(always)]
    pub fn set(&mut self, key: Key, value: Value<'t>) {
        self.present[key as usize / 64] |= 1 << (key as usize % 64);
        self.values[key as usize] = value;
    }

    #[inline]
    pub fn text(&mut self, key: Key, text: &'t [u8]) {
        if !text.is_empty() {
            self.set(key, Value::Str(text));
        }
    }

    /// HTCondor writes -1 for a number that it does not have.
    #[inline]
    pub fn natural(&mut self, key: Key, found: Option<(i64, &[u8])>) {
        if let Some((value @ 0.., _)) = found {
            self.set(key, Value::Int(value));
        }
    }

    pub fn labelled(&mut self, text: &'t [u8], labels: &[Label]) {
        use Key::{ExpirationTime, NumberOfPIDs, QueueingDelay, ReservedSpace, RestartableJM, Size};
        for line in lines(text) {
            match labels.iter().find_map(|&(label, key)| Some((key, after(line, label)?))) {
                Some((
                    key @ (NumberOfPIDs | QueueingDelay | ReservedSpace | ExpirationTime | Size),
                    word,
                )) => {
                    self.natural(key, integer(word));
                }
                Some((RestartableJM, word)) => self.set(RestartableJM, Value::Bool(word != b"0")),
                Some((key, text)) => self.text(key, text),
                None => {}
            }
        }
    }

    /// Offers each line to `take`. The first run of lines that it leaves is the free text of `key`.
    pub fn prose(&mut self, key: Key, text: &'t [u8], take: impl Fn(&mut Self, &'t [u8]) -> bool) {
        self.skimmed_prose(key, text, |_, text| text, take);
    }

    /// Before each line, `skim` may take some that `take` would, and gives the text after them.
    pub fn skimmed_prose(
        &mut self,
        key: Key,
        text: &'t [u8],
        skim: impl Fn(&mut Self, &'t [u8]) -> &'t [u8],
        take: impl Fn(&mut Self, &'t [u8]) -> bool,
    ) {
        let (mut is_complete, mut rest) = (false, lines(text));
        loop {
            let skimmed = skim(self, rest.0);
            is_complete |= skimmed.len() < rest.0.len() && self.get(key).is_some();
            rest = lines(skimmed);
            let Some(line) = rest.next() else { break };
            if take(self, line) {
                is_complete = self.get(key).is_some();
            } else if !is_complete {
                let Some(&Value::Str(earlier)) = self.get(key) else {
                    self.text(key, line);
                    continue;
                };
                self.text(key, &self.text[range_in(self.text, earlier).start..range_in(self.text, line).end]);
                self.wrapped = Some(key);
            }
        }
    }

    /// `Code 12 Subcode 2`
    pub fn codes(&mut self, text: &[u8], code_key: Key, subcode_key: Key) -> bool {
        let Some((code, rest)) = integer_after(text, "Code") else { return false };
        let Some((subcode, [])) = integer_after(rest, "Subcode") else { return false };
        self.set(code_key, Value::Int(code));
        self.set(subcode_key, Value::Int(subcode));
        true
    }

    /// A line that starts with a flag, such as `(1) Normal termination (return value 0)`.
    #[inline]
    pub fn flagged(&mut self, line: &'t [u8]) -> bool {
        let [b'(', flag @ (b'0' | b'1'), b')', b' ', text @ ..] = line else { return false };
        if let Some(value) = after(text, "Normal termination (return value") {
            self.set(Key::TerminatedNormally, Value::Bool(true));
            // Windows has negative exit codes.
            if let Some((value, _)) = integer(value) {
                self.set(Key::ReturnValue, Value::Int(value));
            }
        } else if let Some(signal) = after(text, "Abnormal termination (signal") {
            self.set(Key::TerminatedNormally, Value::Bool(false));
            self.natural(Key::TerminatedBySignal, integer(signal));
        } else if let Some(path) = after(text, "Corefile in:") {
            self.text(Key::CoreFile, path);
        } else if text.starts_with(b"Job terminated and was requeued") {
            self.set(Key::TerminatedAndRequeued, Value::Bool(true));
        } else if text.starts_with(b"Job was checkpointed") {
            self.set(Key::Checkpointed, Value::Bool(*flag == b'1'));
        }
        true
    }
}
