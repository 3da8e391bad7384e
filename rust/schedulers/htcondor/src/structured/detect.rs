//! Recognises the notation and the layout from the first ad of a file.

use format::Hints;
use memchr::memmem;

use super::json::Json;
use super::new_syntax::NewSyntax;
use super::stream::{AdStream, has_any, is_whole_ad};
use super::xml::Xml;
use super::{Fault, Member, Notation};

const NOTATIONS: [&dyn Notation; 3] = [&Json, &Xml, &NewSyntax];

/// More lines than this above the first ad are not a prompt or a title.
const TITLE_LINES: usize = 10;

/// How many lines that only look like the start of an ad are tried.
const ATTEMPTS: usize = 200;

impl AdStream {
    pub fn detect(head: &[u8], hints: &Hints) -> Option<AdStream> {
        let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', head).map(|newline| newline + 1));
        let candidates = starts.enumerate().filter(|&(_, line)| {
            let first = head[line..].iter().find(|byte| !matches!(byte, b' ' | b'\t'));
            matches!(first, Some(b'{' | b'[' | b'<' | 0xef))
        });
        let (mut members, mut doubtful, mut examined, mut may_be_nested) = (Vec::new(), None, 0, false);
        for (number, line) in candidates.take(ATTEMPTS) {
            if line < examined {
                continue;
            }
            let is_at_top = number <= TITLE_LINES && is_title(&head[..line]);
            let title = if is_at_top { line } else { 0 };
            for notation in NOTATIONS {
                let start = notation.skip_separators(head, line);
                // A query that found nothing prints only brackets.
                if start == head.len() && is_at_top && !hints.unnamed {
                    return Some(AdStream::plain(notation, title));
                }
                members.clear();
                let end = match head[start..]
                    .starts_with(notation.opener())
                    .then(|| notation.split(&head[start..], &mut members))
                {
                    Some(Ok(length)) => start + length,
                    Some(Err(Fault::Cut | Fault::TooDeep(_))) if is_at_top => head.len(),
                    _ => continue,
                };
                let stream = || AdStream::like(notation, head, start..end, &members, title);
                if is_whole_ad(&members) {
                    let after_nested = || AdStream { title: line, starts_inside_ad: true, ..stream() };
                    return Some(if may_be_nested { after_nested() } else { stream() });
                }
                // A long-form ad whose expression was wrapped can have a line that starts with `[`.
                let is_cut_by_tail = start == line && notation.opener() != NewSyntax.opener();
                if hints.unnamed || !(is_at_top || is_cut_by_tail) || is_accounting(&members, hints) {
                    continue;
                }
                if members.is_empty() {
                    doubtful = doubtful.or_else(|| is_at_top.then(stream));
                    continue;
                }
                // If the file starts inside an ad, this one may be nested in it.
                let rest = &head[notation.skip_separators(head, end)..];
                let is_followed_by_ads = rest.is_empty() || rest.starts_with(notation.opener());
                if is_followed_by_ads && head[line] != b' ' && !may_be_nested {
                    return Some(stream());
                }
                if !may_be_nested {
                    doubtful = Some(stream());
                }
                (examined, may_be_nested) = (end, true);
            }
        }
        doubtful
    }

    fn plain(notation: &'static dyn Notation, title: usize) -> AdStream {
        AdStream {
            notation,
            edge: None,
            title,
            starts_inside_ad: false,
            first_name: None,
            holds_events: false,
        }
    }

    /// For a file whose ads are laid out like `head[first]`.
    fn like(
        notation: &'static dyn Notation,
        head: &[u8],
        first: std::ops::Range<usize>,
        members: &[Member<'_>],
        title: usize,
    ) -> AdStream {
        let line = memchr::memrchr(b'\n', &head[..first.start]).map_or(0, |newline| newline + 1);
        let indent = &head[line..first.start];
        let indent = indent.strip_prefix("\u{feff}".as_bytes()).unwrap_or(indent);
        let edge = memmem::Finder::new(&[b"\n", indent, notation.opener()].concat()).into_owned();
        // When pasting has lost the indentation, nested ads start where whole ones do.
        let second_line = head[first.clone()]
            .split(|&byte| byte == b'\n')
            .skip(1)
            .find(|line| !line.trim_ascii().is_empty());
        let is_indented =
            second_line.is_none_or(|line| line.len() - line.trim_ascii_start().len() > indent.len());
        let has_edges =
            indent.trim_ascii().is_empty() && is_indented && edge.find(&head[first.end..]).is_some();
        AdStream {
            edge: has_edges.then_some(edge),
            first_name: members.first().filter(|_| !is_whole_ad(members)).map(|&(name, _)| name.into()),
            holds_events: has_any(members, &["EventTypeNumber", "EventTime"]),
            ..AdStream::plain(notation, title)
        }
    }
}

/// Whether these lines are words for people, and not what is left of an ad.
fn is_title(text: &[u8]) -> bool {
    let is_remnant = |line: &[u8]| {
        let name = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        matches!(
            line,
            [b'"' | b'{' | b'}' | b']', ..]
                | [b'<', b'/' | b'a' | b'c', ..]
                | [.., b';' | b',' | b']' | b'}']
        ) || (name > 0 && line[name..].starts_with(b" = "))
            || line.ends_with(b"</a>")
            || line.contains(&0)
    };
    !text.split(|&byte| byte == b'\n').any(|line| is_remnant(line.trim_ascii()))
}

/// Open Cluster Scheduler writes JSON lines too.
fn is_accounting(members: &[Member<'_>], hints: &Hints) -> bool {
    hints.kind.is_none() && has_any(members, &["job_number", "ar_number"])
}
