//! Ids: `41`, the task `41_7`, the part `41+1` of a heterogeneous job, a step of one of these, or `41_[4-9%2]`.

use bumpalo::Bump;
use jobs::JobId;

use super::number::leading_digits;

/// Slurm's limit for `MaxArraySize`.
const LAST_TASK: i64 = 4_000_000;

/// The second half of a [`JobId`] is 0 for a plain job, 1 more than a task's index, or this and a part's offset.
const PART: i64 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Id<'a> {
    Job(JobId),
    /// With the step's name, such as `batch` or `0`.
    Step(JobId, &'a [u8]),
    /// The tasks of an array that have not started, with the array's number.
    Tasks(i64, TaskList<'a>),
}

pub fn task(array: i64, index: i64) -> Option<JobId> {
    JobId::new(array, index.checked_add(1)?).filter(|_| (0..=LAST_TASK).contains(&index))
}

pub fn part(job: i64, offset: i64) -> Option<JobId> {
    JobId::new(job, PART | offset).filter(|_| (0..=LAST_TASK).contains(&offset))
}

#[inline(always)]
pub fn parse(cell: &[u8]) -> Option<Id<'_>> {
    let (number, rest) = leading_digits(cell)?;
    let (id, rest) = match rest {
        [b'_', b'[', list @ ..] => return Some(Id::Tasks(number, TaskList::parse(list)?)),
        [b'_', rest @ ..] => leading_digits(rest).map(|(index, rest)| (task(number, index), rest))?,
        [b'+', rest @ ..] => leading_digits(rest).map(|(offset, rest)| (part(number, offset), rest))?,
        _ => (JobId::new(number, 0), rest),
    };
    match rest {
        [] => Some(Id::Job(id?)),
        b".batch" | b".extern" => Some(Id::Step(id?, &rest[1..])),
        [b'.', step @ ..] => is_step(step).then_some(Id::Step(id?, step)),
        _ => None,
    }
}

/// A number, perhaps with the part of a heterogeneous step, or a word such as `interactive`.
fn is_step(name: &[u8]) -> bool {
    !name.is_empty()
        && (name.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'+'))
            || name.iter().all(u8::is_ascii_alphabetic))
}

pub fn text(id: JobId, bump: &Bump) -> &[u8] {
    let (mut text, part) = (bumpalo::collections::Vec::with_capacity_in(21, bump), i64::from(id.part()));
    let mut number = itoa::Buffer::new();
    text.extend_from_slice_copy(number.format(id.job()).as_bytes());
    if part > 0 {
        let (sign, index) = if part >= PART { (b'+', part - PART) } else { (b'_', part - 1) };
        text.push(sign);
        text.extend_from_slice_copy(number.format(index).as_bytes());
    }
    text.into_bump_slice()
}

/// Indexes and ranges between commas, such as `1,3,8-9` or `0-90:3`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TaskList<'a> {
    items: &'a [u8],
    /// `sacct` cut the list short, so there are more tasks.
    pub is_cut: bool,
}

impl<'a> TaskList<'a> {
    /// `text` follows the opening bracket.
    #[cold]
    fn parse(text: &'a [u8]) -> Option<TaskList<'a>> {
        let inner = text.strip_suffix(b"]");
        // `%2` says how many tasks may run at once.
        let mut halves = inner.unwrap_or(text).splitn(2, |&byte| byte == b'%');
        let (items, throttle) = (halves.next()?, halves.next().unwrap_or_default());
        let is_cut = inner.is_none() || items.ends_with(b"...");
        let is_plain = |byte: &u8| matches!(byte, b'0'..=b'9' | b',' | b'-' | b':' | b'.');
        if !items.iter().chain(throttle).all(is_plain) {
            return None;
        }
        // The last item of a list that was cut may have lost digits.
        let items = if is_cut { &items[..memchr::memrchr(b',', items)?] } else { items };
        let mut next = 0;
        for item in items.split(|&byte| byte == b',') {
            next = range(item).filter(|&(first, ..)| first >= next)?.1 + 1;
        }
        Some(TaskList { items, is_cut })
    }

    pub fn indexes(self) -> impl Iterator<Item = i64> + 'a {
        let ranges = self.items.split(|&byte| byte == b',').filter_map(range);
        ranges.flat_map(|(first, last, step)| (first..=last).step_by(step as usize))
    }
}

/// The first index, the last, and the step.
fn range(item: &[u8]) -> Option<(i64, i64, i64)> {
    let (first, rest) = leading_digits(item)?;
    let (last, rest) = rest.strip_prefix(b"-").map_or(Some((first, rest)), leading_digits)?;
    let (step, rest) = rest.strip_prefix(b":").map_or(Some((1, rest)), leading_digits)?;
    (rest.is_empty() && first <= last && last <= LAST_TASK && step > 0).then_some((first, last, step))
}
