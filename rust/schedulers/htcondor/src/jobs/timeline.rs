//! Merges the events that several logs have of one job.

use super::update::Update;

/// Its memory serves one job after another.
#[derive(Default)]
pub struct Timeline<'a> {
    pub events: Vec<Update<'a>>,
    ours: Vec<Update<'a>>,
    theirs: Vec<Update<'a>>,
}

impl<'a> Timeline<'a> {
    /// Adds a log's events. Each log keeps its order, even where its clock went back. An event that both have is
    /// kept once, or twice in a row if its facts differ.
    pub fn add(&mut self, log: impl Iterator<Item = Update<'a>>) {
        self.theirs.clear();
        self.theirs.extend(log);
        let Some(first) = self.theirs.first() else { return };
        let overlap = self.events.iter().rev().take_while(|event| event.second() >= first.second()).count();
        self.ours.clear();
        self.ours.extend(self.events.drain(self.events.len() - overlap..));
        let mut sides = [&self.ours[..], &self.theirs[..]];
        while let [[a, ..], [b, ..]] = sides {
            if (a.second(), a.kind) == (b.second(), b.kind) {
                self.events.push(*a);
                self.events.extend((a.facts != b.facts).then_some(*b));
                sides = sides.map(|side| &side[1..]);
                continue;
            }
            let next = usize::from(goes_first(sides[1], sides[0]));
            self.events.push(sides[next][0]);
            sides[next] = &sides[next][1..];
        }
        self.events.extend(sides.into_iter().flatten());
    }
}

/// Within a second, the order is that of a log that has both events, or else the usual one.
fn goes_first(ours: &[Update<'_>], theirs: &[Update<'_>]) -> bool {
    let (a, b) = (&ours[0], &theirs[0]);
    let comes_later_in = |log: &[Update<'_>], event: &Update<'_>| {
        let mut same_second = log.iter().take(16).take_while(|other| other.second() == event.second());
        event.kind.changes_state() && same_second.any(|other| other.kind == event.kind)
    };
    if a.second() != b.second() {
        a.second() < b.second()
    } else {
        comes_later_in(ours, b) || (!comes_later_in(theirs, a) && a.kind < b.kind)
    }
}
