//! Merges the events that several logs have of one job.

use super::note::{Happening, Note};
use crate::view::facts::{Fact, Facts};

/// Its memory serves one job after another.
#[derive(Default)]
pub struct Timeline<'a> {
    pub events: Vec<Note<'a>>,
    ours: Vec<Note<'a>>,
    theirs: Vec<Note<'a>>,
}

impl<'a> Timeline<'a> {
    /// Adds a log's events. Each log keeps its order, even where its clock went back, and twins that
    /// differ come side by side.
    pub fn add(&mut self, log: impl Iterator<Item = Note<'a>>) {
        self.theirs.clear();
        self.theirs.extend(log);
        let Some(first) = self.theirs.first() else { return };
        let is_reached = |note: &&Note<'_>| covers(note).unwrap_or(note.second()) >= first.second();
        let before = self.events.len() - self.events.iter().rev().take_while(is_reached).count();
        self.ours.clear();
        self.ours.extend(self.events.drain(before..));
        let mut sides = [&self.ours[..], &self.theirs[..]];
        while let [[a, ..], [b, ..]] = sides {
            if (a.second(), a.happening) == (b.second(), b.happening) && a.happening != Happening::Digest {
                self.events.push(*a);
                self.events.extend((a.facts != b.facts).then_some(*b));
                sides = sides.map(|side| &side[1..]);
                continue;
            }
            let next = usize::from(goes_first(sides[1], sides[0]));
            let (note, other) = (sides[next][0], sides[1 - next]);
            if let Some(until) = covers(&note) {
                sides[1 - next] = &other[other.iter().take_while(|note| note.second() < until).count()..];
            }
            self.events.push(note);
            sides[next] = &sides[next][1..];
        }
        self.events.extend(sides.into_iter().flatten());
    }
}

/// Within a second, the order is that of a log that has both events, or else the usual one.
fn goes_first(ours: &[Note<'_>], theirs: &[Note<'_>]) -> bool {
    let (a, b) = (&ours[0], &theirs[0]);
    let comes_later_in = |log: &[Note<'_>], note: &Note<'_>| {
        let mut same_second = log.iter().take(16).take_while(|other| other.second() == note.second());
        !note.happening.is_aside() && same_second.any(|other| other.happening == note.happening)
    };
    if a.second() != b.second() {
        a.second() < b.second()
    } else if covers(a) != covers(b) {
        covers(a) > covers(b)
    } else {
        comes_later_in(ours, b) || (!comes_later_in(theirs, a) && a.happening < b.happening)
    }
}

/// The second up to which a digest stands for the job's events.
fn covers(note: &Note<'_>) -> Option<i64> {
    (note.happening == Happening::Digest).then(|| Facts::of(note.facts).get(Fact::End).unwrap_or(0.0) as i64)
}
