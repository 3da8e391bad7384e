//! Joins the lines that a terminal broke at its width, wherever in a name or a value that fell.

use classad::Syntax;

use crate::ads::line::{Line, characters, without_return};

/// How often one value is parsed in search of its end. It bounds the work on a string that never closes.
const MAX_ATTEMPTS: usize = 200;

/// The text with its broken lines joined, or `None` if it is not the work of a terminal.
///
/// A terminal breaks only lines that are full, so its width is that of the longest line. Each joined line is
/// padded with spaces to its former length, which keeps every offset true.
pub fn unwrap(text: &[u8]) -> Option<Vec<u8>> {
    let screen = Screen::of(text);
    let (mut unwrapped, mut first, mut has_break) = (Vec::with_capacity(text.len()), 0, false);
    while first < screen.rows.len() {
        let (line, end) = screen.line_from(first, false).or_else(|| screen.line_from(first, true))?;
        // Indented continuations are how people lay out a long expression.
        has_break |= screen.rows[first + 1..end].iter().any(|row| !row.is_indented());
        let padded = unwrapped.len() + screen.rows[first..end].iter().map(|row| row.raw_len).sum::<usize>();
        unwrapped.extend_from_slice(&line);
        if unwrapped.len() < padded {
            unwrapped.resize(padded - 1, b' ');
            unwrapped.push(b'\n');
        }
        first = end;
    }
    has_break.then_some(unwrapped)
}

struct Screen<'a> {
    rows: Vec<Row<'a>>,
    width: usize,
}

struct Row<'a> {
    /// Without the line end, and without the indentation that all rows have.
    text: &'a [u8],
    raw_len: usize,
    characters: usize,
}

impl Row<'_> {
    fn is_indented(&self) -> bool {
        self.text.starts_with(b"  ") || self.text.starts_with(b"\t")
    }
}

impl<'a> Screen<'a> {
    fn of(text: &'a [u8]) -> Screen<'a> {
        let lines = || text.split_inclusive(|&byte| byte == b'\n');
        let indents = lines().filter(|line| !line.trim_ascii().is_empty());
        let indent = indents.map(|line| line.len() - line.trim_ascii_start().len()).min().unwrap_or(0);
        let row = |raw: &'a [u8]| {
            let line = raw.strip_suffix(b"\n").unwrap_or(raw);
            let text = without_return(line).get(indent..).unwrap_or_default();
            Row { text, raw_len: raw.len(), characters: characters(text) }
        };
        let mut rows: Vec<_> = lines().map(row).collect();
        let width = rows.iter().map(|row| row.characters).max().unwrap_or(0);
        // A terminal counts characters, but `fold` counts bytes, and then no row has more of them.
        if rows.iter().all(|row| row.text.len() <= width) {
            rows.iter_mut().for_each(|row| row.characters = row.text.len());
        }
        Screen { rows, width }
    }

    /// What to put between this row and the next if the terminal broke a line there. `None` if it cannot have.
    fn joint(&self, row: usize) -> Option<&'static [u8]> {
        self.rows.get(row + 1).filter(|next| !next.text.is_empty())?;
        match self.width - self.rows[row].characters {
            0 => Some(b""),
            // Copying drops the space in which a row ends.
            1 => Some(b" "),
            _ => None,
        }
    }

    /// The whole line that starts at row `first`, and the row after it. `None` if it is damaged.
    /// A string may end in `\"`, as a Windows path does, but that is more often a quote inside it.
    fn line_from(&self, first: usize, may_end_escaped: bool) -> Option<(Vec<u8>, usize)> {
        let (mut line, mut last, mut attempts) = (self.rows[first].text.to_vec(), first, 0..MAX_ATTEMPTS);
        while let Some(joint) = self.joint(last) {
            // A title has addresses with `key=value` in them, and no syntax to show where it ends.
            let needs_spaces = self.is_comment(first);
            // A line may just fill its row, and the rest of a string may look like an attribute.
            if self.starts_attribute(last + 1, needs_spaces) || self.is_comment(last + 1) {
                attempts.next()?;
                if (may_end_escaped || !line.trim_ascii_end().ends_with(b"\\\"")) && is_whole(&line) {
                    return Some((line, last + 1));
                }
            }
            last += 1;
            line.extend_from_slice(joint);
            line.extend_from_slice(self.rows[last].text);
        }
        let is_sound =
            if last > first { is_whole(&line) } else { !matches!(Line::of(&line), Line::Other(_)) };
        is_sound.then_some((line, last + 1))
    }

    /// Whether `Name =` starts at this row. The name may go on in the next rows.
    fn starts_attribute(&self, first: usize, needs_spaces: bool) -> bool {
        const LONGEST_NAME: usize = 256;
        let (mut start, mut last) = (self.rows[first].text.to_vec(), first);
        // Two bytes after the sign tell it from `==` and `=?=`.
        while !start[..start.len().saturating_sub(2)].contains(&b'=')
            && start.len() < LONGEST_NAME
            && let Some(joint) = self.joint(last)
        {
            last += 1;
            start.extend([joint, self.rows[last].text].concat());
        }
        let Line::Attribute { name, .. } = Line::of(&start) else { return false };
        if needs_spaces
            && !start.trim_ascii_start().get(name.len()..).is_some_and(|rest| rest.starts_with(b" ="))
        {
            return false;
        }
        // The end of a number or a word would pass for the start of a broken name, but for its case.
        name[0].is_ascii_uppercase()
            || (!name[0].is_ascii_digit() && name.len() < self.rows[first].text.len())
    }

    fn is_comment(&self, row: usize) -> bool {
        matches!(Line::of(self.rows[row].text), Line::Comment)
    }
}

fn is_whole(line: &[u8]) -> bool {
    match Line::of(line) {
        Line::Attribute { value, .. } => classad::parse(value, Syntax::Old).is_ok(),
        Line::Blank | Line::Comment => true,
        Line::Other(_) => false,
    }
}
