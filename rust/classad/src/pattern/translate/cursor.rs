//! A cursor over a pattern's text.

pub struct Cursor<'p> {
    pub rest: &'p [u8],
    /// Read UTF-8 characters rather than single bytes.
    pub utf: bool,
}

impl Cursor<'_> {
    /// The characters up to `\E` or the end.
    pub fn quoted(&mut self) -> Option<Vec<u32>> {
        let mut codes = Vec::new();
        while !self.rest.is_empty() && !self.eat(b"\\E") {
            codes.push(self.char()?);
        }
        Some(codes)
    }

    /// Takes up to two more digits of a number that so far is `value`.
    pub fn digits(&mut self, value: u32, radix: u32) -> u32 {
        let rest = self.rest;
        rest.iter().take(2).map_while(|&digit| char::from(digit).to_digit(radix)).fold(
            value,
            |value, digit| {
                self.rest = &self.rest[1..];
                value * radix + digit
            },
        )
    }

    pub fn char(&mut self) -> Option<u32> {
        let (code, len) = if self.utf {
            let char = self.rest[..self.rest.len().min(4)].utf8_chunks().next()?.valid().chars().next()?;
            (char.into(), char.len_utf8())
        } else {
            (u32::from(*self.rest.first()?), 1)
        };
        self.rest = &self.rest[len..];
        Some(code)
    }

    /// Takes the text before the next `end`, and `end` too.
    pub fn until(&mut self, end: u8) -> Option<String> {
        let (text, rest) = self.rest.split_at(memchr::memchr(end, self.rest)?);
        self.rest = &rest[1..];
        Some(String::from_utf8_lossy(text).into_owned())
    }

    pub fn eat(&mut self, prefix: &[u8]) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}
