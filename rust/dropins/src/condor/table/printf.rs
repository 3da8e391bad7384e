//! A `printf` format with at most one conversion: C's, or HTCondor's `%v`, `%V`, `%r`, `%T` and `%Y`.

use std::io::Write;

use classad::{Syntax, Value};
use fastlog_core::{Error, Result};
use jiff::tz::TimeZone;

use super::escapes;
use crate::text::{decimal, pad};
use crate::time::{date, duration};

/// The most that a width or a precision may be.
pub const MAX_WIDTH: usize = 10_000;

#[derive(Clone, Default)]
pub struct Printf {
    before: Vec<u8>,
    conversion: Option<Conversion>,
    after: Vec<u8>,
}

#[derive(Clone)]
struct Conversion {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    /// It has a length modifier, such as the `l` of `%lx`.
    long: bool,
    letter: u8,
}

/// The type of value that a format prints.
#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Nothing,
    Number,
    Text,
    /// The text of the expression.
    Source,
    Any,
}

impl Printf {
    pub fn parse(format: &[u8]) -> Result<Printf> {
        let refuse = |why| Err(Error::Query(format!("the format {} {why}", format.escape_ascii())));
        let (before, Some(mut rest)) = literal(format) else { return Ok(Printf::constant(format)) };
        let mut take = |set: &[u8]| {
            let len = rest.iter().take_while(|byte| set.contains(byte)).count();
            rest.split_off(..len).unwrap_or_default()
        };
        let number = |digits: &[u8]| {
            let append = |sum: usize, digit: &u8| (sum * 10 + usize::from(digit - b'0')).min(MAX_WIDTH + 1);
            digits.iter().fold(0, append)
        };
        let (flags, width) = (take(b"#0- +'").to_vec(), number(take(DIGITS)));
        let precision = (!take(b".").is_empty()).then(|| number(take(DIGITS)));
        let long = take(b"hlLqjzt").iter().any(|&size| size != b'h');
        let (letter, rest) = match rest.split_first() {
            Some((letter, rest)) if b"diouxXeEfFgGcsvVrRTY".contains(letter) => (*letter, rest),
            Some((b'*' | b'a' | b'A' | b'n' | b'p' | b'C' | b'S', _)) => {
                return refuse("has a conversion that is not supported");
            }
            _ => return Ok(Printf::constant(format)),
        };
        let (after, None) = literal(rest) else {
            return refuse("has a second %; write %% for a per cent sign, and one format for each value");
        };
        if width.max(precision.unwrap_or(0)) > MAX_WIDTH {
            return refuse("has a width or a precision above the limit of 10000");
        }
        Ok(Printf { before, conversion: Some(Conversion { flags, width, precision, long, letter }), after })
    }

    /// With no conversion, even `%%` is printed as it is.
    fn constant(text: &[u8]) -> Printf {
        Printf { before: text.to_vec(), ..Printf::default() }
    }

    /// Puts `label` before the format. The label is parsed as a format too, so its escapes and `%%` are
    /// decoded.
    pub fn labelled_as_format(&self, label: &[u8]) -> Printf {
        let label = escapes::in_format(label);
        match literal(&label) {
            (text, None) => self.labelled(&text),
            _ => self.labelled(&label),
        }
    }

    pub fn labelled(&self, label: &[u8]) -> Printf {
        Printf { before: [label, &self.before].concat(), ..self.clone() }
    }

    /// Negative if it aligns to the left.
    pub fn width(&self) -> isize {
        self.conversion.as_ref().map_or(0, |it| it.width as isize * if it.has(b'-') { -1 } else { 1 })
    }

    pub fn operand(&self) -> Operand {
        match self.conversion.as_ref().map(|conversion| conversion.letter) {
            None => Operand::Nothing,
            Some(b's') => Operand::Text,
            Some(b'r' | b'R') => Operand::Source,
            Some(b'v' | b'V') => Operand::Any,
            Some(_) => Operand::Number,
        }
    }

    pub fn write(&self, value: Value<'_>, zone: &TimeZone, out: &mut Vec<u8>) {
        let real = || value.as_f64().unwrap_or(0.0);
        let integer = || value.as_i64().unwrap_or_else(|| real() as i64);
        let Some(conversion) = &self.conversion else { return out.extend_from_slice(&self.before) };
        // `%T` and `%Y` ignore the rest of the format.
        match conversion.letter {
            b'T' => return duration(integer(), out),
            b'Y' => return out.extend_from_slice(&date(integer(), zone)),
            _ => out.extend_from_slice(&self.before),
        }
        let start = out.len();
        let digits_at = match conversion.letter {
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => conversion.integer(integer(), out),
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => conversion.real(real(), out),
            letter => {
                match value {
                    _ if letter == b'c' => out.push(integer() as u8),
                    Value::Str(text) if letter != b'V' => out.extend_from_slice(text),
                    _ => value.write(Syntax::Old, out),
                }
                out.truncate(conversion.precision.map_or(usize::MAX, |precision| start + precision));
                None
            }
        };
        let spare = conversion.width.saturating_sub(out.len() - start);
        match digits_at {
            _ if spare == 0 => {}
            _ if conversion.has(b'-') => pad(spare, b' ', out),
            Some(at) if conversion.has(b'0') => insert(at, spare, b'0', out),
            _ => insert(start, spare, b' ', out),
        }
        out.extend_from_slice(&self.after);
    }
}

