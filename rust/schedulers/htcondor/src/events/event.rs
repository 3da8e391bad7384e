//! An event of a classic log, seen as an ad. Nothing is decoded until it is asked for.

use std::cell::{Cell, Ref, RefCell};

use classad::{Arena, Attribute, Attributes, Field, Name, Syntax, Value, name_key};
use format::Chunk;
use format::duplicates::without_duplicates;

use super::body::Body;
use super::byte_pattern::pair;
use super::date::{self, Clock, Date};
use super::frame::Frame;
use super::keys::{Key, type_name};
use super::nested;
use super::text::integer;
use super::years::Years;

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
    /// For `ToE`, whose dates are in UTC.
    ending_clock: Clock,
    /// The last minute that was converted: its text, the year if that has none, and its timestamp.
    minute: Cell<(u128, Option<i16>, i64)>,
    frame: Frame,
    progress: Cell<Progress>,
    body: RefCell<Body<'t>>,
}

impl<'t> Event<'t> {
    pub(super) fn new(chunk: Chunk<'t>, years: &'t Years) -> Event<'t> {
        let (progress, body) = (Cell::new(Progress::Nothing), RefCell::new(Body::new(chunk.text)));
        let (clock, ending_clock, minute, frame) = Default::default();
        Event { chunk, years, clock, ending_clock, minute, frame, progress, body }
    }

    #[inline]
    pub(super) fn move_to(&mut self, frame: &Frame) {
        self.frame = *frame;
        self.progress.set(Progress::Nothing);
    }

    /// Lends the field called `name`. `key` is that of the name: where it is a constant, all that is left
    /// of this is the code for that one field.
    #[inline(always)]
    pub fn with_field<'a, T>(
        &self,
        key: Option<Key>,
        name: &Name,
        arena: &'a Arena,
        take: impl FnOnce(&Field<'a>) -> Option<T>,
    ) -> Option<T>
    where
        't: 'a,
    {
        let Some(key) = key else { return take(&self.body(Progress::Everything).other(name)?) };
        if key.is_in_header() {
            return take(&Field::Value(self.header_value(key, arena)?));
        }
        let is_exit_status = self.is_exit_status(key);
        let body = self.body(if is_exit_status { Progress::ExitStatus } else { Progress::Everything });
        match body.get(key) {
            Some(&Value::Str(text)) if body.needs_building(key) => take(&self.build(key, text, arena)),
            Some(&value) => take(&Field::Value(value)),
            None if is_exit_status => None,
            None => take(&body.other(name)?),
        }
    }

    #[inline(always)]
    fn header_value<'a>(&self, key: Key, arena: &'a Arena) -> Option<Value<'a>> {
        match key {
            Key::MyType => Some(Value::Str(type_name(self.frame.header.code).as_bytes())),
            Key::EventTypeNumber => Some(Value::Int(self.frame.header.code as i64)),
            Key::Cluster => self.id(0).map(Value::Int),
            Key::Proc => self.id(1).map(Value::Int),
            Key::Subproc => self.id(2).map(Value::Int),
            Key::timestamp => match self.whole_seconds(arena) {
                Some(seconds) => Some(Value::Int(seconds)),
                None => self.time(key, arena),
            },
            _ => self.time(key, arena),
        }
    }

    /// The cluster, proc or subproc, unless it is negative. Most of the last two have three digits.
    #[inline(always)]
    fn id(&self, place: usize) -> Option<i64> {
        let (text, header) = (self.chunk.text, &self.frame.header);
        if place > 0
            && let Some([b'.', proc @ .., b'.', a, b, c, b')', _]) = text[..header.date].last_chunk::<10>()
            && let [a @ b'0'..=b'9', b, c] = if place == 1 { *proc } else { [*a, *b, *c] }
        {
            return Some(i64::from(a & 15) * 100 + i64::from(pair(&[b, c], 0)));
        }
        let mut ids = &text[header.start + "000 (".len()..];
        for _ in 0..place {
            ids = &ids[ids.iter().position(|&byte| byte == b'.')? + 1..];
        }
        integer(ids).map(|(id, _)| id).filter(|&id| id >= 0)
    }

    /// The event from its date on.
    #[inline(always)]
    fn dated(&self) -> &'t [u8] {
        self.chunk.text.get(self.frame.header.date..self.frame.body_end).unwrap_or_default()
    }

    /// The timestamp of a local date with no fraction, which is mostly in the same minute as the last.
    #[inline(always)]
    fn whole_seconds(&self, arena: &Arena) -> Option<i64> {
        const WITH_YEAR: usize = "2027-01-01 23:10".len();
        const WITHOUT_YEAR: usize = "01/01 23:10".len();
        let dated = self.dated();
        let (minute, rest, year) = if date::fixed_length(dated) > WITH_YEAR {
            (date::leading(dated, WITH_YEAR), dated.get(WITH_YEAR..)?, None)
        } else {
            let year = self.years.surveyed(&self.chunk, self.frame.header.start)?;
            (date::leading(dated, WITHOUT_YEAR), dated.get(WITHOUT_YEAR..)?, Some(year))
        };
        let [_, b'0'..=b'5', _, b' ', ..] = rest else { return None };
        let (second, (last_minute, last_year, start)) = (i64::from(pair(rest, 1)), self.minute.get());
        if (minute, year) == (last_minute, last_year) {
            return Some(start + second);
        }
        let seconds = self.time(Key::timestamp, arena)?.as_i64()?;
        self.minute.set((minute, year, seconds - second));
        Some(seconds)
    }

    #[inline(never)]
    fn time<'a>(&self, key: Key, arena: &'a Arena) -> Option<Value<'a>> {
        let (mut date, _) = Date::parse(self.dated())?;
        date.year = date.year.or_else(|| self.years.of(&self.chunk, self.frame.header.start, &date));
        Some(match key {
            Key::EventTime => self.clock.local_text(&date, arena),
            _ => self.clock.timestamp(&date, arena.zone()),
        })
    }

    #[inline(always)]
    fn is_exit_status(&self, key: Key) -> bool {
        key.is_exit_status() && self.frame.header.code == 5
    }

    #[inline(always)]
    fn body(&self, needed: Progress) -> Ref<'_, Body<'t>> {
        if self.progress.get() < needed {
            self.decode(needed);
        }
        self.body.borrow()
    }

    #[inline(never)]
    fn decode(&self, needed: Progress) {
        self.progress.set(needed);
        let dated = self.dated();
        let text = match dated.get(date::fixed_length(dated)..) {
            Some([b' ', text @ ..]) => text,
            _ => Date::parse(dated).map_or(&dated[..0], |(_, text)| text.strip_prefix(b" ").unwrap_or(text)),
        };
        let (mut body, code) = (self.body.borrow_mut(), self.frame.header.code);
        if needed == Progress::ExitStatus {
            body.read_exit_status(text);
            return;
        }
        body.read(code, text);
        // In an execute point's own log, the ids are those of a slot.
        if (100..=111).contains(&code) {
            for (place, key) in [Key::SlotId, Key::DSlotId].into_iter().enumerate() {
                self.id(place).inspect(|&id| body.set(key, Value::Int(id)));
            }
        }
    }

    /// A field that is more than the text which the body kept for it.
    #[inline(never)]
    fn build<'a>(&self, key: Key, text: &'a [u8], arena: &'a Arena) -> Field<'a> {
        match key {
            Key::ExecuteProps => nested::properties(text, arena),
            Key::StructuredNotes => nested::structured_notes(text, arena),
            Key::ToE => Field::Value(nested::ending(text, &self.ending_clock, arena).unwrap_or(Value::Error)),
            _ => Field::Value(nested::unwrapped(text, arena)),
        }
    }

    #[inline(never)]
    fn any_field<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        self.with_field(Key::find(name.key()), name, arena, |field| Some(*field))
    }
}

