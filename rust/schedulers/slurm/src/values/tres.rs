//! Lists of trackable resources, such as `billing=4,cpu=4,gres/gpu=2,mem=4G`.

use classad::{Arena, Value};

use super::number::{milliseconds, scaled};

/// The longest list that is taken for one. Sites track a few dozen resources.
const MOST_ENTRIES: usize = 512;

/// Each resource's name and its amount as written.
#[inline]
pub fn entries(list: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    list.split(|&byte| byte == b',').filter_map(|entry| {
        let equals = entry.iter().position(|&byte| byte == b'=')?;
        Some((&entry[..equals], &entry[equals + 1..]))
    })
}

/// Sizes are bytes and CPU times are seconds. Some fields name a node for each resource, which stays text.
#[inline]
pub fn amount(written: &[u8]) -> Value<'_> {
    let number = scaled(written, 1024.0).or_else(|| Some(milliseconds(written)? / 1000));
    number.map_or(Value::Str(written), Value::Int)
}

/// The list as a nested ad.
pub fn map<'a>(list: &'a [u8], arena: &'a Arena) -> Value<'a> {
    let members = entries(list).map(|(name, written)| (name, amount(written)));
    Value::Map(bumpalo::collections::Vec::from_iter_in(members, arena.bump()).into_bump_slice())
}

/// No resource is named twice, which shows where one list ends when commas also divide the fields.
pub fn is_well_formed(list: &[u8]) -> bool {
    let count = memchr::memchr_iter(b',', list).count() + 1;
    let is_new = |(at, (name, _)): (usize, (&[u8], &[u8]))| {
        name.first().is_some_and(u8::is_ascii_alphabetic)
            && entries(list).take(at).all(|(other, _)| other != name)
    };
    list.is_empty()
        || (count <= MOST_ENTRIES
            && !list.contains(&b'\n')
            && entries(list).count() == count
            && entries(list).enumerate().all(is_new))
}
