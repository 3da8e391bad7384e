//! CSV, the format for spreadsheets.

use classad::Value;
use query::ColumnInfo;
use record::Row;

use super::{Cells, Print, json, text};

pub fn header(infos: &[ColumnInfo]) -> Vec<u8> {
    let mut out = Vec::new();
    for info in infos {
        cell(info.name.as_bytes(), &mut out);
        out.push(b',');
    }
    out.last_mut().into_iter().for_each(|last| *last = b'\n');
    out
}

pub struct Csv {
    cells: Cells,
    nested: Vec<u8>,
}

impl Csv {
    pub fn new(infos: &[ColumnInfo]) -> Csv {
        Csv { cells: Cells::new(infos), nested: Vec::new() }
    }
}

impl Print for Csv {
    fn print(&mut self, row: &Row<'_>, out: &mut Vec<u8>) {
        let start = out.len();
        for (&value, info) in self.cells.of(row).iter().zip(&self.cells.infos) {
            match value {
                Value::Undefined | Value::Error => {}
                _ if info.is_time && text::local_time(value, row.arena.zone(), out) => {}
                Value::Int(value) => text::integer(value, out),
                Value::Real(value) => text::real(value, out),
                Value::Str(text) => cell(text, out),
                _ => {
                    self.nested.clear();
                    json::value(value, &mut self.nested);
                    cell(&self.nested, out);
                }
            }
            out.push(b',');
        }
        out.truncate(start.max(out.len().saturating_sub(1)));
        // Readers skip a blank line, and with it a row of one empty cell.
        out.extend_from_slice(if out.len() == start { b"\"\"\n" } else { b"\n" });
    }
}

#[inline]
fn cell(text: &[u8], out: &mut Vec<u8>) {
    let is_formula = matches!(text, [b'\t' | b'\r', ..])
        || matches!(text.trim_ascii_start(), [b'=' | b'+' | b'-' | b'@', ..]);
    // Semicolons and tabs are separators too, in some spreadsheets' settings.
    let is_special = |byte: u8| (byte < b' ') | (byte == b',') | (byte == b'"') | (byte == b';');
    let quoted = text.iter().fold(false, |quoted, &byte| quoted | is_special(byte));
    out.extend(quoted.then_some(b'"'));
    out.extend(is_formula.then_some(b'\''));
    if quoted {
        for (place, part) in text.split(|&byte| byte == b'"').enumerate() {
            out.extend_from_slice(if place > 0 { b"\"\"" } else { b"" });
            text::utf8(part, out);
        }
        out.push(b'"');
    } else if text.is_ascii() {
        out.extend_from_slice(text);
    } else {
        text::utf8(text, out);
    }
}
