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
            format!("(?P<{}>", self.group_name(b'>')?)
        } else if self.text.eat(b"'") {
            format!("(?P<{}>", self.group_name(b'\'')?)
        } else if self.text.eat(b"(") {
            self.out.backtracks = true;
            format!("(?({})", self.condition()?)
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

    /// The group that a condition tests. It needs brackets, or `fancy-regex` would read a name as a pattern.
    fn condition(&mut self) -> Option<String> {
        let name = if self.text.eat(b"<") {
            self.group_name(b'>').filter(|_| self.text.eat(b")"))?
        } else if self.text.eat(b"'") {
            self.group_name(b'\'').filter(|_| self.text.eat(b")"))?
        } else {
            self.group_name(b')')?
        };
        Some(if name == "DEFINE" { name } else { format!("<{name}>") })
    }

    /// A group's name or number. Numbers are capped, because `fancy-regex` allocates memory in proportion to
    /// them.
    pub(super) fn group_name(&mut self, end: u8) -> Option<String> {
        let name = self.text.until(end)?;
        let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        (is_word || name.strip_prefix('-').unwrap_or(&name).parse::<u16>().is_ok()).then_some(name)
    }

    /// Allows one recursive call. `fancy-regex` expands recursion 19 levels deep, so two calls could grow the
    /// pattern 2^19 times.
    pub(super) fn call(&mut self, group: &str) -> Option<()> {
        (!std::mem::replace(&mut self.has_call, true)).then(|| self.atom(&format!(r"\g<{group}>")))
    }

    /// `(?P=name)` repeats a group's text; `(?P>name)`, `(?&name)`, `(?1)` and `(?R)` repeat its pattern.
    fn group_reference(&mut self) -> Option<()> {
        self.out.backtracks = true;
        if self.text.eat(b"P=") {
            self.group_name(b')').map(|name| self.back_reference(&name))
        } else {
            let named = self.text.eat(b"P>") || self.text.eat(b"&");
            let name = self.group_name(b')')?;
            self.call(if name == "R" && !named { "0" } else { &name })
        }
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
