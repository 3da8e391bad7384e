//! Character classes, and the escapes that stand for a character or a class.

use super::Translator;

/// What an escape or a member of a class stands for.
pub(super) enum Item {
    Char(u32),
    /// A class, in a form that may also stand inside another.
    Class(String),
}

impl Translator<'_> {
    /// The escapes that mean the same inside and outside a class.
    pub(super) fn escaped_item(&mut self) -> Option<Item> {
        let code = self.text.char()?;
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
                let name = if self.text.eat(b"{") {
                    self.text.until(b'}')?
                } else {
                    char::from_u32(self.text.char()?)?.into()
                };
                return class(&self.property(&name)?);
            }
            b'a' => 0x07,
            b'b' => 0x08,
            b't' => 0x09,
            b'n' => 0x0a,
            b'f' => 0x0c,
            b'r' => 0x0d,
            b'e' => 0x1b,
            b'c' => u32::from(u8::try_from(self.text.char()?).ok()?.to_ascii_uppercase() ^ 0x40),
            b'x' if self.text.eat(b"{") => u32::from_str_radix(&self.text.until(b'}')?, 16).ok()?,
            b'x' if self.text.rest.first()?.is_ascii_hexdigit() => self.text.digits(0, 16),
            b'0'..=b'7' => self.text.digits(u32::from(letter - b'0'), 8),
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

    pub(super) fn class(&mut self) -> Option<()> {
        if matches!(self.text.rest, [b':', ..])
            && self.text.rest.split(|&byte| byte == b']').next()?[1..].ends_with(b":")
        {
            return None;
        }
        let mut class = String::from(if self.text.eat(b"^") { "[^" } else { "[" });
        let empty = class.len();
        while class.len() == empty || !self.text.eat(b"]") {
            if self.text.eat(b"\\Q") {
                class.extend(self.text.quoted()?.into_iter().map(|code| self.escaped(code)));
                continue;
            }
            let first = self.class_member()?;
            let last = match self.text.rest {
                [b'-', rest @ ..] if !rest.starts_with(b"]") => {
                    self.text.rest = rest;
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
        if let [b'[', b':', rest @ ..] = self.text.rest {
            let len = rest.iter().take_while(|&&byte| byte.is_ascii_lowercase() || byte == b'^').count();
            if let (name, [b':', b']', rest @ ..]) = rest.split_at(len) {
                const NAMES: &str =
                    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
                let name = str::from_utf8(name).ok()?;
                NAMES.split(' ').find(|&known| known == name.strip_prefix('^').unwrap_or(name))?;
                self.text.rest = rest;
                return Some(Item::Class(format!("[:{name}:]")));
            }
        }
        if self.text.eat(b"\\") { self.escaped_item() } else { self.text.char().map(Item::Char) }
    }
}
