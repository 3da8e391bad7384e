//! Splits typed text into tokens, including those that the ClassAd language does not have.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Word,
    /// With any unit that touches it, as in `4GB`.
    Number,
    /// `2026-10-15` or `2026/10/15`, perhaps with a time of day.
    Date,
    DoubleQuoted,
    SingleQuoted,
    /// awk's `/pattern/`, after a `~`.
    Pattern,
    Symbol,
}

#[derive(Clone, Debug)]
pub struct Token<'t> {
    pub kind: Kind,
    pub text: &'t [u8],
    pub span: Range<usize>,
}

const LONG_SYMBOLS: [&str; 22] = [
    "=?=", "=!=", "===", "!==", ">>>", "==", "!=", "<=", ">=", "<>", "=>", "=<", "=~", "!~", "&&", "||",
    "<<", ">>", "**", "//", "?:", "/*",
];

/// `//` is a token, since it may be meant as division. With `line_comments`, the rest of its line is skipped.
pub fn tokens(text: &[u8], line_comments: bool) -> Vec<Token<'_>> {
    let (mut found, mut at) = (Vec::<Token<'_>>::new(), 0);
    loop {
        let rest = text[at..].trim_ascii_start();
        at = text.len() - rest.len();
        let follows_match = found.last().is_some_and(|last| last.text.ends_with(b"~"));
        let (kind, len) = match rest {
            [] => return found,
            [b'"', ..] => (Kind::DoubleQuoted, quoted_len(rest)),
            [b'\'', ..] => (Kind::SingleQuoted, quoted_len(rest)),
            [b'/', ..] if follows_match => (Kind::Pattern, quoted_len(rest)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => match date_len(rest) {
                Some(len) => (Kind::Date, len),
                None => (Kind::Number, amount_len(rest)),
            },
            [first, ..] if is_word_byte(*first) => (Kind::Word, run(rest, is_word_byte)),
            _ => {
                let long = LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(symbol.as_bytes()));
                (Kind::Symbol, long.map_or(1, |symbol| symbol.len()))
            }
        };
        let token = Token { kind, text: &rest[..len], span: at..at + len };
        at += match token.text {
            b"/*" => memchr::memmem::find(&rest[2..], b"*/").map_or(rest.len(), |inside| inside + 4),
            b"//" if line_comments => run(rest, |byte| byte != b'\n'),
            _ => len,
        };
        found.extend((token.text != b"/*").then_some(token));
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn run(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| belongs(byte)).count()
}

/// The length of a number with its unit, of a percentage, or of a duration such as `1:30:00`.
fn amount_len(text: &[u8]) -> usize {
    let len = run(text, |byte| is_word_byte(byte) || byte == b'.');
    match &text[len..] {
        clock if has_shape(clock, ":99:99") => len + ":99:99".len(),
        [b'%', after @ ..] if matches!(after.trim_ascii_start(), [] | [b')' | b'&' | b'|', ..]) => len + 1,
        _ => len,
    }
}

fn quoted_len(text: &[u8]) -> usize {
    let close = (1..text.len()).find(|&at| text[at] == text[0] && text[at - 1] != b'\\');
    close.map_or(text.len(), |at| at + 1)
}

/// The length of the date that starts `text`. `2048-512-1` and `4096-1-1` are subtractions.
pub fn date_len(text: &[u8]) -> Option<usize> {
    let date = DATE_SHAPES.iter().find(|shape| has_shape(text, shape))?.len();
    let mut parts =
        str::from_utf8(&text[..date]).ok()?.split(['-', '/']).map(|part| part.parse::<u32>().ok());
    let (year, month, day) = (parts.next()??, parts.next()??, parts.next().unwrap_or(Some(1))?);
    let latest_year = if date == "2026-10-15".len() { 9999 } else { 2047 };
    // A date that does not exist, or has its day and month swapped, is still a date, so that it is refused.
    if !(1970..=latest_year).contains(&year) || month.min(day) > 12 || month.max(day) > 32 {
        return None;
    }
    let mut len = date;
    if let [b' ' | b'T', clock @ ..] = &text[len..]
        && let Some(shape) = ["99:99:99", "99:99", "9:99"].iter().find(|shape| has_shape(clock, shape))
    {
        len += 1 + shape.len();
        len += ["Z", "+99:99", "-99:99"]
            .iter()
            .find(|zone| has_shape(&text[len..], zone))
            .map_or(0, |z| z.len());
    }
    text.get(len).is_none_or(|&next| !is_word_byte(next) && next != b'.').then_some(len)
}

const DATE_SHAPES: [&str; 6] = ["9999-99-99", "9999/99/99", "9999-99-9", "9999-9-99", "9999-9-9", "9999-09"];

/// Whether `text` starts like `shape`, in which `9` is any digit, and no further digit follows.
fn has_shape(text: &[u8], shape: &str) -> bool {
    let fits =
        |(wanted, byte): (u8, &u8)| if wanted == b'9' { byte.is_ascii_digit() } else { *byte == wanted };
    text.len() >= shape.len()
        && shape.bytes().zip(text).all(fits)
        && !text.get(shape.len()).is_some_and(u8::is_ascii_digit)
}
