//! Rewriting a PCRE2 pattern in the syntax of the `regex` and `fancy-regex` crates.
//!
//! PCRE2 itself is not used, because plain patterns must match in linear time. Its Rust crate also takes only
//! UTF-8 patterns, cannot limit or count the steps of a match, and would add a C library to the build.
//!
//! Every literal comes out escaped, so nothing that is special only to those crates gets through.

mod class;
mod cursor;
mod group;

use self::class::Item;
use self::cursor::Cursor;
use super::Options;

/// The most atoms that a pattern may have once its counted repeats are written out.
const MAX_SIZE: usize = 100_000;

const MAX_PROPERTIES: usize = 100;

/// How to write `$` and `\Z`.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    EndOfText,
    OrFinalNewline,
}

#[derive(Default)]
pub(super) struct Translation {
    pub(super) source: String,
    /// Whether it uses a feature that cannot be matched in linear time.
    pub(super) backtracks: bool,
    pub(super) has_ending: bool,
    /// Whether it matches characters rather than bytes.
    pub(super) utf: bool,
    pub(super) size: usize,
}

/// `None` if PCRE2 would reject the pattern, or it uses a feature that we lack.
pub(super) fn translate(mut pattern: &[u8], options: Options, ending: Ending) -> Option<Translation> {
    // Each Unicode property takes about a millisecond to look up.
    let properties = pattern.windows(2).filter(|pair| matches!(pair, [b'\\', b'p' | b'P']));
    if pattern.len() > 4 * MAX_SIZE || properties.count() > MAX_PROPERTIES {
        return None;
    }
    let mut out = Translation::default();
    let mut unicode_classes = false;
    loop {
        if let Some(rest) = pattern.strip_prefix(b"(*UTF)").or(pattern.strip_prefix(b"(*UTF8)")) {
            (pattern, out.utf) = (rest, true);
        } else if let Some(rest) = pattern.strip_prefix(b"(*UCP)") {
            (pattern, unicode_classes) = (rest, true);
        } else {
            break;
        }
    }
    let unicode_classes = unicode_classes && out.utf;
    let mut translator = Translator {
        text: Cursor { rest: pattern, utf: out.utf },
        options,
        ending,
        unicode_classes,
        groups: Vec::new(),
        captures: 0,
        has_call: false,
        last_atom: None,
        out,
    };
    translator.pattern()?;
    Some(translator.out)
}

struct Translator<'p> {
    text: Cursor<'p>,
    options: Options,
    ending: Ending,
    unicode_classes: bool,
    /// For each open group, the options and the size before it.
    groups: Vec<(Options, usize)>,
    captures: usize,
    has_call: bool,
    /// The size before the last item, if a quantifier may follow it.
    last_atom: Option<usize>,
    out: Translation,
}

