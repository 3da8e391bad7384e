//! ClassAd long form: attributes as they were written, and a blank line after each ad.

use classad::{Field, Syntax, write_name};
use record::Row;

pub fn print(row: &Row<'_>, out: &mut Vec<u8>) {
    for &(name, field) in row.fields.all(row.arena) {
        write_name(name, Syntax::Old, out);
        out.extend_from_slice(b" = ");
        let start = out.len();
        match field {
            Field::Text(text, Syntax::Old) => out.extend_from_slice(text),
            Field::Value(value) => value.write(Syntax::Old, out),
            other => other.to_expr(row.arena).write(Syntax::Old, out),
        }
        // Long form cannot hold a line break. HTCondor stores one as these two characters.
        if memchr::memchr(b'\n', &out[start..]).is_some() {
            let value = out.split_off(start);
            out.extend(value.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\\n"[..]));
        }
        out.push(b'\n');
    }
    out.push(b'\n');
}
