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

/// Whether `name` is what a rotation of `log` is commonly called. Beyond the names that have an order, that is
/// `log` followed by a date or a word such as `old`: `accounting_old`, `accounting-202601`, `accounting.1.log`.
pub fn is_rotation_of(name: &[u8], log: &[u8]) -> bool {
    let Some([b'.' | b'-' | b'_', suffix @ ..]) = uncompressed(name).strip_prefix(log) else {
        return uncompressed(name) == log;
    };
    let words = || suffix.split(|byte| b".-_:".contains(byte));
    let is_number =
        |word: &[u8]| !word.is_empty() && word.iter().all(|&byte| byte.is_ascii_digit() || byte == b'T');
    let is_label = |word: &[u8]| matches!(word, b"old" | b"prev" | b"log" | b"txt");
    // Two numbers between dots are a job's id.
    let is_id = name[log.len()] == b'.' && suffix.contains(&b'.') && words().count() == 2;
    let is_date = !is_id && words().next().is_some_and(|word| word.len() >= 4 && word.starts_with(b"20"));
    let is_marked =
        is_date || words().any(|word| word == b"old") || (words().count() > 1 && words().any(is_label));
    original(name) == Some(log) || (is_marked && words().all(|word| is_number(word) || is_label(word)))
}

pub fn uncompressed(name: &[u8]) -> &[u8] {
    let mut compressions = [&b".gz"[..], b".zst", b".xz", b".bz2"].into_iter();
    compressions.find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

fn split(path: &[u8]) -> (&[u8], Age<'_>) {
    let path = uncompressed(path);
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
    fn rotations_are_told_from_neighbours() {
        let is_rotation = |name: &str| is_rotation_of(name.as_bytes(), b"h");
        assert!("h.1 h.gz h_old h-202601 h_2026-01-02.xz h.1.log h.old.2".split(' ').all(is_rotation));
        assert!(!"h.62.2 h.2026.0 h-2 h2 h_other h.log h.lock h_2026_test".split(' ').any(is_rotation));
    }

    #[test]
    fn other_files_keep_their_order() {
        let names = "z.log history.62.1 history.62.2 job-1 job-2 a.log";
        assert_eq!(ordered(names), names);
    }
}