impl Translator<'_> {
    fn pattern(&mut self) -> Option<()> {
        while let Some(&byte) = self.text.rest.first() {
            if let Some((quantifier, count)) = self.quantifier() {
                self.repeat(&quantifier, count)?;
            } else if self.text.eat(b"\\Q") {
                self.text.quoted()?.into_iter().for_each(|code| self.literal(code));
            } else if self.text.eat(b"(?#") {
                self.text.until(b')')?;
            } else if self.options.extended && (byte == b'#' || byte.is_ascii_whitespace()) {
                self.text.rest = &self.text.rest[1..];
                if byte == b'#' && self.text.until(b'\n').is_none() {
                    self.text.rest = b"";
                }
            } else if !self.text.eat(b"\\E") {
                self.item()?;
            }
            if self.out.size > MAX_SIZE {
                return None;
            }
        }
        self.groups.is_empty().then_some(())
    }

    fn item(&mut self) -> Option<()> {
        let code = self.text.char()?;
        match u8::try_from(code).unwrap_or(0) {
            b'\\' => self.escape()?,
            b'[' => self.class()?,
            b'(' => self.open_group()?,
            b')' => {
                let (options, size) = self.groups.pop()?;
                (self.options, self.last_atom) = (options, Some(size));
                self.out.source.push(')');
            }
            b'|' => self.marker("|"),
            b'^' => self.marker(if self.options.multiline { "(?m:^)" } else { r"\A" }),
            b'$' if self.options.multiline => self.marker("(?m:$)"),
            b'$' => self.end_anchor(),
            b'.' => self.atom(if self.options.dot_all { "(?s:.)" } else { "." }),
            _ => self.literal(code),
        }
        Some(())
    }

    /// Takes `*`, `+`, `?` or `{n,m}`, with the most copies that it writes out. Any other `{` is a literal.
    fn quantifier(&mut self) -> Option<(String, usize)> {
        let (&first, rest) = self.text.rest.split_first()?;
        if matches!(first, b'*' | b'+' | b'?') {
            self.text.rest = rest;
            return Some((char::from(first).into(), 1));
        }
        let rest = self.text.rest.strip_prefix(b"{")?;
        let len = rest
            .iter()
            .position(|byte| !matches!(byte, b'0'..=b'9' | b',' | b' '))
            .filter(|&len| rest[len] == b'}')?;
        let bounds = str::from_utf8(&rest[..len]).ok()?;
        let (low, high) = bounds.split_once(',').unwrap_or((bounds, bounds));
        let bound =
            |text: &str| if text.is_empty() { Some(None) } else { text.parse::<usize>().ok().map(Some) };
        let (low, high) = (bound(low.trim())?, bound(high.trim())?);
        let count = high.or(low)?;
        self.text.rest = &rest[len + 1..];
        let high = high.map_or(String::new(), |high| high.to_string());
        Some((format!("{{{},{high}}}", low.unwrap_or(0)), count))
    }

    fn repeat(&mut self, quantifier: &str, count: usize) -> Option<()> {
        let before = self.last_atom.take()?;
        self.out.size = (self.out.size - before).checked_mul(count.max(1))?.checked_add(before)?;
        self.out.source.push_str(quantifier);
        if self.text.eat(b"?") {
            self.out.source.push('?');
        } else if self.text.eat(b"+") {
            self.out.source.push('+');
            self.out.backtracks = true;
        }
        Some(())
    }

    fn escape(&mut self) -> Option<()> {
        let (&letter, rest) = self.text.rest.split_first()?;
        if let Some(number) = self.group_number() {
            self.out.backtracks = true;
            self.back_reference(&number);
            return Some(());
        }
        if !b"AzZbBGKRNgk".contains(&letter) {
            match self.escaped_item()? {
                Item::Char(code) => self.literal(code),
                Item::Class(class) => self.atom(&class),
            }
            return Some(());
        }
        self.text.rest = rest;
        self.out.backtracks |= b"GKgk".contains(&letter);
        match letter {
            b'Z' => self.end_anchor(),
            b'R' => self.atom(r"(?:\r\n|[\n-\r\x85])"),
            b'N' => self.atom("."),
            b'g' | b'k' => {
                let (open, name) = match self.text.char()? as u8 {
                    open @ b'{' => (open, self.group_name(b'}')?),
                    open @ b'<' => (open, self.group_name(b'>')?),
                    open @ b'\'' => (open, self.group_name(b'\'')?),
                    digit @ b'1'..=b'9' if letter == b'g' => (b'{', char::from(digit).to_string()),
                    _ => return None,
                };
                match (letter, open) {
                    (b'g', b'<' | b'\'') => self.call(&name)?,
                    _ => self.back_reference(&name),
                }
            }
            _ => self.marker(&format!(r"\{}", char::from(letter))),
        }
        Some(())
    }

    fn end_anchor(&mut self) {
        self.out.has_ending = true;
        self.marker(match self.ending {
            Ending::EndOfText => r"\z",
            Ending::OrFinalNewline => r"(?=\n?\z)",
        });
    }

    fn literal(&mut self, code: u32) {
        let escaped = self.escaped(code);
        // In a class, both engines read a high escape as a byte.
        self.cased_atom(&if code < 0x80 { escaped } else { format!("[{escaped}]") });
    }

    fn escaped(&self, code: u32) -> String {
        match u8::try_from(code) {
            Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte).into(),
            Ok(byte) => format!(r"\x{byte:02X}"),
            Err(_) => format!(r"\x{{{code:X}}}"),
        }
    }

    fn cased_atom(&mut self, text: &str) {
        if self.options.caseless { self.atom(&format!("(?i:{text})")) } else { self.atom(text) }
    }

    fn atom(&mut self, text: &str) {
        self.out.source.push_str(text);
        self.last_atom = Some(self.out.size);
        self.out.size += 1;
    }

    /// Writes something that cannot be repeated.
    fn marker(&mut self, text: &str) {
        self.out.source.push_str(text);
        self.last_atom = None;
    }
}
