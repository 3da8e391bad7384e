//! What the formats know that helps to recognise a text again: which parts of it tell one log from another.

use std::ops::Range;

use memchr::memmem;

use super::{Edge, Format, Kind};

const GLOBAL_HEADER: &[u8] = b"Global JobLog: ctime=";

/// The spans of the records in `text`, found by edge lines alone. Headers are left out, because different
/// files have the same one, and one file may have it rewritten.
pub fn records<'a>(format: &'a dyn Format, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut at = 0;
    let spans = std::iter::from_fn(move || {
        let start = at;
        at = next_boundary(format, text, start);
        (at > start).then_some(start..at)
    });
    spans.filter(move |span| !is_header(format.kind(), &text[span.clone()]))
}

fn next_boundary(format: &dyn Format, text: &[u8], start: usize) -> usize {
    let mut line = start;
    while line < text.len() {
        let end = memchr::memchr(b'\n', &text[line..]).map_or(text.len(), |len| line + len);
        let next = text.len().min(end + 1);
        match format.edge(&text[line..end]) {
            Some(Edge::After) => return next,
            Some(Edge::Before) if line > start => return line,
            _ => line = next,
        }
    }
    text.len()
}

fn is_header(kind: Kind, text: &[u8]) -> bool {
    let is_frame = |line: &[u8]| {
        matches!(
            line.trim_ascii(),
            [] | [b'#', ..]
                | [b'<', b'?' | b'!', ..]
                | b"<classads>"
                | b"</classads>"
                | [b'[' | b']' | b'{' | b'}']
        )
    };
    text.split(|&byte| byte == b'\n').all(is_frame)
        || (kind == Kind::Events && memmem::find(text, GLOBAL_HEADER).is_some())
}

/// Whether two jobs might each have written this whole text: it is a few ads that name no job or daemon.
/// Events and accounting rows always have a job's id and a time.
pub fn is_anonymous(kind: Kind, text: &[u8]) -> bool {
    let ids = ["ClusterId", "GlobalJobId", "MyAddress", "LastHeardFrom"];
    kind == Kind::Ads
        && text.len() < 4096
        && !ids.iter().any(|id| memmem::find(text, id.as_bytes()).is_some())
}

/// Whether the record is from a file that only ever grows. A dump of ads has no banners, and is written anew.
pub fn is_of_a_log(kind: Kind, record: &[u8]) -> bool {
    let last_line = record.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    kind != Kind::Ads || last_line.trim_ascii_start().starts_with(b"***")
}

/// Whether a job's row is built from many records, so that a file which lacks its start may mislead.
pub fn spreads_jobs(kind: Kind) -> bool {
    kind == Kind::Events
}

/// Zeroes the bytes at the start of a text that its writer changes afterwards.
///
/// At rotation HTCondor rewrites the first event of a global event log in place, with a new date and new
/// totals. Only the part that identifies the file stays as it was.
pub fn blank_rewritten(head: &mut [u8]) -> Option<()> {
    const REACH: usize = 2048;
    let text = &head[..head.len().min(REACH)];
    let identity = memmem::find(text, GLOBAL_HEADER)?;
    let totals = identity + memmem::find(&text[identity..], b" size=")?;
    let closings = [&b"\n..."[..], b"}", b"</c>"].into_iter();
    let end = closings.filter_map(|closing| memmem::find(text, closing)).min().filter(|&end| end > totals)?;
    head[..identity].fill(0);
    head[totals..end].fill(0);
    Some(())
}
