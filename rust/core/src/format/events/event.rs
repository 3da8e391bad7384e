//! An event of a classic log, seen as an ad. Nothing is decoded until it is asked for.

use std::cell::{Cell, Ref, RefCell};
use std::hint::black_box;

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
    /// The last `2027-01-01 23:10` that was converted, and its timestamp.
    minute: Cell<([u8; 16], i64)>,
    frame: Frame,
    progress: Cell<Progress>,
    body: RefCell<Body<'t>>,
}

impl<'t> Event<'t> {
    pub fn new(chunk: Chunk<'t>, years: &'t Years) -> Event<'t> {
        let (progress, body) = (Cell::new(Progress::Nothing), RefCell::new(Body::new(chunk.text)));
        Event {
            chunk,
            years,
            clock: Clock::default(),
            minute: Cell::default(),
            frame: Frame::default(),
            progress,
            body,
        }
    }

    #[inline]
    pub fn move_to(&mut self, frame: Frame) {
        self.frame = frame;
        self.progress.set(Progress::Nothing);
    }

    /// The cluster, proc or subproc, unless it is negative. Most procs have three digits, at a fixed place.
    #[inline(always)]
    fn id(&self, place: usize) -> Option<i64> {
        let mut ids = &self.chunk.text[self.frame.header.start + "000 (".len()..self.frame.header.date];
        if let (1, &[.., b'.', a @ b'0'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9', b'.', _, _, _, b')', _]) =
            (place, ids)
        {
            return Some(i64::from(a & 15) * 100 + i64::from(b & 15) * 10 + i64::from(c & 15));
        }
        for _ in 0..place {
            ids = &ids[ids.iter().position(|&byte| byte == b'.')? + 1..];
        }
        integer(ids).map(|(id, _)| id).filter(|&id| id >= 0)
    }

    /// The date as written, and the text after it.
    #[inline(always)]
    fn split_date(&self) -> Option<(Date<'t>, &'t [u8])> {
        Date::parse(self.chunk.text.get(self.frame.header.date..self.frame.body_end)?)
    }

    /// The timestamp of a date in the usual style, which is mostly in the same minute as the last.
    #[inline(always)]
    fn whole_seconds(&self, arena: &Arena) -> Option<i64> {
        let (minute, rest) = self.chunk.text[self.frame.header.date..].split_first_chunk::<16>()?;
        let ([_, _, _, _, b'-', ..], &[b':', tens @ b'0'..=b'5', ones, b' ', ..]) = (minute, rest) else {
            return None;
        };
        let second = i64::from((tens & 15) * 10 + (ones & 15));
        if self.minute.get().0 != *minute {
            self.minute.set((*minute, self.clock.seconds(&self.split_date()?.0, arena.zone())? - second));
        }
        Some(self.minute.get().1 + second)
    }

    #[inline(never)]
    fn time<'a>(&self, key: Key, arena: &'a Arena) -> Option<Field<'a>> {
        let (mut date, _) = self.split_date()?;
        date.year = date.year.or_else(|| self.years.of(&self.chunk, self.frame.header.start, &date));
        Some(Field::Value(match key {
            Key::EventTime => self.clock.local_text(&date, arena),
            _ => self.clock.timestamp(&date, arena.zone()),
        }))
    }

    /// Each arm builds its own result: copying a value that was just written stalls the processor.
    #[inline(always)]
    fn header_field<'a>(&self, key: Key, arena: &'a Arena) -> Option<Field<'a>> {
        let integer = |value| Some(Field::Value(Value::Int(value)));
        match key {
            Key::MyType => Some(Field::Value(Value::Str(type_name(self.frame.header.code).as_bytes()))),
            Key::EventTypeNumber => integer(self.frame.header.code.into()),
            Key::Cluster => integer(self.id(0)?),
            Key::Proc => integer(self.id(1)?),
            Key::Subproc => integer(self.id(2)?),
            Key::timestamp => match self.whole_seconds(arena) {
                Some(seconds) => integer(seconds),
                None => self.time(key, arena),
            },
            _ => self.time(key, arena),
        }
    }

    #[inline(never)]
    fn any_field<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        match Key::find(name.key()) {
            Some(Key::timestamp) => self.header_field(Key::timestamp, arena),
            Some(key) if key.is_in_header() => self.header_field(key, arena),
            key => self.body_field(name, key, arena),
        }
    }

    #[inline(always)]
    fn body_field<'a>(&'a self, name: &Name, key: Option<Key>, arena: &'a Arena) -> Option<Field<'a>> {
        if let Some(key) = key.filter(|&key| self.is_exit_status(key)) {
            return field(self.body(Progress::ExitStatus).get(key)?);
        }
        let body = self.body(Progress::Everything);
        if let Some(key) = key.filter(|&key| body.get(key).is_some()) {
            return body.fixed(key, arena);
        }
        match body.attributes.iter().rfind(|(written, _)| name.matches(written)) {
            Some((_, text)) => Some(Field::Text(text, Syntax::Old)),
            None => body.table.get(name),
        }
    }

    #[inline]
    fn is_exit_status(&self, key: Key) -> bool {
        key.is_exit_status() && self.frame.header.code == 5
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
        let text = self
            .split_date()
            .map_or(&self.chunk.text[..0], |(_, text)| text.strip_prefix(b" ").unwrap_or(text));
        let (mut body, code) = (self.body.borrow_mut(), self.frame.header.code);
        if needed == Progress::ExitStatus {
            return body.read_exit_status(text);
        }
        body.read(code, text);
        // In an execute point's own log, the ids are those of a slot.
        if (100..=111).contains(&code) {
            for (place, key) in [Key::SlotId, Key::DSlotId].into_iter().enumerate() {
                self.id(place).inspect(|&id| body.set(key, Value::Int(id)));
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
        match (key, self.get(key)?) {
            (Key::ExecuteProps, Value::Str(text)) => Some(nested::properties(text, arena)),
            (Key::StructuredNotes, Value::Str(line)) => Some(nested::structured_notes(line, arena)),
            (Key::ToE, Value::Str(line)) => {
                Some(Field::Value(nested::ending(line, arena).unwrap_or(Value::Error)))
            }
            (_, Value::Str(text)) if self.is_wrapped(key) => {
                Some(Field::Value(nested::unwrapped(text, arena)))
            }
            (_, value) => field(value),
        }
    }
}

/// Copies only the words that are in use. A wider copy of what was just written stalls the processor,
/// and without `black_box` the compiler makes one of every arm.
#[inline(always)]
fn field<'a>(value: &Value<'a>) -> Option<Field<'a>> {
    match *value {
        Value::Int(number) => Some(Field::Value(Value::Int(black_box(number)))),
        Value::Real(number) => Some(Field::Value(Value::Real(black_box(number)))),
        Value::Bool(truth) => Some(Field::Value(Value::Bool(black_box(truth)))),
        Value::Str(text) => Some(Field::Value(Value::Str(black_box(text)))),
        _ => other_field(value),
    }
}

