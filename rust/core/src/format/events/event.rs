//! An event of a classic log, seen as an ad. Nothing is decoded until it is asked for.

use std::cell::{Cell, Ref, RefCell};

use classad::{Arena, Attribute, Attributes, Field, Name, Syntax, Value, name_key};

use super::body::Body;
use super::date::{Clock, Date};
use super::frame::Frame;
use super::keys::{Key, type_name};
use super::nested;
use super::text::integer;
use super::years::Years;
use crate::format::Chunk;
use crate::format::structured::without_duplicates;

/// How much of the body has been read.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Progress {
    Nothing,
    ExitStatus,
    Everything,
}

/// Stands for each event of a chunk in turn.
pub struct Event<'t> {
    chunk: Chunk<'t>,
    years: &'t Years,
    clock: Clock,
    frame: Frame,
    progress: Cell<Progress>,
    body: RefCell<Body<'t>>,
}

impl<'t> Event<'t> {
    pub fn new(chunk: Chunk<'t>, years: &'t Years) -> Event<'t> {
        let (progress, body) = (Cell::new(Progress::Nothing), RefCell::default());
        Event { chunk, years, clock: Clock::default(), frame: Frame::default(), progress, body }
    }

    #[inline]
    pub fn move_to(&mut self, frame: Frame) {
        self.frame = frame;
        self.progress.set(Progress::Nothing);
    }

    /// The cluster, proc or subproc, unless it is negative.
    #[inline]
    fn id(&self, place: usize) -> Option<Value<'static>> {
        let mut ids = &self.chunk.text[self.frame.header.start + "000 (".len()..self.frame.header.date];
        for _ in 0..place {
            ids = &ids[ids.iter().position(|&byte| byte == b'.')? + 1..];
        }
        integer(ids).filter(|(id, _)| *id >= 0).map(|(id, _)| Value::Int(id))
    }

    /// The date as written, and the text after it.
    #[inline(always)]
    fn split_date(&self) -> Option<(Date<'t>, &'t [u8])> {
        Date::parse(self.chunk.text.get(self.frame.header.date..self.frame.body_end)?)
    }

    #[inline(always)]
    fn date(&self) -> Option<Date<'t>> {
        let (mut date, _) = self.split_date()?;
        date.year = date.year.or_else(|| self.years.of(&self.chunk, self.frame.header.start, &date));
        Some(date)
    }

    #[inline]
    fn header_field<'a>(&self, key: Key, arena: &'a Arena) -> Option<Field<'a>> {
        Some(Field::Value(match key {
            Key::MyType => Value::Str(type_name(self.frame.header.code).as_bytes()),
            Key::EventTypeNumber => Value::Int(self.frame.header.code.into()),
            Key::Cluster => self.id(0)?,
            Key::Proc => self.id(1)?,
            Key::Subproc => self.id(2)?,
            Key::EventTime => self.clock.local_text(&self.date()?, arena),
            _ => self.clock.timestamp(&self.date()?, arena.zone()),
        }))
    }

    #[inline]
    fn body(&self, needed: Progress) -> Ref<'_, Body<'t>> {
        if self.progress.get() < needed {
            self.decode(needed);
        }
        self.body.borrow()
    }

    fn decode(&self, needed: Progress) {
        self.progress.set(needed);
        let text = self.split_date().map_or(&[][..], |(_, text)| text.strip_prefix(b" ").unwrap_or(text));
        let (mut body, code) = (self.body.borrow_mut(), self.frame.header.code);
        if needed == Progress::ExitStatus {
            return body.read_exit_status(text);
        }
        body.read(code, text);
        // In an execute point's own log, the ids are those of a slot.
        if (100..=111).contains(&code) {
            for (place, key) in [Key::SlotId, Key::DSlotId].into_iter().enumerate() {
                self.id(place).inspect(|&id| body.set(key, id));
            }
        }
    }
}

impl<'t> Body<'t> {
    #[inline]
    fn fixed<'a>(&self, key: Key, arena: &'a Arena) -> Option<Field<'a>>
    where
        't: 'a,
    {
        Some(match (key, self.get(key)?) {
            (Key::ExecuteProps, Value::Str(text)) => nested::properties(text, arena),
            (Key::StructuredNotes, Value::Str(line)) => nested::structured_notes(line, arena),
            (Key::ToE, Value::Str(line)) => Field::Value(nested::ending(line, arena).unwrap_or(Value::Error)),
            (_, Value::Str(text)) if self.is_wrapped(key) => Field::Value(nested::unwrapped(text, arena)),
            (_, value) => Field::Value(value),
        })
    }
}

impl Attributes for Event<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        match Key::find(name.key()) {
            Some(key) if key.is_in_header() => self.header_field(key, arena),
            Some(key) if key.is_exit_status() && self.frame.header.code == 5 => {
                self.body(Progress::ExitStatus).get(key).map(Field::Value)
            }
            key => {
                let body = self.body(Progress::Everything);
                if let Some(field) = key.and_then(|key| body.fixed(key, arena)) {
                    return Some(field);
                }
                match body.attributes.iter().rfind(|(written, _)| name.matches(written)) {
                    Some((_, text)) => Some(Field::Text(text, Syntax::Old)),
                    None => body.table.get(name).map(Field::Value),
                }
            }
        }
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let body = self.body(Progress::Everything);
        let mut all = bumpalo::collections::Vec::with_capacity_in(48, arena.bump());
        all.extend(Key::ALL.iter().filter_map(|&key| {
            let field =
                if key.is_in_header() { self.header_field(key, arena) } else { body.fixed(key, arena) };
            Some((key.name(), field?))
        }));
        let fixed = all.len();
        let is_fixed = |key: Key| {
            key.is_in_header()
                || body.get(key).is_some()
                || (key.is_exit_status() && self.frame.header.code == 5)
        };
        let mut add = |(name, field): Attribute<'a>| {
            if !Key::find(name_key(name)).is_some_and(is_fixed) {
                all.push((name, field));
            }
        };
        body.attributes.iter().for_each(|&(name, text)| add((name, Field::Text(text, Syntax::Old))));
        body.table.cells(arena, add);
        if all.len() == fixed {
            all.into_bump_slice()
        } else {
            without_duplicates(all.into_bump_slice_mut(), arena)
        }
    }
}
