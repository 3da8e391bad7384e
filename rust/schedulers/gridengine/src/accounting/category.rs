//! What a job asked for, from its `category`: options such as `-l h_rt=3600,h_vmem=2G -soft -l arch=lx-amd64`.

use super::number::any_real;

/// How a resource's value is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// `K M G T` are powers of 1024 and `k m g t` powers of 1000.
    Bytes,
    /// Seconds, or `h:m:s` in which any part may be empty.
    Seconds,
    /// A count. `TRUE` is 1 and `FALSE` is 0.
    Number,
}

impl Unit {
    /// `None` if the value is `INFINITY`, or not an amount.
    pub fn parse(self, text: &[u8]) -> Option<f64> {
        let amount = match self {
            Unit::Bytes => bytes(text),
            Unit::Seconds => seconds(text),
            Unit::Number => number(text),
        };
        amount.filter(|amount| amount.is_finite())
    }
}

/// The slots of a parallel job that a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Global,
    Master,
    Slave,
}

/// Each hard request for `resource`: its scope, if the category has scopes, and its value as written.
pub fn hard_requests<'a>(
    category: &'a [u8],
    resource: &str,
) -> impl Iterator<Item = (Option<Scope>, &'a [u8])> {
    let mut words = category.split(|&byte| byte == b' ');
    let (mut is_hard, mut scope) = (true, None);
    std::iter::from_fn(move || {
        loop {
            match words.next()? {
                b"-hard" => is_hard = true,
                b"-soft" => is_hard = false,
                b"-scope" => {
                    is_hard = true;
                    scope = Some(match words.next()? {
                        b"master" => Scope::Master,
                        b"slave" => Scope::Slave,
                        _ => Scope::Global,
                    });
                }
                b"-l" if is_hard => {
                    let mut requests = words.next()?.split(|&byte| byte == b',');
                    let value = requests
                        .find_map(|request| request.strip_prefix(resource.as_bytes())?.strip_prefix(b"="));
                    if let Some(value) = value {
                        return Some((scope, value));
                    }
                }
                _ => {}
            }
        }
    })
}

fn bytes(text: &[u8]) -> Option<f64> {
    let (suffix, amount) = text.split_last()?;
    match b"KMGT".iter().position(|prefix| prefix.eq_ignore_ascii_case(suffix)) {
        Some(rank) => {
            let base: u64 = if suffix.is_ascii_uppercase() { 1024 } else { 1000 };
            Some(any_real(amount)? * base.pow(rank as u32 + 1) as f64)
        }
        None => any_real(text),
    }
}

fn seconds(text: &[u8]) -> Option<f64> {
    let mut parts = text.split(|&byte| byte == b':');
    parts
        .try_fold(0.0, |total, part| Some(total * 60.0 + if part.is_empty() { 0.0 } else { any_real(part)? }))
}

fn number(text: &[u8]) -> Option<f64> {
    // A resource map names the wanted devices after the count: `gpu=2(V100)`.
    let count = text.split(|&byte| byte == b'(').next()?;
    let truth = ["false", "true"].iter().position(|word| count.eq_ignore_ascii_case(word.as_bytes()));
    truth.map(|truth| truth as f64).or_else(|| bytes(count))
}

#[cfg(test)]
mod tests {
    use super::Unit::*;
    use super::*;

    fn hard_request(category: &[u8], resource: &str, unit: Unit) -> Option<f64> {
        unit.parse(hard_requests(category, resource).next()?.1)
    }

    #[test]
    fn amounts() {
        for (value, unit, expected) in [
            ("2G", Bytes, Some(2_147_483_648.0)),
            ("1.5g", Bytes, Some(1.5e9)),
            ("1T", Bytes, Some(1_099_511_627_776.0)),
            ("4096", Bytes, Some(4096.0)),
            ("infinity", Bytes, None),
            ("lots", Bytes, None),
            ("", Bytes, None),
            ("3600", Seconds, Some(3600.0)),
            ("1:30:05", Seconds, Some(5405.0)),
            ("2::", Seconds, Some(7200.0)),
            ("INFINITY", Seconds, None),
            ("2", Number, Some(2.0)),
            ("2(V100)", Number, Some(2.0)),
            ("TRUE", Number, Some(1.0)),
            ("false", Number, Some(0.0)),
        ] {
            let category = format!("-U staff -l ax=7,x={value},xy=9 -pe smp 4");
            assert_eq!(hard_request(category.as_bytes(), "x", unit), expected, "{value}");
        }
    }

    #[test]
    fn only_hard_requests_count() {
        for (category, expected) in [
            ("NONE", None),
            ("-l", None),
            ("-q gpu=1", None),
            ("-l h_rt=60 -soft -l gpu=1", None),
            ("-l gpu=2 -soft -l gpu=4", Some(2.0)),
            ("-scope global -soft -l gpu=4 -scope master -hard -l gpu=1", Some(1.0)),
        ] {
            assert_eq!(hard_request(category.as_bytes(), "gpu", Number), expected, "{category}");
        }
    }
}
