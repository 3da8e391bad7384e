//! One column: what it evaluates, how it formats the value, and how it fits the text to its width.

use classad::{Abort, Expr, Field, Name, Step, Syntax, Value, write_real};
use fastlog_core::Result;
use fastlog_core::query::parse;

use super::printf::{Operand, Printf};
use super::render::Renderer;
use crate::Record;
use crate::text::pad;

#[derive(Clone)]
pub struct Column {
    pub subject: Subject,
    pub printf: Option<Printf>,
    pub renderer: Option<&'static Renderer>,
    /// Render a missing value as 0.
    pub always: bool,
    /// Zero means no padding and no truncation.
    pub width: usize,
    pub left: bool,
    pub grows: bool,
    pub truncates: bool,
    pub prefixed: bool,
    pub suffixed: bool,
    pub filler: Filler,
}

/// What is printed in place of a missing value.
#[derive(Clone, Copy)]
pub enum Filler {
    Nothing,
    One(u8),
    /// `[????]`, as wide as the column.
    Wide(u8),
}

#[derive(Clone)]
pub struct Subject {
    /// As written.
    pub expr: Expr,
    optimized: Option<Expr>,
    /// Set if the expression is a bare name, whose definition `%r` and `%s` may show.
    name: Option<Name>,
}

impl Subject {
    pub fn new(text: &[u8]) -> Result<Subject> {
        let expr = parse(text)?;
        let name = expr.as_attr().filter(|name| name.as_bytes() == text).cloned();
        Ok(Subject { expr, optimized: None, name })
    }

    pub fn absent() -> Subject {
        Subject { expr: Expr::constant(Value::Undefined), optimized: None, name: None }
    }

    pub fn optimize(&mut self) {
        // A list or an ad is printed with its members as they were written, so they must stay so.
        let mut holds_members = false;
        self.expr.walk(&mut |expr| holds_members |= matches!(expr, Expr::List(_) | Expr::Ad(_)));
        self.optimized = (!holds_members).then(|| self.expr.optimized());
    }

    fn value<'a>(&'a self, job: Record<'a>) -> Result<Value<'a>, Abort> {
        job.arena.eval(self.optimized.as_ref().unwrap_or(&self.expr), job.fields)
    }

    fn definition<'a>(&self, job: Record<'a>) -> Option<Field<'a>> {
        job.fields.get(self.name.as_ref()?, job.arena)
    }

    /// The unevaluated text. `scratch` is left as it was.
    fn source<'a>(&self, job: Record<'a>, scratch: &mut Vec<u8>) -> Value<'a> {
        let start = scratch.len();
        match (self.definition(job), &self.expr) {
            (Some(Field::Text(text, syntax)), _) => match job.arena.literal(text, syntax) {
                Some(value) => value.write(Syntax::Old, scratch),
                None => match job.arena.parse(text, syntax) {
                    Ok(expr) => expr.write(Syntax::Old, scratch),
                    Err(_) => scratch.extend_from_slice(text),
                },
            },
            (Some(Field::Value(value)), _) => value.write(Syntax::Old, scratch),
            (Some(Field::Expr(expr)), _) => expr.write(Syntax::Old, scratch),
            (None, Expr::Attr(_) | Expr::RootAttr(_)) => scratch.extend_from_slice(b"undefined"),
            (None, Expr::Path(_, steps)) if matches!(steps.last(), Some(Step::Select(_))) => {
                scratch.extend_from_slice(b"undefined");
            }
            (None, expr) => expr.write(Syntax::Old, scratch),
        }
        let text = job.arena.bump().alloc_slice_copy(&scratch[start..]);
        scratch.truncate(start);
        Value::Str(text)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Missing,
    Text,
    /// Right-aligned, even in a left-aligned column.
    Number,
}

/// A column's text for one ad, before it is fitted.
pub struct Cell<'a> {
    content: Content,
    /// The width that a growing column reserves for this cell, which may differ from the text's length.
    pub room: usize,
    text: &'a [u8],
}

/// The bytes before a packed cell's text: its content, its room and the text's length.
const CELL_HEAD: usize = 9;

impl<'a> Cell<'a> {
    fn head(content: Content, room: usize, len: usize) -> [u8; CELL_HEAD] {
        let ([a, b, c, d], [e, f, g, h]) = ((room as u32).to_le_bytes(), (len as u32).to_le_bytes());
        [content as u8, a, b, c, d, e, f, g, h]
    }

