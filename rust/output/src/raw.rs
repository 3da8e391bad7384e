//! Values between tabs, for shell loops.

use classad::Value;
use record::Row;

use super::{Cells, Print, json, text};

pub struct Raw(pub Cells);

impl Print for Raw {
    fn print(&mut self, row: &Row<'_>, out: &mut Vec<u8>) {
        for (place, &value) in self.0.of(row).iter().enumerate() {
            out.extend((place > 0).then_some(b'\t'));
            match value {
                // The shell's `read` takes two tabs for one, so an empty field would shift the rest.
                Value::Undefined => out.extend_from_slice(b"undefined"),
                Value::Error => out.extend_from_slice(b"error"),
                Value::Int(value) => text::integer(value, out),
                Value::Real(value) => text::real(value, out),
                Value::Str(text) => text::printable(text, &[], out),
                _ => json::value(value, out),
            }
        }
        out.push(b'\n');
    }
}
