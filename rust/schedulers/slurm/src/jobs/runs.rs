//! Makes one run of all the records that tell of it, and says which runs are of one job.

use bumpalo::Bump;
use jobs::facts::Fact::*;
use jobs::facts::{DESCRIPTION, EVERYTHING, Facts, RESOURCES, State as Outcome, set};

use super::update::{FROM_LOG, Head, ONLY_STEPS, Update};
use crate::values::state::State;

/// Requeuing gives a job a new submission time, this close to the end of its last run. Ids take longer to wrap.
const LONGEST_REQUEUE: f64 = 7.0 * 86_400.0;

/// How many of an id's latest runs a record is compared with. They are in order, so its own is among them.
const NEARBY: usize = 16;

/// One allocation, which may never have started.
pub struct Run<'a> {
    pub head: Head,
    pub facts: Facts<'a>,
}

/// Makes `run` the facts of an update, with those that follow from its state and its steps.
#[inline(always)]
pub fn unpack<'a>(Update { head, steps, packed }: Update<'a>, run: &mut Facts<'a>) {
    run.unpack(packed);
    end_as(head.state, run);
    if steps.memory_mb > 0.0 && run.get(Starts) != Some(0.0) {
        run.set(MemoryUsed, steps.memory_mb);
        let caveat: Option<&[u8]> = if steps.lacks_tasks && run.get(Cpus) != Some(1.0) {
            Some(b"largest task")
        } else if run.get(Wall).is_some_and(|wall| f64::from(steps.seconds) > 1.05 * wall + 10.0) {
            Some(b"largest step")
        } else {
            run.has(Multiplier).then_some(b"several nodes")
        };
        run.set_text(MemoryCaveat, caveat);
    }
}

#[inline(always)]
fn end_as(state: State, run: &mut Facts<'_>) {
    run.outcome = match state {
        State::Completed => Some(Outcome::Succeeded),
        State::Failed | State::NodeFail | State::OutOfMemory | State::Stopped => Some(Outcome::Failed),
        State::Cancelled => Some(Outcome::Removed),
        State::Requeued => Some(Outcome::Requeued),
        State::Preempted => Some(Outcome::Evicted),
        State::Running | State::Suspended | State::Resizing => Some(Outcome::Running),
        State::Unknown | State::Pending | State::Revoked => None,
    };
    if state == State::Unknown {
        return;
    }
    run.set(Evictions, f64::from(matches!(state, State::Requeued | State::Preempted)));
    run.replace(Wasted, if state.is_exit() || state.is_under_way() { Some(0.0) } else { run.get(Wall) });
    match state {
        State::NodeFail => run.set(Fault, 1.0),
        State::OutOfMemory => run.set(OutOfMemory, 1.0),
        _ if state.is_under_way() => {
            run.set(AsOf, run.get(Start).zip(run.get(Wall)).map(|(start, wall)| start + wall))
        }
        _ => {}
    }
}

/// Leaves in `runs` each run of one id once, those of a job together and in order of time.
pub fn gather<'a>(updates: impl Iterator<Item = Update<'a>>, runs: &mut Vec<Run<'a>>, bump: &'a Bump) {
    runs.clear();
    let mut updates = updates.peekable();
    while let Some(mut update) = updates.next() {
        while let Some(more) = updates.next_if(|next| next.head.flags & ONLY_STEPS != 0) {
            update.steps = update.steps.with(more.steps);
        }
        if update.head.flags & ONLY_STEPS == 0 {
            runs.push(Run { head: update.head, facts: Facts::default() });
            runs.last_mut().into_iter().for_each(|run| unpack(update, &mut run.facts));
        }
    }
    if runs.len() < 2 {
        return;
    }
    undo_resizing(runs);
    // A time or a cluster that some of the records lack cannot order them.
    let time = [Submit, Start].into_iter().find(|&fact| runs.iter().all(|run| run.facts.has(fact)));
    let time_of = |run: &Run<'_>| {
        time.map_or(run.facts.get(Submit).or(run.facts.get(Start)), |fact| run.facts.get(fact))
    };
    let has_clusters = runs.iter().all(|run| run.head.cluster != 0);
    let order = |run: &Run<'_>| {
        let seconds = |time: Option<f64>| time.map_or(i64::MAX, |time| time as i64);
        (
            if has_clusters { run.head.cluster } else { 0 },
            seconds(time_of(run)),
            seconds(run.facts.get(Start)),
        )
    };
    runs.sort_by_key(order);
    let mut count = 1;
    for next in 1..runs.len() {
        let (kept, rest) = runs.split_at_mut(next);
        match kept[..count].iter_mut().rev().take(NEARBY).find(|run| run.is_same_as(&rest[0])) {
            Some(run) => run.absorb(&mut rest[0], bump),
            None => {
                runs.swap(count, next);
                count += 1;
            }
        }
    }
    runs.truncate(count);
}

