//! How Slurm writes values, in both of its formats.

pub mod clock;
pub mod id;
pub mod number;
pub mod state;
pub mod tres;

use classad::{Arena, Value};

use self::clock::Clock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// The id of a job, a step or a range of tasks.
    Id,
    State,
    /// `code:signal`.
    Exit,
    /// Text that holds neither the delimiter nor a newline.
    Word,
    /// Words between commas.
    List,
    /// Text that a user wrote, which may hold anything.
    Free,
    /// The same, but it starts with a slash.
    Path,
    Tres,
    Count,
    /// In bytes.
    Size,
    /// A size that may be for each core or each node.
    Request,
    /// In joules.
    Energy,
    /// In whole seconds.
    Duration,
    /// In seconds, with a fraction.
    CpuTime,
    /// A duration that is written as a number of minutes.
    Minutes,
    Time,
    /// What follows the last delimiter in the output of `sacct -p`.
    Nothing,
}

impl Type {
    #[inline]
    pub fn is_free(self) -> bool {
        matches!(self, Type::Free | Type::Path)
    }

    /// Whether its usual values have only digits, `-./:` and `T`.
    pub fn is_numeric(self) -> bool {
        use Type::*;
        matches!(self, Exit | Count | Duration | CpuTime | Minutes | Time | Nothing)
    }

    /// Whether a field of this type can hold `cell`.
    pub fn fits(self, cell: &[u8]) -> bool {
        match self {
            Type::Id => id::parse(cell).is_some(),
            Type::State => state::is_well_formed(cell),
            Type::Exit => cell.is_empty() || number::exit_code(cell).is_some(),
            Type::Free => true,
            Type::Path => cell.first().is_none_or(|&first| first == b'/') || cell == b"(null)",
            Type::Word | Type::List => !cell.contains(&b'\n'),
            Type::Tres => tres::is_well_formed(cell),
            Type::Nothing => cell.is_empty(),
            Type::Time => is_null(cell) || clock::is_well_formed(cell),
            _ => is_null(cell) || self.number(cell).is_some(),
        }
    }

    /// `None` if the cell has no value. One that cannot be read is an error.
    #[inline(always)]
    pub fn decode<'a>(self, cell: &'a [u8], clock: &Clock, arena: &'a Arena) -> Option<Value<'a>> {
        let value = match self {
            Type::Id | Type::State | Type::Word | Type::List | Type::Free | Type::Path => {
                return Some(Value::Str(cell));
            }
            _ if cell.is_empty() => return None,
            Type::Exit | Type::Nothing => return Some(Value::Str(cell)),
            Type::Tres => return Some(tres::map(cell, arena)),
            Type::Time => clock.seconds(cell, arena.zone()).map(Value::Int),
            _ => self.number(cell),
        };
        value.or_else(|| (!is_null(cell)).then_some(Value::Error))
    }

    #[inline(always)]
    fn number(self, cell: &[u8]) -> Option<Value<'static>> {
        match self {
            Type::Count | Type::Size => number::scaled(cell, 1024.0).map(Value::Int),
            Type::Request => number::scaled(number::request(cell).0, 1024.0).map(Value::Int),
            Type::Energy => number::scaled(cell, 1000.0).map(Value::Int),
            Type::Duration => Some(Value::Int(number::milliseconds(cell)? / 1000)),
            Type::CpuTime => Some(Value::Real(number::milliseconds(cell)? as f64 / 1000.0)),
            Type::Minutes => number::digits(cell)?.checked_mul(60).map(Value::Int),
            _ => None,
        }
    }
}

/// What Slurm writes for a number or a time that it does not have.
#[cold]
fn is_null(cell: &[u8]) -> bool {
    const WORDS: [&[u8]; 7] =
        [b"", b"Unknown", b"None", b"UNLIMITED", b"Partition_Limit", b"INVALID", b"N/A"];
    // Some versions print their 64-bit marker for "no value" as a number, or put `?` after a stale size.
    let is_marker = cell.starts_with(b"1844674407370955161") || matches!(cell, [b'0'..=b'9', .., b'?']);
    is_marker || WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether a line is blank, a comment, or a shell's prompt that was saved with the output.
pub fn is_filler(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let runs_command = ["sacct ", "$ cat ", "$ tail "]
        .iter()
        .any(|command| memchr::memmem::find(line, command.as_bytes()).is_some());
    matches!(line, [] | [b'#', ..] | [.., b'$' | b'#']) || runs_command
}

/// The line that begins at `start`, without its `\n`, and where the next begins.
#[inline]
pub fn line_at(text: &[u8], start: usize) -> (&[u8], usize) {
    match memchr::memchr(b'\n', &text[start..]) {
        Some(len) => (&text[start..start + len], start + len + 1),
        None => (&text[start..], text.len()),
    }
}

/// Text with a newline in it, as it was before a file's line ends were made CRLF.
#[cold]
pub fn without_carriage_returns<'a>(value: Value<'a>, arena: &'a Arena) -> Value<'a> {
    let Some(text) = value.as_str().filter(|text| text.contains(&b'\r')) else { return value };
    let kept = (0..text.len()).filter(|&at| !text[at..].starts_with(b"\r\n")).map(|at| text[at]);
    Value::Str(bumpalo::collections::Vec::from_iter_in(kept, arena.bump()).into_bump_slice())
}