    pub fn unpack(cells: &mut &'a [u8]) -> Cell<'a> {
        let (head, rest) = cells.split_at(CELL_HEAD);
        let number = |at: usize| u32::from_le_bytes([head[at], head[at + 1], head[at + 2], head[at + 3]]);
        let text;
        (text, *cells) = rest.split_at(number(5) as usize);
        let content = [Content::Missing, Content::Text, Content::Number][usize::from(head[0])];
        Cell { content, room: number(1) as usize, text }
    }
}

impl Column {
    /// A negative width aligns to the left. Zero takes the width from `printf`.
    pub fn new(subject: Subject, printf: Option<Printf>, width: isize) -> Column {
        let width = if width == 0 { printf.as_ref().map_or(0, Printf::width) } else { width };
        Column {
            subject,
            printf,
            renderer: None,
            always: false,
            width: width.unsigned_abs(),
            left: width < 0,
            grows: false,
            truncates: false,
            prefixed: true,
            suffixed: true,
            filler: Filler::Nothing,
        }
    }

    /// Appends the ad's [`Cell`]. If evaluation passes a limit, the cell is a missing value.
    pub fn pack(&self, job: Record<'_>, out: &mut Vec<u8>) -> Result<(), Abort> {
        let head = out.len();
        pad(CELL_HEAD, 0, out);
        let Some(value) = self.value(job, out)? else { return Ok(()) };
        let printf = self.printf.as_ref().filter(|_| !self.renderer.is_some_and(Renderer::formats));
        match printf {
            Some(printf) => printf.write(value, job.arena.zone(), out),
            None => out.extend_from_slice(value.as_str().unwrap_or_default()),
        }
        let len = out.len() - head - CELL_HEAD;
        let is_number = printf.is_some_and(|printf| printf.operand() == Operand::Number);
        let room =
            if self.grows && !is_number { room_for(value, out).map_or(0, |room| room.max(len)) } else { len };
        let content = if is_number { Content::Number } else { Content::Text };
        out[head..head + CELL_HEAD].copy_from_slice(&Cell::head(content, room, len));
        Ok(())
    }

    /// `None` if the value is missing, or of a type that the column's format cannot print.
    fn value<'a>(&'a self, job: Record<'a>, scratch: &mut Vec<u8>) -> Result<Option<Value<'a>>, Abort> {
        let subject = &self.subject;
        if let Some(renderer) = self.renderer {
            let value = renderer.render(job, subject.value(job)?);
            return Ok(value.or_else(|| {
                (self.always && renderer.formats()).then(|| renderer.render(job, Value::Int(0)))?
            }));
        }
        Ok(match self.printf.as_ref().map_or(Operand::Any, Printf::operand) {
            Operand::Nothing => Some(Value::Undefined),
            Operand::Source => Some(subject.source(job, scratch)),
            Operand::Any => Some(subject.value(job)?),
            Operand::Number => Some(subject.value(job)?).filter(|value| value.as_f64().is_some()),
            Operand::Text => match subject.value(job)? {
                text @ Value::Str(_) => Some(text),
                _ => subject.definition(job).map(|_| subject.source(job, scratch)),
            },
        })
    }

    pub fn needs(&self, cell: &Cell<'_>) -> usize {
        let filler = cell.content == Content::Missing && matches!(self.filler, Filler::One(_));
        cell.room.max(cell.text.len()).max(filler.into())
    }

    pub fn widen(&mut self, width: usize) {
        if self.grows {
            self.width = self.width.max(width);
        }
    }

    pub fn place(&self, cell: &Cell<'_>, out: &mut Vec<u8>) {
        let text = match (cell.content, &self.filler) {
            (Content::Missing, &Filler::Wide(byte)) if self.width >= 3 => {
                out.push(b'[');
                pad(self.width - 2, byte, out);
                return out.push(b']');
            }
            (Content::Missing, Filler::Wide(_)) if self.width == 0 => &[],
            (Content::Missing, Filler::One(byte) | Filler::Wide(byte)) => std::slice::from_ref(byte),
            _ if self.truncates && self.width > 0 => &cell.text[..cell.text.len().min(self.width)],
            _ => cell.text,
        };
        let spare = self.width.saturating_sub(text.len());
        let before = if self.left && cell.content != Content::Number { 0 } else { spare };
        pad(before, b' ', out);
        out.extend_from_slice(text);
        pad(spare - before, b' ', out);
    }
}

/// The original measures a value before cutting it to a precision, and a real in its longest notation.
fn room_for(value: Value<'_>, scratch: &mut Vec<u8>) -> Option<usize> {
    let start = scratch.len();
    match value {
        Value::Str(text) => return Some(text.len()),
        Value::Real(real) => write_real(real, Syntax::New, scratch),
        Value::Int(_) => value.write(Syntax::New, scratch),
        _ => return None,
    }
    Some(scratch.drain(start..).len())
}
