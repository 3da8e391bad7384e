//! Groups, and references to them.

use super::Translator;

impl Translator<'_> {
    pub(super) fn open_group(&mut self) -> Option<()> {
        let outer = self.options;
        let opening = if !self.text.eat(b"?") {
            "(".to_owned()
        } else if let Some(kind) =
            ["=", "!", "<=", "<!", ">"].into_iter().find(|kind| self.text.eat(kind.as_bytes()))
        {
            self.out.backtracks = true;
            format!("(?{kind}")
        } else if self.text.eat(b"<") || self.text.eat(b"P<") {
            format!("(?P<{}>", self.text.until(b'>')?)
        } else if self.text.eat(b"'") {
            format!("(?P<{}>", self.text.until(b'\'')?)
        } else if self.text.eat(b"(") {
            self.out.backtracks = true;
            format!("(?({})", self.text.until(b')')?)
        } else if matches!(self.text.rest, [b'P' | b'&' | b'R' | b'0'..=b'9', ..]) {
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
        if self.text.eat(b"P=") {
            let name = self.text.until(b')')?;
            self.back_reference(&name);
        } else {
            // Recursion is written out 19 deep when compiled, so a second call could double it 19 times.
            (!std::mem::replace(&mut self.has_call, true)).then_some(())?;
            let named = self.text.eat(b"P>") || self.text.eat(b"&");
            let name = self.text.until(b')')?;
            self.atom(&format!(r"\g<{}>", if name == "R" && !named { "0" } else { &name }));
        }
        Some(())
    }

    /// Applies `imsx-imsx` and returns the `:` or `)` that ends it.
    fn inline_options(&mut self) -> Option<u8> {
        let mut on = true;
        loop {
            match u8::try_from(self.text.char()?).ok()? {
                end @ (b':' | b')') => return Some(end),
                b'-' if on => on = false,
                letter => self.options.set(letter, on).then_some(())?,
            }
        }
    }

    pub(super) fn back_reference(&mut self, group: &str) {
        self.cased_atom(&format!(r"\k<{group}>"));
    }

    /// Takes the digits after a backslash if they name a group. `\12` is octal until there are 12 groups.
    pub(super) fn group_number(&mut self) -> Option<String> {
        let (digits, rest) =
            self.text.rest.split_at(self.text.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let digits = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('0'))?;
        (digits.parse::<usize>().ok()? <= self.captures.max(9)).then(|| {
            self.text.rest = rest;
            digits.to_owned()
        })
    }
}