#[inline(never)]
fn other_field<'a>(value: &Value<'a>) -> Option<Field<'a>> {
    Some(Field::Value(*value))
}

impl Attributes for Event<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        // Nearly every query asks for these, and a comparison is quicker than the table.
        const CODE: u64 = name_key(b"EventTypeNumber");
        const CLUSTER: u64 = name_key(b"Cluster");
        const PROC: u64 = name_key(b"Proc");
        match name.key() {
            CODE => self.header_field(Key::EventTypeNumber, arena),
            CLUSTER => self.header_field(Key::Cluster, arena),
            PROC => self.header_field(Key::Proc, arena),
            _ => self.any_field(name, arena),
        }
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let body = self.body(Progress::Everything);
        let mut all = bumpalo::collections::Vec::with_capacity_in(48, arena.bump());
        let header = Key::ALL.iter().take_while(|key| key.is_in_header());
        all.extend(header.filter_map(|&key| Some((key.name(), self.header_field(key, arena)?))));
        all.extend(body.keys().filter_map(|key| Some((key.name(), body.fixed(key, arena)?))));
        let fixed = all.len();
        let is_fixed = |key: Key| key.is_in_header() || body.get(key).is_some() || self.is_exit_status(key);
        let mut add = |(name, field): Attribute<'a>| {
            if !Key::find(name_key(name)).is_some_and(is_fixed) {
                all.push((name, field));
            }
        };
        body.table.cells(arena, &mut add);
        body.attributes.iter().for_each(|&(name, text)| add((name, Field::Text(text, Syntax::Old))));
        if all.len() == fixed {
            all.into_bump_slice()
        } else {
            without_duplicates(all.into_bump_slice_mut(), arena)
        }
    }
}
