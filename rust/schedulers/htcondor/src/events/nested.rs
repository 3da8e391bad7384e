//! Builds the fields that are more than a slice of the log, from the text that [`Body`](super::body) kept.

use bumpalo::collections::Vec;
use classad::{Arena, Field, Syntax, Value};

use super::date::{Clock, Date};
use super::text::{after, assignment, integer_after, lines, split_once};

type Entries<'a> = Vec<'a, (&'a [u8], Value<'a>)>;

/// Text that spans lines, without its indentation.
pub fn unwrapped<'a>(text: &[u8], arena: &'a Arena) -> Value<'a> {
    let mut joined = Vec::with_capacity_in(text.len() + 1, arena.bump());
    for line in lines(text) {
        joined.extend_from_slice_copy(line);
        joined.push(b'\n');
    }
    joined.pop();
    Value::Str(joined.into_bump_slice())
}

/// `StructuredNotes`, from `DAG Node: fit` or an ad.
pub fn structured_notes<'a>(line: &'a [u8], arena: &'a Arena) -> Field<'a> {
    match after(line, "DAG Node:") {
        Some(node) => Field::Value(Value::Map(arena.bump().alloc([(&b"DAGNodeName"[..], Value::Str(node))]))),
        None => Field::Text(line, Syntax::New),
    }
}

/// `ExecuteProps`, from `Name = expression` lines. Only expressions need the parser.
pub fn properties<'a>(text: &'a [u8], arena: &'a Arena) -> Field<'a> {
    let mut entries = Entries::with_capacity_in(8, arena.bump());
    for line in lines(text) {
        let Some((name, source)) = assignment(line) else { continue };
        let empty_list = || (source == b"{  }").then_some(Value::List(&[]));
        let Some(value) = arena.literal(source, Syntax::Old).or_else(empty_list) else {
            return Field::Text(bracketed(text, arena), Syntax::Old);
        };
        entries.push((name, value));
    }
    Field::Value(Value::Map(entries.into_bump_slice()))
}

fn bracketed<'a>(text: &[u8], arena: &'a Arena) -> &'a [u8] {
    let mut ad = bumpalo::vec![in arena.bump(); b'['];
    for (name, source) in lines(text).filter_map(assignment) {
        let is_valid =
            arena.literal(source, Syntax::Old).is_some() || arena.parse(source, Syntax::Old).is_ok();
        // A string may end in a backslash only at the end of a line.
        ad.extend_from_slices_copy(&[name, b" = ", if is_valid { source } else { b"error" }, b"\n;"]);
    }
    ad.push(b']');
    ad.into_bump_slice()
}

/// `ToE`, the ticket of execution, as JSON and XML logs have it. The line is one of:
///
/// ```text
/// Job terminated of its own accord at 2027-01-01T23:11:53Z with exit-code 0.
/// Job terminated by the startd at 2027-01-01T23:11:53Z (using method 1: DEACTIVATE_CLAIM).
/// ```
pub fn ending<'a>(line: &'a [u8], clock: &Clock, arena: &'a Arena) -> Option<Value<'a>> {
    let usual = after(line, "Job terminated of its own accord at ").map(|rest| (&line[..0], rest));
    let (cause, rest) = usual.or_else(|| split_once(line, " at "))?;
    let (date, detail) = Date::parse(rest)?;
    let (who, how, how_code): (&[u8], &[u8], _) = match after(cause, "Job terminated by") {
        None => (b"itself", b"OF_ITS_OWN_ACCORD", 0),
        Some(who) => {
            let (how_code, how) = integer_after(detail, " (using method")?;
            (who, after(how, ":")?.strip_suffix(b").")?, how_code)
        }
    };
    let mut entries = Entries::with_capacity_in(6, arena.bump());
    entries.push((b"Who", Value::Str(who)));
    entries.push((b"How", Value::Str(how)));
    entries.push((b"HowCode", Value::Int(how_code)));
    entries.push((b"When", clock.timestamp(&date, arena.zone())));
    for (words, name, by_signal) in
        [(" with exit-code", "ExitCode", false), (" with signal", "ExitSignal", true)]
    {
        if let Some((status, _)) = integer_after(detail, words) {
            entries.push((b"ExitBySignal", Value::Bool(by_signal)));
            entries.push((name.as_bytes(), Value::Int(status)));
        }
    }
    Some(Value::Map(entries.into_bump_slice()))
}