impl<'t> Body<'t> {
    #[inline(always)]
    fn needs_building(&self, key: Key) -> bool {
        matches!(key, Key::ExecuteProps | Key::StructuredNotes | Key::ToE) || self.is_wrapped(key)
    }

    /// A field that is an attribute or a cell of the table.
    #[inline(always)]
    fn other(&self, name: &Name) -> Option<Field<'t>> {
        match self.attributes.is_empty() {
            true => self.table.get(name.key()),
            false => self.attribute(name),
        }
    }

    #[inline(never)]
    fn attribute(&self, name: &Name) -> Option<Field<'t>> {
        let (_, text) = self.attributes.iter().rfind(|(written, _)| name.matches(written))?;
        Some(Field::Text(text, Syntax::Old))
    }
}

impl Attributes for Event<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        // Nearly every query asks for it, and a comparison is quicker than the table.
        const CODE: u64 = name_key(b"EventTypeNumber");
        match name.key() {
            CODE => Some(Field::Value(Value::Int(self.frame.header.code as i64))),
            _ => self.any_field(name, arena),
        }
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        let body = self.body(Progress::Everything);
        let room = 24 + 4 * body.table.row_count() + body.attributes.len();
        let mut all = bumpalo::collections::Vec::with_capacity_in(room, arena.bump());
        macro_rules! push_header {
            ($($key:ident)*) => {$(
                if let Some(value) = self.header_value(Key::$key, arena) {
                    all.push((Key::$key.name(), Field::Value(value)));
                }
            )*};
        }
        push_header!(MyType EventTypeNumber Cluster Proc Subproc EventTime timestamp);
        body.each_key(|key| match body.get(key) {
            Some(&Value::Str(text)) if body.needs_building(key) => {
                all.push((key.name(), self.build(key, text, arena)));
            }
            Some(&value) => all.push((key.name(), Field::Value(value))),
            None => {}
        });
        let is_fixed = |name_key| {
            Key::find(name_key)
                .is_some_and(|key| key.is_in_header() || body.get(key).is_some() || self.is_exit_status(key))
        };
        let may_clash = body.table.may_clash();
        body.table.each_cell(
            arena,
            #[inline(always)]
            |key, name, value| match (is_fixed(key), may_clash) {
                (true, _) => {}
                (false, true) => all.extend(body.table.get(key).map(|winner| (name, winner))),
                (false, false) => all.push((name, Field::Value(value))),
            },
        );
        for &(name, text) in body.attributes.iter().filter(|(name, _)| !is_fixed(name_key(name))) {
            all.push((name, Field::Text(text, Syntax::Old)));
        }
        match may_clash || !body.attributes.is_empty() {
            true => without_duplicates(all.into_bump_slice_mut(), arena),
            false => all.into_bump_slice(),
        }
    }
}
