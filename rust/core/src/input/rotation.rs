//! Puts the files of a rotated set in the order in which they were written.

use std::cmp::Reverse;
use std::path::Path;

use hashbrown::HashMap;

/// Oldest first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Age<'a> {
    /// `history.20270101T231046`, `accounting-20270101`
    Stamped(&'a [u8]),
    /// `EventLog.2`, `EventLog.old`
    Numbered(Reverse<u64>),
    Current,
}

/// The order in which to read `paths`. Each set stays where its first file was.
pub fn reading_order<'a>(paths: impl Iterator<Item = &'a Path> + Clone) -> Vec<usize> {
    if paths.clone().all(|path| original(path.as_os_str().as_encoded_bytes()).is_none()) {
        return (0..paths.count()).collect();
    }
    let mut sets = HashMap::new();
    let key = |(index, path): (usize, &'a Path)| {
        let (set, age) = split(path.as_os_str().as_encoded_bytes());
        (*sets.entry(set).or_insert(index), age, index)
    };
    let mut keys: Vec<_> = paths.enumerate().map(key).collect();
    keys.sort_unstable();
    keys.into_iter().map(|(_, _, index)| index).collect()
}

/// The name that a rotated file once had.
pub fn original(name: &[u8]) -> Option<&[u8]> {
    Some(split(name)).filter(|(_, age)| *age != Age::Current).map(|(set, _)| set)
}

fn split(path: &[u8]) -> (&[u8], Age<'_>) {
    let mut compressions = [&b".gz"[..], b".zst", b".xz", b".bz2"].into_iter();
    let path = compressions.find_map(|suffix| path.strip_suffix(suffix)).unwrap_or(path);
    if let Some(set) = path.strip_suffix(b".old") {
        return (set, Age::Numbered(Reverse(1)));
    }
    let tail = path.iter().rev().take_while(|byte| matches!(byte, b'0'..=b'9' | b'T' | b'-')).count();
    let (set, suffix) = match path.split_at(path.len() - tail) {
        ([set @ .., b'.'], suffix) | (set, [b'-', suffix @ ..]) => (set, suffix),
        _ => return (path, Age::Current),
    };
    if suffix.len() >= 8 && (suffix.starts_with(b"19") || suffix.starts_with(b"20")) {
        return (set, Age::Stamped(suffix));
    }
    // `history.62.2` is job 62.2, and `job-2` is nothing's rotation.
    let is_rotation = path[set.len()] == b'.' && !set.last().is_some_and(u8::is_ascii_digit);
    match str::from_utf8(suffix).ok().and_then(|digits| digits.parse().ok()) {
        Some(number) if is_rotation => (set, Age::Numbered(Reverse(number))),
        _ => (path, Age::Current),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ordered(names: &str) -> String {
        let names: Vec<_> = names.split(' ').collect();
        reading_order(names.iter().map(Path::new))
            .iter()
            .map(|&index| names[index])
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn rotated_files_come_oldest_first() {
        assert_eq!(
            ordered("h h.20270102T000000 h.20270101T231046.gz"),
            "h.20270101T231046.gz h.20270102T000000 h"
        );
        assert_eq!(ordered("Log Log.1 Log.10.zst Log.2"), "Log.10.zst Log.2 Log.1 Log");
        assert_eq!(ordered("b a b.old a-20260101"), "b.old b a-20260101 a");
    }

    #[test]
    fn other_files_keep_their_order() {
        let names = "z.log history.62.1 history.62.2 job-1 job-2 a.log";
        assert_eq!(ordered(names), names);
    }
}
