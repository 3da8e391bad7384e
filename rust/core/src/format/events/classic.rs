//! The classic, line-by-line event log.

use std::ops::Range;
use std::sync::LazyLock;

use classad::Name;

use super::date::Date;
use super::event::Event;
use super::frame::{Framer, Header, Piece, is_closing};
use super::years::Years;
use crate::format::{Chunk, Edge, Format, Hints, Kind, Visitor};
use crate::vector::dispatch;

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
        let mut reader = Reader { event: Event::new(*chunk, &self.years), visitor, wanted: [None; 1024] };
        each_piece(
            chunk,
            #[inline(always)]
            |piece| match piece {
                Piece::Event(frame)
                    if reader.wanted[usize::from(frame.header.code) % 1024] == Some(false) => {}
                Piece::Event(frame) => {
                    // Stored from here, because copying a frame that was just written stalls the processor.
                    reader.event.move_to(frame);
                    reader.visit(frame.header.code, frame.header.start..frame.end);
                }
                Piece::Damaged(at, why) => reader.visitor.damaged(at, why),
                Piece::Unfinished(at) => reader.visitor.unfinished(at),
            },
        );
    }
}

fn each_piece(chunk: &Chunk<'_>, found: impl FnMut(Piece)) {
    dispatch(Framer { text: chunk.text, starts_file: chunk.offset == 0, ends_file: chunk.last, found });
}

struct Reader<'t, 'v> {
    event: Event<'t>,
    visitor: &'v mut dyn Visitor,
    /// By code: whether the query can match such an event, once it has been asked.
    wanted: [Option<bool>; 1024],
}

impl Reader<'_, '_> {
    #[inline(never)]
    fn visit(&mut self, code: u16, span: Range<usize>) {
        static KNOWN: LazyLock<[Name; 2]> = LazyLock::new(|| ["EventTypeNumber", "MyType"].map(Name::new));
        let wanted = &mut self.wanted[usize::from(code)];
        if *wanted.get_or_insert_with(|| self.visitor.could_match(&*KNOWN, &self.event)) {
            self.visitor.record(span, &self.event);
        }
    }
}
