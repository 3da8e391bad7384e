//! Counts, sizes, durations and exit codes.

/// A number of 1 to 18 digits.
#[inline(always)]
pub fn digits(cell: &[u8]) -> Option<i64> {
    match leading_digits(cell)? {
        (number, []) => Some(number),
        _ => None,
    }
}

/// The number of 1 to 18 digits with which `cell` starts, and the rest.
#[inline(always)]
pub fn leading_digits(cell: &[u8]) -> Option<(i64, &[u8])> {
    let (mut number, mut rest) = (0_i64, cell);
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        (number, rest) = (number.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), after);
    }
    (1..=18).contains(&(cell.len() - rest.len())).then_some((number, rest))
}

/// `512`, `28264K` or `1.50G`, where each unit is `step` times the one before.
#[inline(always)]
pub fn scaled(cell: &[u8], step: f64) -> Option<i64> {
    let (whole, rest) = leading_digits(cell)?;
    if rest.is_empty() {
        return Some(whole);
    }
    let (fraction, unit) = match rest {
        [b'.', decimals @ ..] => {
            let (number, unit) = leading_digits(decimals)?;
            (number as f64 / 10_f64.powi((decimals.len() - unit.len()) as i32), unit)
        }
        _ => (0.0, rest),
    };
    let factor = match unit {
        b"" => 1.0,
        b"K" => step,
        b"M" => step * step,
        b"G" => step * step * step,
        b"T" => step.powi(4),
        b"P" => step.powi(5),
        _ => return None,
    };
    let amount = (whole as f64 + fraction) * factor + 0.5;
    (amount < 9e18).then_some(amount as i64)
}

/// The size in `ReqMem`, and whether it is for each `core` or each `node`, as it is before Slurm 21.08.
#[inline(always)]
pub fn request(cell: &[u8]) -> (&[u8], Option<&'static [u8]>) {
    match cell {
        [size @ .., b'c'] => (size, Some(b"core")),
        [size @ .., b'n'] => (size, Some(b"node")),
        _ => (cell, None),
    }
}

/// `[D-]HH:MM:SS` or `MM:SS.mmm`.
#[inline(always)]
pub fn milliseconds(cell: &[u8]) -> Option<i64> {
    let pair = |tens: u8, ones: u8| {
        let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| i64::from(tens) * 10 + i64::from(ones))
    };
    match *cell {
        [ref days @ .., h, hh, b':', m, mm, b':', s, ss] => {
            let days = match days {
                [] => 0,
                [days @ .., b'-'] if days.len() < 10 => digits(days)?,
                _ => return None,
            };
            Some((((days * 24 + pair(h, hh)?) * 60 + pair(m, mm)?) * 60 + pair(s, ss)?) * 1000)
        }
        [m, mm, b':', s, ss, b'.', a, b, c] => {
            Some((pair(m, mm)? * 60 + pair(s, ss)?) * 1000 + pair(a, b)? * 10 + pair(b'0', c)?)
        }
        _ => None,
    }
}

/// The code and the signal.
#[inline]
pub fn exit_code(cell: &[u8]) -> Option<(i64, i64)> {
    let (code, rest) = leading_digits(cell)?;
    Some((code, digits(rest.strip_prefix(b":")?)?))
}