/// When a job shrinks, `sacct` starts a new row whose submission is the time of the change. This gives that row
/// the first submission back, so that the two are one run.
fn undo_resizing(runs: &mut [Run<'_>]) {
    for at in (0..runs.len()).rev() {
        let Run { head, facts } = &runs[at];
        let Some(submit) =
            facts.get(Submit).filter(|_| head.state == State::Resizing && head.flags & FROM_LOG == 0)
        else {
            continue;
        };
        let (head, start, changed) = (*head, facts.get(Start), facts.get(AsOf));
        let next = runs.get(at + 1).and_then(|next| next.facts.get(Submit));
        for run in runs.iter_mut().filter(|run| agree(run.head.cluster, head.cluster)) {
            let its_submit = run.facts.get(Submit);
            let goes_on = match start {
                Some(_) => run.facts.get(Start) == start || its_submit == changed,
                None => its_submit == next,
            };
            if goes_on && its_submit > Some(submit) {
                run.facts.set(Submit, submit);
            }
        }
    }
}

/// Whether two hashes are equal, or one is of a field that its record lacks.
fn agree(first: u32, second: u32) -> bool {
    first == second || first == 0 || second == 0
}

impl<'a> Run<'a> {
    pub fn has_started(&self) -> bool {
        self.facts.get(Starts) != Some(0.0)
    }

    fn has_ended(&self) -> bool {
        match self.head.state {
            State::Unknown => self.facts.has(End),
            state => state != State::Pending && !state.is_under_way(),
        }
    }

    fn is_from_sacct(&self) -> bool {
        self.head.flags & FROM_LOG == 0
    }

    /// From its start to its end, or to when it was last seen running.
    fn span(&self) -> Option<(f64, f64)> {
        let (facts, start) = (&self.facts, self.facts.get(Start)?);
        Some((start, facts.get(End).unwrap_or(start + facts.get(Wall).unwrap_or(0.0))))
    }

    fn is_same_as(&self, other: &Run<'_>) -> bool {
        let is_same_time = match (self.facts.get(Submit), other.facts.get(Submit), self.span(), other.span())
        {
            (Some(first), Some(second), ..) => first == second,
            _ if self.head.state == State::Resizing || other.head.state == State::Resizing => true,
            (.., Some(first), Some(second)) => first.0 <= second.1 && second.0 <= first.1,
            _ => true,
        };
        is_same_time
            && agree(self.head.cluster, other.head.cluster)
            && agree(self.head.owner, other.head.owner)
    }

    /// Becomes the better of two records of one run, completed from the other.
    fn absorb(&mut self, other: &mut Run<'a>, bump: &'a Bump) {
        let rank = |run: &Run<'_>| {
            let (state, reach) = (run.head.state, run.span().map(|(_, end)| end));
            (
                run.has_ended(),
                state != State::Unknown,
                state != State::Resizing,
                run.has_started(),
                run.is_from_sacct(),
                reach,
                run.facts.get(Wall),
            )
        };
        if rank(other) >= rank(self) {
            std::mem::swap(self, other);
        }
        let is_alike = (self.has_ended(), self.has_started()) == (other.has_ended(), other.has_started());
        let is_resized = other.head.state == State::Resizing;
        // The other's ending may be of another kind, as when `sacct` says REQUEUED and the log NODE_FAIL.
        let of_ending = set(&[Reason, ExitCode, Signal, Fault, OutOfMemory]);
        let missing = match self.head.state == other.head.state {
            _ if is_resized => DESCRIPTION,
            _ if !is_alike && other.head.state != State::Unknown => DESCRIPTION | RESOURCES,
            true if self.has_ended() => EVERYTHING,
            _ => !of_ending,
        };
        self.facts.fill(&other.facts, missing, bump);
        (self.head.cluster, self.head.owner) =
            (self.head.cluster.max(other.head.cluster), self.head.owner.max(other.head.owner));
        if !is_resized && self.is_from_sacct() && other.is_from_sacct() {
            self.join(other);
        }
        end_as(self.head.state, &mut self.facts);
    }

    /// `sacct --truncate` cuts a run at the ends of its window, so two dumps may each have a piece of it.
    fn join(&mut self, other: &Run<'_>) {
        let (Some(own), Some(its)) = (self.span(), other.span()) else { return };
        if its.0 < own.0 {
            let overlap = (its.1.min(own.1) - own.0).max(0.0);
            let walls = self.facts.get(Wall).zip(other.facts.get(Wall));
            self.facts.set(Wall, walls.map(|(own, its)| (own + its - overlap).max(own).max(its)));
            self.facts.set(Start, its.0);
        }
    }

    /// Whether `next`, which has the same id, is the same job queued again.
    pub fn is_followed_by(&self, next: &Run<'_>) -> bool {
        // A run that was never seen to end was requeued in a dump that lacks `--duplicates`.
        let may_go_on = matches!(self.head.state, State::Requeued | State::NodeFail | State::Preempted)
            || !self.has_ended();
        let last_seen = self.facts.get(End).or(self.span().map(|(_, end)| end)).or(self.facts.get(Submit));
        let submitted = next.facts.get(Submit).or(next.facts.get(Start));
        may_go_on
            && agree(self.head.cluster, next.head.cluster)
            && agree(self.head.owner, next.head.owner)
            && last_seen.zip(submitted).is_none_or(|(last, submitted)| submitted - last <= LONGEST_REQUEUE)
    }

    /// Ends a run that a later one shows to be over.
    pub fn close(&mut self) {
        if self.head.state.is_under_way() {
            self.facts.forget(set(&[AsOf]));
            end_as(State::Requeued, &mut self.facts);
        }
    }
}
