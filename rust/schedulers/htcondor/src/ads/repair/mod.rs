//! The careful path, for a record that is not tidy: pasted, wrapped, torn, or several ads run together.

mod terminal;

use std::borrow::Cow;
use std::ops::Range;

use classad::{Arena, Attribute, Attributes, Field, Name, Syntax, name_key};
use format::Visitor;
use hashbrown::HashMap;

use super::ad::{IDENTITY, banner_field, distinct};
use super::line::Line;
use super::line_table::is_whole;

/// How many lines that look like attributes one value may take in, as a nested ad on several lines does.
const MAX_NESTED_LINES: usize = 200;

/// Fewer names than this may be in alphabetical order though their ad is not sorted.
const SORTED_BY_CHANCE: usize = 10;

struct Entry<'a> {
    at: usize,
    name: &'a [u8],
    /// The text, or why the line is damaged.
    value: Result<Cow<'a, [u8]>, &'static str>,
    after_blank: bool,
    /// An ad starts here for certain.
    restarts: bool,
}

/// Passes on the ads in `body` of `text`. The banner, if any, follows and ends at `end`.
pub fn read(text: &[u8], body: Range<usize>, end: usize, banner: Option<&[u8]>, visitor: &mut dyn Visitor) {
    let (unwrapped, respaced);
    let mut entries = entries_of(&text[..body.end], body.start, visitor.arena());
    // A terminal's break leaves a damaged line, a value that goes on, or a string that ends at an inner quote.
    let is_plain =
        |entry: &Entry<'_>| matches!(entry.value, Ok(Cow::Borrowed(text)) if !text.ends_with(b"\\\""));
    if !entries.iter().all(is_plain)
        && let Some(joined) = terminal::unwrap(&text[body.clone()])
    {
        unwrapped = joined;
        entries = entries_of(&unwrapped, 0, visitor.arena());
        entries.iter_mut().for_each(|entry| entry.at += body.start);
    }
    // A web page turns spaces into no-break spaces. In an ad that reads well as it is, they are data.
    if entries.iter().any(|entry| entry.value.is_err())
        && let Ok(pasted) = str::from_utf8(&text[body.clone()])
        && pasted.contains('\u{a0}')
    {
        respaced = pasted.replace('\u{a0}', " ");
        entries = entries_of(respaced.as_bytes(), 0, visitor.arena());
        entries.iter_mut().for_each(|entry| entry.at += body.start);
    }
    let several = holds_several(&entries);
    let mut rest = &entries[..];
    while let Some(first) = rest.first() {
        let ad;
        (ad, rest) = rest.split_at(if several { first_ad_len(rest) } else { rest.len() });
        let next = rest.first();
        if let Some((at, why)) = ad.iter().find_map(|entry| Some((entry.at, *entry.value.as_ref().err()?))) {
            visitor.damaged(at, why);
        } else if banner.is_some() && next.is_some_and(|next| !next.after_blank) {
            visitor.damaged(first.at, "the ad breaks off before its banner");
        } else if several && has_two_jobs(ad) {
            visitor.damaged(first.at, "two ads run together with no banner or blank line between them");
        } else {
            let banner = banner.filter(|_| next.is_none());
            visitor.record(first.at..next.map_or(end, |next| next.at), &RepairedAd { entries: ad, banner });
        }
    }
}

fn entries_of<'a>(text: &'a [u8], mut at: usize, arena: &Arena) -> Vec<Entry<'a>> {
    let line_from =
        |at: usize| &text[at..memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |len| at + len + 1)];
    let (mut entries, mut after_blank, mut restarts) = (Vec::<Entry<'a>>::new(), false, false);
    // Each line is looked at as the next one before it is the current one.
    let mut latest = (usize::MAX, &text[..0], Line::Blank);
    let mut line_at = |at: usize| {
        if latest.0 != at {
            let raw = line_from(at);
            latest = (at, raw, Line::of(raw));
        }
        (latest.1, latest.2)
    };
    while at < text.len() {
        let (raw, line) = line_at(at);
        let mut next = at + raw.len();
        let (name, value) = match line {
            _ if raw.contains(&0) => (&b""[..], Err("the ad holds NUL bytes")),
            Line::Blank | Line::Comment => {
                (at, after_blank) = (next, true);
                continue;
            }
            Line::Other(_) => (&b""[..], Err("a line is not `Name = value`")),
            Line::Attribute { name, value } => {
                let mut value = Cow::Borrowed(value);
                // Lines that are not attributes continue the value.
                while let (raw, Line::Other(more)) = line_at(next)
                    && !more.contains(&0)
                {
                    value.to_mut().extend([b" ", more].into_iter().flatten());
                    next += raw.len();
                }
                let parses = |value: &[u8]| classad::parse(value, Syntax::Old).is_ok();
                let mut whole = if next == at + raw.len() { is_whole(&value, arena) } else { parses(&value) };
                if !whole && value.contains(&b'[') {
                    let (mut nested, mut end) = (value.to_vec(), next);
                    for _ in 0..MAX_NESTED_LINES {
                        let more = line_from(end);
                        nested.extend([b" ", more.trim_ascii()].into_iter().flatten());
                        end += more.len();
                        if more.contains(&b']') && parses(&nested) {
                            (value, next, whole) = (Cow::Owned(nested), end, true);
                            break;
                        }
                    }
                }
                (name, if whole { Ok(value) } else { Err("a value is not a whole expression") })
            }
        };
        let starts_over = matches!(
            (line_at(next).1, entries.get(1)),
            (Line::Attribute { name, .. }, Some(second)) if name == second.name
        );
        let glued = glued_start(raw, entries.first(), value.is_err() || starts_over, arena)
            .filter(|&start| start > 0);
        let value = if glued.is_some() { value.and(Err("the ad breaks off in mid-line")) } else { value };
        entries.push(Entry { at, name, value, after_blank, restarts });
        (at, after_blank, restarts) = (glued.map_or(next, |start| at + start), false, glued.is_some());
    }
    entries
}

