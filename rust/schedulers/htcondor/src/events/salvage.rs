//! Tells events from damage in text that is not one ordinary event.

use std::ops::Range;

use format::comment::is_comment;

use super::frame::{Frame, Framer, Parsed, is_closing};
use super::header::{Header, is_code};
use super::text::{lines, split_line, trim, trim_start};

impl<F: FnMut(Parsed)> Framer<'_, F> {
    /// Sorts out the text between two closing lines. `end` is past the second, if there is one.
    #[inline(never)]
    pub(super) fn salvage(&mut self, stretch: Range<usize>, end: Option<usize>) {
        let text = self.text;
        let mut open: Option<Header> = None;
        for header in Header::find_all(text, stretch.clone()) {
            match open {
                None => self.before_header(stretch.start, header),
                Some(_) if !header.has_sign(text) || is_quoted(text, header) => continue,
                Some(earlier) => self.unclosed(earlier, header.start, false),
            }
            open = Some(header);
        }
        let content = trim(&text[stretch.clone()]);
        let at = stretch.end - trim_start(&text[stretch.clone()]).len();
        match (open, end) {
            (Some(header), Some(end)) => self.closed(Frame { header, body_end: stretch.end, end }),
            (Some(header), None) => self.unclosed(header, stretch.end, self.ends_file),
            (None, _) if content.is_empty() => {}
            (None, Some(_)) => {
                (self.found)(Parsed::Damaged(at, "the event's first line is missing or damaged"))
            }
            (None, None) if self.ends_file && content[0].is_ascii_digit() && !content.contains(&b'\n') => {
                (self.found)(Parsed::Unfinished(at));
            }
            (None, None) if is_only_comments(content) => {}
            (None, None) => (self.found)(Parsed::Damaged(at, STRAY_TEXT)),
        }
    }

    fn before_header(&mut self, start: usize, header: Header) {
        let stray = trim_start(&self.text[start..header.start]);
        let is_title = || header.starts_line(self.text) && !is_code(stray) && !stray.contains(&0);
        if !(is_only_comments(stray) || (self.starts_file && start == 0 && is_title())) {
            (self.found)(Parsed::Damaged(header.start - stray.len(), STRAY_TEXT));
        }
    }

    fn closed(&mut self, frame: Frame) {
        (self.found)(match memchr::memchr(0, &self.text[frame.header.start..frame.body_end]) {
            Some(_) => Parsed::Damaged(frame.header.start, "the event holds NUL bytes"),
            None => Parsed::Event(frame),
        });
    }

    /// An event that runs into the next header or the end of the text. It is whole if `cat` joined it to
    /// another file without a final newline, or if a word processor made its dots an ellipsis.
    fn unclosed(&mut self, header: Header, end: usize, may_grow: bool) {
        let event = &self.text[header.start..end];
        let event = trim(event.strip_suffix("\u{feff}".as_bytes()).unwrap_or(event));
        let last_line = memchr::memrchr(b'\n', event).map_or(0, |newline| newline + 1);
        if is_closing(&event[last_line..]) || trim(&event[last_line..]) == "…".as_bytes() {
            self.closed(Frame { header, body_end: header.start + last_line, end });
        } else if may_grow && !event.contains(&0) {
            (self.found)(Parsed::Unfinished(header.start));
        } else {
            (self.found)(Parsed::Damaged(header.start, "the event has no closing `...`"));
        }
    }
}

const STRAY_TEXT: &str = "the text is not part of an event";

/// Whether it has nothing but the prompts and titles that come with pasting.
fn is_only_comments(text: &[u8]) -> bool {
    !text.contains(&0) && lines(text).all(is_comment)
}

/// Whether the header is only text in a string, as in `Note = "see 005 (041.000.000) 03/05 09:05:00"`.
fn is_quoted(text: &[u8], header: Header) -> bool {
    // Bounded, so that a long line full of headers takes linear time.
    let rest = &text[header.date..text.len().min(header.date + 4096)];
    !header.starts_line(text) && split_line(rest).0.trim_ascii_end().ends_with(b"\"")
}
