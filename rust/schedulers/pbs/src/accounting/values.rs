//! The types of values: durations become seconds, and sizes bytes.

use classad::Value;

#[derive(Clone, Copy)]
pub enum Type {
    Text,
    /// Epoch seconds, with 0 for never.
    Time,
    Duration,
    Size,
    /// A count, or a site's own resource. Its spelling decides.
    Other,
}

impl Type {
    /// A resource has the same type in every group, such as `Resource_List` and `resources_used`.
    pub const fn of(key: &[u8]) -> Type {
        let mut start = 0;
        while start < key.len() && key[start] != b'.' {
            start += 1;
        }
        match if start < key.len() { key.split_at(start + 1).1 } else { key } {
            b"ctime" | b"qtime" | b"etime" | b"start" | b"end" => Type::Time,
            b"walltime" | b"cput" | b"pcput" | b"min_walltime" | b"max_walltime" | b"soft_walltime"
            | b"eligible_time" | b"duration" => Type::Duration,
            b"mem" | b"vmem" | b"pmem" | b"pvmem" | b"file" => Type::Size,
            b"user" | b"group" | b"account" | b"project" | b"jobname" | b"name" | b"queue" | b"owner"
            | b"requestor" | b"accounting_id" | b"alt_id" | b"resvname" | b"array_indices" | b"exec_host"
            | b"select" | b"nodes" | b"neednodes" | b"host" | b"vnode" | b"feature" | b"partition"
            | b"qos" | b"software" => Type::Text,
            _ => Type::Other,
        }
    }

    /// A value that is not of its type stays text.
    #[inline(always)]
    pub fn decode(self, text: &[u8]) -> Value<'_> {
        let number = match self {
            Type::Text => None,
            Type::Time if text == b"0" => return Value::Undefined,
            Type::Time => digits(text),
            Type::Duration => seconds(text),
            Type::Size => bytes(text),
            Type::Other => match digits(text) {
                None => return by_spelling(text),
                count => count,
            },
        };
        number.map_or(Value::Str(text), Value::Int)
    }
}

fn by_spelling(text: &[u8]) -> Value<'_> {
    let whole = match text {
        [b'-', rest @ ..] => digits(rest).map(|number| -number),
        [b'0'..=b'9', .., b'b' | b'B'] => bytes(text),
        [b'0'..=b'9', .., b':', _, _, b':', _, _] => seconds(text),
        _ => None,
    };
    let real = || {
        let (whole, fraction) = split(text.strip_prefix(b"-").unwrap_or(text), b'.');
        digits(whole).and(digits(fraction?)).and(fast_float2::parse(text).ok())
    };
    whole.map(Value::Int).or_else(|| real().map(Value::Real)).unwrap_or(Value::Str(text))
}

/// The text before the first `separator`, and that after it.
#[inline]
pub fn split(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    match text.iter().position(|&byte| byte == separator) {
        Some(at) => (&text[..at], Some(&text[at + 1..])),
        None => (text, None),
    }
}

/// A number of at most 18 digits, which cannot overflow.
#[inline]
pub fn digits(text: &[u8]) -> Option<i64> {
    (1..=18).contains(&text.len()).then_some(())?;
    let (first, rest) = match text.split_first_chunk() {
        Some((&first, rest)) => (eight_digits(first)?, rest),
        None => (0, text),
    };
    rest.iter()
        .try_fold(first, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0')))
}

/// Joins neighbouring digits, then pairs, then fours, all in one word. Each record has several epoch times.
#[inline]
fn eight_digits(text: [u8; 8]) -> Option<i64> {
    const ONES: u64 = u64::MAX / 255;
    let ones = u64::from_le_bytes(text) ^ (ONES * 0x30);
    ((ones | ones.wrapping_add(ONES * 6)) & (ONES * 0xf0) == 0).then_some(())?;
    let pairs = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((fours & 0xffff) * 10_000 + (fours >> 32)) as i64)
}

/// `[[[days:]hours:]minutes:]seconds[.fraction]`. PBS ignores the fraction too.
#[inline]
fn seconds(text: &[u8]) -> Option<i64> {
    if let [_, _, b':', _, _, b':', _, _] = text {
        return Some(digits(&text[..2])? * 3600 + digits(&text[3..5])? * 60 + digits(&text[6..])?);
    }
    let (whole, fraction) = split(text, b'.');
    fraction.map_or(Some(0), digits)?;
    let mut units = [1, 60, 3600, 86_400].into_iter();
    whole
        .rsplit(|&byte| byte == b':')
        .try_fold(0_i64, |sum, part| sum.checked_add(digits(part)?.checked_mul(units.next()?)?))
}

/// A number, perhaps `k`, `m`, `g`, `t` or `p` for a power of 1024, and perhaps `b`, or `w` for words of 8 bytes.
#[inline]
pub fn bytes(text: &[u8]) -> Option<i64> {
    let (text, word) = match text {
        [rest @ .., b'b' | b'B'] => (rest, 1),
        [rest @ .., b'w' | b'W'] => (rest, 8),
        _ => (text, 1),
    };
    let last = text.last()?.to_ascii_lowercase();
    let (number, unit) = match b"kmgtp".iter().position(|&prefix| prefix == last) {
        Some(power) => (&text[..text.len() - 1], word << (10 * (power + 1))),
        None => (text, word),
    };
    match digits(number) {
        Some(whole) => whole.checked_mul(unit),
        None => {
            let real = fast_float2::parse::<f64, _>(number).ok()? * unit as f64;
            (0.0..9e18).contains(&real).then(|| real.round() as i64)
        }
    }
}
