//! The classic, line-by-line event log.

use std::sync::LazyLock;

use classad::Name;

use super::block::Events;
use super::date::Date;
use super::event::Event;
use super::frame::{Frame, Framer, Piece, is_closing};
use super::header::Header;
use super::years::Years;
use crate::engine::MAX_RECORD_BYTES;
use crate::format::{Chunk, Edge, Format, Hints, Kind, Visitor};

pub struct ClassicLog {
    years: Years,
}

impl ClassicLog {
    /// `first` is the first header in `head`.
    pub fn new(head: &[u8], first: Option<Header>, hints: &Hints) -> ClassicLog {
        let date = first.and_then(|header| Date::parse(&head[header.date..]));
        ClassicLog { years: Years::new(hints, date.map(|(date, _)| date)) }
    }
}

impl Format for ClassicLog {
    fn kind(&self) -> Kind {
        Kind::Events
    }

    fn edge(&self, line: &[u8]) -> Option<Edge> {
        is_closing(line).then_some(Edge::After)
    }

    fn rereads(&self) -> bool {
        self.years.expects_yearless_dates()
    }

    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        let (event, frames) = (Event::new(*chunk, &self.years), Vec::with_capacity(chunk.text.len() / 128));
        let mut reader =
            Reader { chunk: *chunk, years: &self.years, event, visitor, wanted: [None; 1024], frames };
        each_piece(
            chunk,
            #[inline(always)]
            |piece| match piece {
                Piece::Event(frame) => reader.gather(frame),
                Piece::Damaged(at, why) => {
                    reader.deliver();
                    reader.visitor.damaged(at, why);
                }
                Piece::Unfinished(at) => {
                    reader.deliver();
                    reader.visitor.unfinished(at);
                }
            },
        );
        reader.deliver();
    }
}

#[inline(always)]
fn each_piece(chunk: &Chunk<'_>, found: impl FnMut(Piece)) {
    Framer { text: chunk.text, starts_file: chunk.offset == 0, ends_file: chunk.last, found }.run();
}

struct Reader<'t, 'v> {
    chunk: Chunk<'t>,
    years: &'t Years,
    event: Event<'t>,
    visitor: &'v mut dyn Visitor,
    /// By code: whether the query can match such an event, once it has been asked.
    wanted: [Option<bool>; 1024],
    /// The wanted events that have not been delivered.
    frames: Vec<Frame>,
}

impl Reader<'_, '_> {
    #[inline(always)]
    fn gather(&mut self, frame: Frame) {
        if self.wanted[frame.header.code % 1024].unwrap_or_else(|| self.ask(frame)) {
            self.frames.push(frame);
        }
    }

    #[cold]
    fn ask(&mut self, frame: Frame) -> bool {
        static KNOWN: LazyLock<[Name; 2]> = LazyLock::new(|| ["EventTypeNumber", "MyType"].map(Name::new));
        self.event.move_to(&frame);
        *self.wanted[frame.header.code].insert(self.visitor.could_match(&*KNOWN, &self.event))
    }

    #[inline(never)]
    fn deliver(&mut self) {
        let block = Events { chunk: self.chunk, years: self.years, frames: &self.frames };
        // Only a record that is passed on by itself has its size checked.
        if self.frames.is_empty() || self.chunk.text.len() > MAX_RECORD_BYTES || !self.visitor.block(&block) {
            for frame in &self.frames {
                self.event.move_to(frame);
                self.visitor.record(frame.header.start..frame.end, &self.event);
            }
        }
        self.frames.clear();
    }
}
