//! Pairs records with their twins, and chooses which of each pair to leave out.

use format::RecordKey;

/// A record, and where it is.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub key: RecordKey,
    pub file: u32,
    pub offset: u64,
    pub len: u32,
    /// Its file is of the sort that repeats the other.
    pub repeats: bool,
    /// An earlier run with the same checkpoint or archive was past it.
    pub was_read: bool,
}

impl Sighting {
    pub fn end(&self) -> u64 {
        self.offset + u64::from(self.len)
    }
}

/// The unread records that must be left out for each to count once, in the order of the input.
pub fn surplus(mut sightings: Vec<Sighting>, has_state: bool) -> Vec<Sighting> {
    // A copy of a file has the same records at the same offsets, and only one of the two is read.
    let place = |it: &Sighting| (it.key.subject, it.key.whole, it.repeats, it.offset, it.key.end);
    sightings.sort_unstable_by_key(|it| (place(it), it.was_read, it.file));
    sightings.dedup_by(|later, first| place(later) == place(first) && (has_state || !first.repeats));
    for subject in sightings.chunk_by_mut(|a, b| a.key.subject == b.key.subject) {
        subject.sort_unstable_by_key(|it| (it.key.whole, it.repeats, it.file, it.offset));
    }
    let (mut surplus, mut twins) = (Vec::new(), Vec::new());
    for subject in sightings.chunk_by(|a, b| a.key.subject == b.key.subject) {
        let (instalments, wholes) = subject.split_at(subject.partition_point(|it| it.key.whole.is_none()));
        let mut instalments = instalments.to_vec();
        for alike in wholes.chunk_by(|a, b| a.key.whole == b.key.whole) {
            let (originals, repeats) = alike.split_at(alike.partition_point(|it| !it.repeats));
            // Equal records on one side are separate runs, so the nth is the twin of the nth only.
            for (nth, original) in originals.iter().enumerate() {
                twins.clear();
                twins.extend(nth_of_each_file(repeats, nth));
                let has_last = !twins.is_empty();
                let RecordKey { start, end, .. } = original.key;
                twins.extend(
                    instalments.extract_if(.., |it| start > 0 && (start..=end).contains(&it.key.end)),
                );
                if has_state && twins_count(original, &twins, has_last) {
                    surplus.push(*original);
                } else {
                    surplus.extend_from_slice(&twins);
                }
            }
        }
    }
    surplus.retain(|it| !it.was_read);
    surplus.sort_unstable_by_key(|it| (it.file, it.offset));
    surplus
}

fn nth_of_each_file(mut alike: &[Sighting], nth: usize) -> impl Iterator<Item = Sighting> {
    let files = std::iter::from_fn(move || {
        let file = alike.first()?.file;
        alike.split_off(..alike.partition_point(|it| it.file == file))
    });
    files.filter_map(move |in_file| in_file.get(nth).copied())
}

/// With a checkpoint or an archive, whichever side is read first counts. A run may stop between two files, and the next run
/// must come to the same choice.
fn twins_count(original: &Sighting, twins: &[Sighting], has_last: bool) -> bool {
    let is_complete = has_last && twins.iter().any(|twin| twin.key.start <= original.key.start);
    twins.iter().any(|twin| twin.was_read)
        || (!original.was_read && is_complete && twins.iter().any(|twin| twin.file < original.file))
}
