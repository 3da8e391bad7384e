//! What one line is, read with no assumptions about its spacing.

use format::comment::is_comment;

#[derive(Clone, Copy)]
pub enum Line<'a> {
    Blank,
    /// A comment, a tool's title or a shell prompt.
    Comment,
    Attribute {
        name: &'a [u8],
        value: &'a [u8],
    },
    Other(&'a [u8]),
}

impl<'a> Line<'a> {
    pub fn of(text: &'a [u8]) -> Line<'a> {
        let text = trim_start(text).trim_ascii_end();
        let name_len = text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
        let (name, rest) = text.split_at(name_len);
        match rest.trim_ascii_start() {
            _ if text.is_empty() => Line::Blank,
            [b'=', b'=' | b'?', ..] | [b'=', b'!', b'=', ..] => Line::Other(text),
            [b'=', value @ ..] if name_len > 0 => Line::Attribute { name, value: value.trim_ascii_start() },
            _ if is_comment(text) => Line::Comment,
            _ => Line::Other(text),
        }
    }

    pub fn is_ignored(&self) -> bool {
        matches!(self, Line::Blank | Line::Comment)
    }
}

/// Also drops a byte-order mark, which joining files leaves in mid-file.
#[inline]
pub fn trim_start(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text).trim_ascii_start()
}

#[inline]
pub fn is_banner(text: &[u8]) -> bool {
    text.starts_with(b"***")
}

/// The word between the stars and the first key.
pub fn banner_type(banner: &[u8]) -> &[u8] {
    let mut words = banner[3..].split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    match (words.next(), words.next()) {
        (Some(word), next) if !word.contains(&b'=') && !next.is_some_and(|next| next.starts_with(b"=")) => {
            word
        }
        _ => b"JOB",
    }
}

/// Whether a value that starts and ends with these bytes can be whole. Parsing every value would cost
/// twenty times the scan; a torn or wrapped line nearly always fails this instead, and is then parsed.
#[inline(always)]
pub fn looks_whole(first: u8, last: u8) -> bool {
    // No short circuits, so that it vectorizes.
    let (is_digit, is_letter) =
        (|byte: u8| byte.wrapping_sub(b'0') < 10, |byte: u8| (byte | 32).wrapping_sub(b'a') < 26);
    let number = (is_digit(first) | (first == b'-')) & is_digit(last);
    let word = is_letter(first) & (is_letter(last) | is_digit(last) | (last == b')'));
    let bracketed = ((first == b'[') | (first == b'{')) & (last == first.wrapping_add(2));
    number | word | bracketed | ((first == b'"') & (last == b'"')) | ((first == b'(') & (last == b')'))
}

pub fn without_return(row: &[u8]) -> &[u8] {
    row.strip_suffix(b"\r").unwrap_or(row)
}

/// Of text in UTF-8.
pub fn characters(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}