/// Where the next ad starts within a line, if a writer died there and another carried on.
fn glued_start(line: &[u8], first: Option<&Entry<'_>>, is_suspect: bool, arena: &Arena) -> Option<usize> {
    let Some(first) = first.filter(|first| !first.name.is_empty()) else {
        let after_nuls = memchr::memrchr(0, line)? + 1;
        return line.starts_with(b"\0").then_some(after_nuls);
    };
    let start = memchr::memrchr_iter(b'=', line).find_map(|sign| {
        let before = line[..sign].strip_suffix(b" ")?.strip_suffix(first.name)?;
        (line.get(sign + 1) == Some(&b' ')).then_some(before.len())
    })?;
    let parses =
        matches!(Line::of(line), Line::Attribute { value, .. } if arena.parse(value, Syntax::Old).is_ok());
    (is_suspect || !parses).then_some(start)
}

/// Without such evidence, a repeated name is only a later definition.
fn holds_several(entries: &[Entry<'_>]) -> bool {
    let starts_again =
        |pair: &[Entry<'_>]| pair[0].name == entries[0].name && pair[1].name == entries[1].name;
    entries.iter().any(|entry| entry.restarts)
        || has_two_jobs(entries)
        || entries.windows(2).skip(1).any(starts_again)
}

fn has_two_jobs(entries: &[Entry<'_>]) -> bool {
    let [clusters, procs] = IDENTITY.map(|identity| {
        let places =
            (0..entries.len()).filter(|&at| entries[at].name == identity && entries[at].value.is_ok());
        places.collect::<Vec<_>>()
    });
    // A cluster's shared attributes come first with a `ProcId` of -1, and the job's own override them.
    let is_shared = |&at: &usize| entries[at].text().starts_with(b"-");
    let is_other_job =
        |pair: &[usize]| entries[pair[0]].text() != entries[pair[1]].text() && !is_shared(&pair[0]);
    // An ad that was torn off before its `ProcId` is often followed by another of its cluster.
    let following = |at: usize| entries.get(at + 1).map(|entry| entry.name);
    let goes_on_alike = |pair: &[usize]| following(pair[0]) == following(pair[1]);
    clusters.windows(2).chain(procs.windows(2)).any(is_other_job)
        || (clusters.windows(2).any(goes_on_alike) && !procs.iter().any(is_shared))
}

/// The next ad has begun by the first repeated name. It began at a blank line, at the name that this ad
/// began with, or where the alphabetical order starts over.
fn first_ad_len(entries: &[Entry<'_>]) -> usize {
    // History files are sorted with regard to case, and dumps without.
    let descends = |before: &Entry<'_>, entry: &Entry<'_>| {
        entry.name < before.name && entry.name.to_ascii_lowercase() < before.name.to_ascii_lowercase()
    };
    let (mut seen, mut blank, mut descents) = (HashMap::new(), None, Vec::new());
    for (number, entry) in entries.iter().enumerate() {
        if number > 0 && entry.restarts {
            return number;
        }
        if number > 0 && entry.after_blank {
            blank = Some(number);
        }
        if entry.name.is_empty() {
            continue;
        }
        if number > 0 && descends(&entries[number - 1], entry) {
            descents.push(number);
        }
        let new_order = match descents[..] {
            [descent] => Some(descent),
            // A torn name with the next ad's first joined to it may be out of order too.
            [torn, descent] if descent == torn + 1 => Some(descent),
            _ => None,
        };
        match (seen.insert(name_key(entry.name), number), blank, new_order) {
            (Some(earlier), Some(blank), _) if earlier < blank => return blank,
            (Some(0), _, None | Some(..SORTED_BY_CHANCE)) => return number,
            (Some(_), _, Some(descent)) => return descent,
            _ => {}
        }
    }
    entries.len()
}

struct RepairedAd<'a> {
    entries: &'a [Entry<'a>],
    banner: Option<&'a [u8]>,
}

impl Entry<'_> {
    fn text(&self) -> &[u8] {
        self.value.as_deref().unwrap_or_default().trim_ascii_start()
    }
}

impl Attributes for RepairedAd<'_> {
    fn get<'a>(&'a self, name: &Name, _: &'a Arena) -> Option<Field<'a>> {
        let entry = self.entries.iter().rfind(|entry| name.matches(entry.name));
        entry.map(|entry| Field::Text(entry.text(), Syntax::Old)).or_else(|| banner_field(self.banner, name))
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        distinct(self.entries.iter().map(|entry| (entry.name, entry.text())), arena)
    }
}
