//! The classic, line-by-line event log.

use std::sync::{Arc, LazyLock};

use classad::{Name, Value};
use format::{Chunk, Edge, Format, Hints, Kind, Visitor};
use record::{MAX_ROWS, Selection};

use super::batch::{Events, Frames};
use super::date::Date;
use super::frame::{Frame, Framer, Parsed, is_closing};
use super::header::Header;
use super::keys::type_name;
use super::terminal;
use super::years::Years;

pub struct ClassicLog {
    years: Arc<Years>,
    /// The width of the terminal that broke its lines, if one did.
    wrapped_width: Option<usize>,
}

impl ClassicLog {
    /// `first` is the first header in `head`.
    pub fn new(head: &[u8], first: Option<Header>, hints: &Hints) -> ClassicLog {
        let date = first.and_then(|header| Date::parse(&head[header.date..]));
        ClassicLog {
            years: Years::new(hints, date.map(|(date, _)| date)).into(),
            wrapped_width: terminal::wrapped_width(head),
        }
    }
}

impl Format for ClassicLog {
    fn kind(&self) -> Kind {
        super::EVENTS
    }

    fn is_header(&self, record: &[u8]) -> bool {
        // Most logs begin with a submit event, which spares a search.
        !record.starts_with(b"000 (") && super::is_global_header(record)
    }

    fn edge(&self, line: &[u8]) -> Option<Edge> {
        is_closing(line).then_some(Edge::After)
    }

    fn rereads(&self) -> bool {
        self.years.expects_yearless_dates()
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        let unwrapped = self.wrapped_width.map(|width| terminal::unwrap(chunk.text, width));
        let chunk = &Chunk { text: unwrapped.as_deref().unwrap_or(chunk.text), ..*chunk };
        let frames = Vec::with_capacity(MAX_ROWS.min(chunk.text.len() / 128));
        let table = Frames { years: self.years.clone(), frames };
        let mut reader = Reader { chunk: *chunk, visitor, wanted: [None; 1024], table };
        each_parsed(
            chunk,
            #[inline(always)]
            |parsed| match parsed {
                Parsed::Event(frame) => reader.gather(frame),
                Parsed::Damaged(at, why) => {
                    reader.deliver();
                    reader.visitor.damaged(at, why);
                }
                Parsed::Unfinished(at) => {
                    reader.deliver();
                    reader.visitor.unfinished(at);
                }
            },
        );
        reader.deliver();
    }
}

#[inline(always)]
fn each_parsed(chunk: &Chunk<'_>, found: impl FnMut(Parsed)) {
    Framer { text: chunk.text, starts_file: chunk.offset == 0, ends_file: chunk.last, found }.run();
}

struct Reader<'t, 'v> {
    chunk: Chunk<'t>,
    visitor: &'v mut dyn Visitor,
    /// By code: whether the query can match such an event, once it has been asked.
    wanted: [Option<bool>; 1024],
    /// The wanted events that have not been delivered.
    table: Frames,
}

impl Reader<'_, '_> {
    #[inline(always)]
    fn gather(&mut self, frame: Frame) {
        if self.wanted[frame.header.code % 1024].unwrap_or_else(|| self.ask(frame.header.code)) {
            self.table.frames.push(frame);
            if self.table.frames.len() == MAX_ROWS {
                self.deliver();
            }
        }
    }

    #[cold]
    fn ask(&mut self, code: usize) -> bool {
        static NAMES: LazyLock<[Name; 2]> = LazyLock::new(|| ["EventTypeNumber", "MyType"].map(Name::new));
        let (number, name) = (Value::Int(code as i64), Value::Str(type_name(code).as_bytes()));
        let known = [(&NAMES[0], Some(number)), (&NAMES[1], Some(name))];
        let predicate = self.visitor.predicate();
        *self.wanted[code]
            .insert(predicate.is_none_or(|wanted| wanted.may_match(&known, self.visitor.arena())))
    }

    #[inline(never)]
    fn deliver(&mut self) {
        let rows = Selection::all(self.table.frames.len());
        self.visitor.batch(&Events { chunk: self.chunk, table: &self.table }, rows);
        self.table.frames.clear();
    }
}