const DIGITS: &[u8] = b"0123456789";

fn insert(at: usize, count: usize, byte: u8, out: &mut Vec<u8>) {
    pad(count, byte, out);
    out[at..].rotate_right(count);
}

/// The text before the first conversion, and what follows its `%`.
fn literal(mut format: &[u8]) -> (Vec<u8>, Option<&[u8]>) {
    let mut text = Vec::new();
    loop {
        format = match format {
            [] => return (text, None),
            [b'%', rest @ ..] if !rest.starts_with(b"%") => return (text, Some(rest)),
            [byte @ b'%', _, rest @ ..] | [byte, rest @ ..] => {
                text.push(*byte);
                rest
            }
        };
    }
}

impl Conversion {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> Option<u8> {
        if negative { Some(b'-') } else { [b'+', b' '].into_iter().find(|&flag| self.has(flag)) }
    }

    /// Returns where zeros may be put to fill the width.
    fn integer(&self, value: i64, out: &mut Vec<u8>) -> Option<usize> {
        let signed = matches!(self.letter, b'd' | b'i');
        let magnitude = match i32::try_from(value) {
            _ if signed => value.unsigned_abs(),
            Ok(small) if !self.long => u64::from(small.cast_unsigned()),
            _ => value.cast_unsigned(),
        };
        match self.letter {
            _ if signed => out.extend(self.sign(value < 0)),
            b'x' | b'X' if self.has(b'#') && value != 0 => out.extend([b'0', self.letter]),
            _ => {}
        }
        let at = out.len();
        _ = match self.letter {
            _ if value == 0 && self.precision == Some(0) => Ok(()),
            b'o' if self.has(b'#') && value != 0 => write!(out, "0{magnitude:o}"),
            b'o' => write!(out, "{magnitude:o}"),
            b'x' => write!(out, "{magnitude:x}"),
            b'X' => write!(out, "{magnitude:X}"),
            _ => out.write_all(itoa::Buffer::new().format(magnitude).as_bytes()),
        };
        insert(at, self.precision.unwrap_or(0).saturating_sub(out.len() - at), b'0', out);
        self.precision.is_none().then_some(at)
    }

    /// Returns where zeros may be put to fill the width.
    fn real(&self, value: f64, out: &mut Vec<u8>) -> Option<usize> {
        out.extend(self.sign(value.is_sign_negative()));
        let (at, value, precision) = (out.len(), value.abs(), self.precision.unwrap_or(6));
        match self.letter.to_ascii_lowercase() {
            _ if !value.is_finite() => out.extend_from_slice(if value.is_nan() { b"nan" } else { b"inf" }),
            b'f' => self.digits(value, precision, false, out),
            b'e' => self.digits(value, precision, true, out),
            _ => {
                let decimals = precision.max(1) - 1;
                self.digits(value, decimals, true, out);
                let exponent = take_exponent(at, out);
                let scientific = !(-4..=decimals as i32).contains(&exponent);
                if !scientific {
                    out.truncate(at);
                    self.digits(value, (decimals as i32 - exponent) as usize, false, out);
                }
                if !self.has(b'#') && out[at..].contains(&b'.') {
                    while out.pop_if(|digit| *digit == b'0').is_some() {}
                    out.pop_if(|point| *point == b'.');
                }
                if scientific {
                    _ = write!(out, "e{exponent:+03}");
                }
            }
        }
        if self.letter.is_ascii_uppercase() {
            out[at..].make_ascii_uppercase();
        }
        value.is_finite().then_some(at)
    }

    fn digits(&self, value: f64, decimals: usize, scientific: bool, out: &mut Vec<u8>) {
        let at = out.len();
        if scientific {
            _ = write!(out, "{value:.decimals$e}")
        } else {
            decimal(value, 0, decimals, out)
        }
        let exponent = scientific.then(|| take_exponent(at, out));
        out.extend((decimals == 0 && self.has(b'#')).then_some(b'.'));
        if let Some(exponent) = exponent {
            _ = write!(out, "e{exponent:+03}");
        }
    }
}

/// Removes the exponent of the number that starts at `at`.
fn take_exponent(at: usize, out: &mut Vec<u8>) -> i32 {
    let mark = memchr::memchr(b'e', &out[at..]).map_or(out.len() - 1, |offset| at + offset);
    let exponent = str::from_utf8(&out[mark + 1..]).ok().and_then(|digits| digits.parse().ok());
    out.truncate(mark);
    exponent.unwrap_or(0)
}
