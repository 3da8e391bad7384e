//! Decodes C escapes. HTCondor treats a backslash that starts no escape in two different ways.

/// For a `printf` format, where a stray backslash is dropped.
pub fn in_format(text: &[u8]) -> Vec<u8> {
    decoded(text, false)
}

/// For a heading or a separator, where a stray backslash is kept.
pub fn in_text(text: &[u8]) -> Vec<u8> {
    decoded(text, true)
}

fn decoded(mut text: &[u8], keeps_unknown: bool) -> Vec<u8> {
    let mut out = Vec::new();
    loop {
        let byte;
        (byte, text) = match text {
            [] => return out,
            [b'\\', b'0'..=b'7', ..] => byte_in_digits(&text[1..], 3, 8),
            [b'\\', b'x', rest @ ..] => byte_in_digits(rest, 2, 16),
            [b'\\', letter, rest @ ..] if !keeps_unknown || br#"abtnvfr\'"?"#.contains(letter) => {
                (memchr::memchr(*letter, b"abtnvfr").map_or(*letter, |nth| 7 + nth as u8), rest)
            }
            [byte, rest @ ..] => (*byte, rest),
        };
        out.push(byte);
    }
}

fn byte_in_digits(text: &[u8], at_most: usize, radix: u32) -> (u8, &[u8]) {
    let digits = text.iter().take(at_most).map_while(|&digit| char::from(digit).to_digit(radix));
    let (len, value) = digits.fold((0, 0), |(len, value), digit| (len + 1, value * radix + digit));
    (value as u8, &text[len..])
}
