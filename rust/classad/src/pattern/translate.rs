//! Rewriting a PCRE2 pattern in the syntax of the `regex` and `fancy-regex` crates.
//!
//! Every literal comes out escaped, so nothing that is special only to those crates gets through.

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
    let rest = pattern;
    let unicode_classes = unicode_classes && out.utf;
    let mut translator = Translator {
        rest,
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
    rest: &'p [u8],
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

/// What an escape or a member of a class stands for.
enum Item {
    Char(u32),
    /// A class, in a form that may also stand inside another.
    Class(String),
}

impl<'p> Translator<'p> {
    fn pattern(&mut self) -> Option<()> {
        while let Some(&byte) = self.rest.first() {
            if let Some((quantifier, count)) = self.quantifier() {
                self.repeat(&quantifier, count)?;
            } else if self.eat(b"\\Q") {
                self.quoted()?.into_iter().for_each(|code| self.literal(code));
            } else if self.eat(b"(?#") {
                self.until(b')')?;
            } else if self.options.extended && (byte == b'#' || byte.is_ascii_whitespace()) {
                self.rest = &self.rest[1..];
                if byte == b'#' && self.until(b'\n').is_none() {
                    self.rest = b"";
                }
            } else if !self.eat(b"\\E") {
                self.item()?;
            }
            if self.out.size > MAX_SIZE {
                return None;
            }
        }
        self.groups.is_empty().then_some(())
    }

    fn item(&mut self) -> Option<()> {
        let code = self.char()?;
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
        let (&first, rest) = self.rest.split_first()?;
        if matches!(first, b'*' | b'+' | b'?') {
            self.rest = rest;
            return Some((char::from(first).into(), 1));
        }
        let rest = self.rest.strip_prefix(b"{")?;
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
        self.rest = &rest[len + 1..];
        let high = high.map_or(String::new(), |high| high.to_string());
        Some((format!("{{{},{high}}}", low.unwrap_or(0)), count))
    }

    fn repeat(&mut self, quantifier: &str, count: usize) -> Option<()> {
        let before = self.last_atom.take()?;
        self.out.size = (self.out.size - before).checked_mul(count.max(1))?.checked_add(before)?;
        self.out.source.push_str(quantifier);
        if self.eat(b"?") {
            self.out.source.push('?');
        } else if self.eat(b"+") {
            self.out.source.push('+');
            self.out.backtracks = true;
        }
        Some(())
    }

    fn escape(&mut self) -> Option<()> {
        let (&letter, rest) = self.rest.split_first()?;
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
        self.rest = rest;
        self.out.backtracks |= b"GKgk".contains(&letter);
        match letter {
            b'Z' => self.end_anchor(),
            b'R' => self.atom(r"(?:\r\n|[\n-\r\x85])"),
            b'N' => self.atom("."),

            b'g' | b'k' => {
                let (open, name) = match self.char()? as u8 {
                    open @ b'{' => (open, self.until(b'}')?),
                    open @ b'<' => (open, self.until(b'>')?),
                    open @ b'\'' => (open, self.until(b'\'')?),
                    digit @ b'1'..=b'9' if letter == b'g' => (b'{', char::from(digit).to_string()),
                    _ => return None,
                };
                match (letter, open) {
                    (b'g', b'<' | b'\'') => self.atom(&format!(r"\g<{name}>")),
                    _ => self.back_reference(&name),
                }
            }
            _ => self.marker(&format!(r"\{}", char::from(letter))),
        }
        Some(())
    }

    /// Takes the digits after a backslash if they name a group. `\12` is octal until there are 12 groups.
    fn group_number(&mut self) -> Option<String> {
        let (digits, rest) =
            self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let digits = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('0'))?;
        (digits.parse::<usize>().ok()? <= self.captures.max(9)).then(|| {
            self.rest = rest;
            digits.to_owned()
        })
    }

    /// The escapes that mean the same inside and outside a class.
    fn escaped_item(&mut self) -> Option<Item> {
        let code = self.char()?;
        let Some(letter) = u8::try_from(code).ok().filter(u8::is_ascii_alphanumeric) else {
            return Some(Item::Char(code));
        };
        let class = |members: &str| {
            Some(Item::Class(format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" })))
        };
        Some(Item::Char(match letter {
            b'd' | b'D' => return class(if self.unicode_classes { r"\d" } else { "0-9" }),
            b'w' | b'W' => return class(if self.unicode_classes { r"\w" } else { "0-9A-Za-z_" }),
            b's' | b'S' => return class(if self.unicode_classes { r"\s" } else { r"\t-\r\x20" }),
            b'h' | b'H' => return class(r"\t\x20\xA0"),
            b'v' | b'V' => return class(r"\n-\r\x85"),
            b'p' | b'P' => {
                let name =
                    if self.eat(b"{") { self.until(b'}')? } else { char::from_u32(self.char()?)?.into() };
                return class(&self.property(&name)?);
            }
            b'a' => 0x07,
            b'b' => 0x08,
            b't' => 0x09,
            b'n' => 0x0a,
            b'f' => 0x0c,
            b'r' => 0x0d,
            b'e' => 0x1b,
            b'c' => u32::from(u8::try_from(self.char()?).ok()?.to_ascii_uppercase() ^ 0x40),
            b'x' if self.eat(b"{") => u32::from_str_radix(&self.until(b'}')?, 16).ok()?,
            b'x' if self.rest.first()?.is_ascii_hexdigit() => self.digits(0, 16),
            b'0'..=b'7' => self.digits(u32::from(letter - b'0'), 8),
            _ => return None,
        }))
    }

    /// The members of a Unicode property. Over bytes, those are its members in Latin-1.
    fn property(&self, name: &str) -> Option<String> {
        let property = format!(r"\p{{{name}}}");
        let regex = regex::Regex::new(&property).ok()?;
        let members = (0..=u8::MAX).filter(|&byte| regex.is_match(char::from(byte).encode_utf8(&mut [0; 4])));
        Some(if self.out.utf { property } else { members.map(|byte| self.escaped(byte.into())).collect() })
    }

    fn class(&mut self) -> Option<()> {
        if matches!(self.rest, [b':', ..])
            && self.rest.split(|&byte| byte == b']').next()?[1..].ends_with(b":")
        {
            return None;
        }
        let mut class = String::from(if self.eat(b"^") { "[^" } else { "[" });
        let empty = class.len();
        while class.len() == empty || !self.eat(b"]") {
            if self.eat(b"\\Q") {
                class.extend(self.quoted()?.into_iter().map(|code| self.escaped(code)));
                continue;
            }
            let first = self.class_member()?;
            let last = match self.rest {
                [b'-', rest @ ..] if !rest.starts_with(b"]") => {
                    self.rest = rest;
                    Some(self.class_member()?)
                }
                _ => None,
            };
            class += &match (first, last) {
                (Item::Char(low), Some(Item::Char(high))) => {
                    format!("{}-{}", self.escaped(low), self.escaped(high))
                }
                (Item::Char(code), None) => self.escaped(code),
                (Item::Class(members), None) => members,
                _ => return None,
            };
        }
        self.cased_atom(&(class + "]"));
        Some(())
    }

    fn class_member(&mut self) -> Option<Item> {
        if let [b'[', b':', rest @ ..] = self.rest {
            let len = rest.iter().take_while(|&&byte| byte.is_ascii_lowercase() || byte == b'^').count();
            if let (name, [b':', b']', rest @ ..]) = rest.split_at(len) {
                const NAMES: &str =
                    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
                let name = str::from_utf8(name).ok()?;
                NAMES.split(' ').find(|&known| known == name.strip_prefix('^').unwrap_or(name))?;
                self.rest = rest;
                return Some(Item::Class(format!("[:{name}:]")));
            }
        }
        if self.eat(b"\\") { self.escaped_item() } else { self.char().map(Item::Char) }
    }

    fn open_group(&mut self) -> Option<()> {
        let outer = self.options;
        let opening = if !self.eat(b"?") {
            "(".to_owned()
        } else if let Some(kind) =
            ["=", "!", "<=", "<!", ">"].into_iter().find(|kind| self.eat(kind.as_bytes()))
        {
            self.out.backtracks = true;
            format!("(?{kind}")
        } else if self.eat(b"<") || self.eat(b"P<") {
            format!("(?P<{}>", self.until(b'>')?)
        } else if self.eat(b"'") {
            format!("(?P<{}>", self.until(b'\'')?)
        } else if self.eat(b"(") {
            self.out.backtracks = true;
            format!("(?({})", self.until(b')')?)
        } else if matches!(self.rest, [b'P' | b'&' | b'R' | b'0'..=b'9', ..]) {
            return self.group_reference();
        } else if self.inline_options()? == b':' {
            "(?:".to_owned()
        } else {
            self.last_atom = None;
            return Some(());
        };
        self.captures += usize::from(opening == "(" || opening.starts_with("(?P<"));
        self.groups.push((outer, self.out.size));
        self.marker(&opening);
        Some(())
    }

    /// `(?P=name)` repeats a group's text; `(?P>name)`, `(?&name)`, `(?1)` and `(?R)` repeat its pattern.
    fn group_reference(&mut self) -> Option<()> {
        self.out.backtracks = true;
        if self.eat(b"P=") {
            let name = self.until(b')')?;
            self.back_reference(&name);
        } else {
            // Recursion is written out 19 deep when compiled, so a second call could double it 19 times.
            (!std::mem::replace(&mut self.has_call, true)).then_some(())?;
            let named = self.eat(b"P>") || self.eat(b"&");
            let name = self.until(b')')?;
            self.atom(&format!(r"\g<{}>", if name == "R" && !named { "0" } else { &name }));
        }
        Some(())
    }

    /// Applies `imsx-imsx` and returns the `:` or `)` that ends it.
    fn inline_options(&mut self) -> Option<u8> {
        let mut on = true;
        loop {
            match u8::try_from(self.char()?).ok()? {
                end @ (b':' | b')') => return Some(end),
                b'-' if on => on = false,
                letter => self.options.set(letter, on).then_some(())?,
            }
        }
    }

    fn end_anchor(&mut self) {
        self.out.has_ending = true;
        self.marker(match self.ending {
            Ending::EndOfText => r"\z",
            Ending::OrFinalNewline => r"(?=\n?\z)",
        });
    }

    fn back_reference(&mut self, group: &str) {
        self.cased_atom(&format!(r"\k<{group}>"));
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

    /// The characters up to `\E` or the end.
    fn quoted(&mut self) -> Option<Vec<u32>> {
        let mut codes = Vec::new();
        while !self.rest.is_empty() && !self.eat(b"\\E") {
            codes.push(self.char()?);
        }
        Some(codes)
    }

    /// Takes up to two more digits of a number that so far is `value`.
    fn digits(&mut self, value: u32, radix: u32) -> u32 {
        let rest = self.rest;
        rest.iter().take(2).map_while(|&digit| char::from(digit).to_digit(radix)).fold(
            value,
            |value, digit| {
                self.rest = &self.rest[1..];
                value * radix + digit
            },
        )
    }

    fn char(&mut self) -> Option<u32> {
        let (code, len) = if self.out.utf {
            let char = self.rest[..self.rest.len().min(4)].utf8_chunks().next()?.valid().chars().next()?;
            (char.into(), char.len_utf8())
        } else {
            (u32::from(*self.rest.first()?), 1)
        };
        self.rest = &self.rest[len..];
        Some(code)
    }

    /// Takes the text before the next `end`, and `end` too.
    fn until(&mut self, end: u8) -> Option<String> {
        let (text, rest) = self.rest.split_at(memchr::memchr(end, self.rest)?);
        self.rest = &rest[1..];
        Some(String::from_utf8_lossy(text).into_owned())
    }

    fn eat(&mut self, prefix: &[u8]) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}
