//! How many jobs are in each state. DAGMan and other scheduler universe jobs are counted apart.

use classad::{Ad, Expr, Name, Value};

use super::gather::Entry;
use super::state::State;

const STATES: [(State, &str); 6] = [
    (State::Completed, "Completed"),
    (State::Removed, "Removed"),
    (State::Idle, "Idle"),
    (State::Running, "Running"),
    (State::Held, "Held"),
    (State::Suspended, "Suspended"),
];

/// The blanks that `condor_q` prints in place of the totals for all users, which a file does not have.
const TRAILING_BLANKS: usize = 51;

#[derive(Default)]
pub struct Totals {
    jobs: [i64; STATES.len()],
    schedulers: [i64; STATES.len()],
}

impl Totals {
    pub fn of(entries: &[Entry]) -> Totals {
        let mut totals = Totals::default();
        for entry in entries.iter().filter(|entry| entry.id.proc >= 0) {
            let counts = if entry.is_scheduler { &mut totals.schedulers } else { &mut totals.jobs };
            STATES.iter().position(|&(state, _)| Some(state) == entry.state).inspect(|&at| counts[at] += 1);
        }
        totals
    }

    pub fn line(&self) -> Vec<u8> {
        let by_state =
            STATES.iter().zip(self.jobs).map(|((_, word), count)| format!("{count} {}", word.to_lowercase()));
        let (all, by_state) = (self.jobs.iter().sum::<i64>(), by_state.collect::<Vec<_>>().join(", "));
        format!("Total for query: {all} jobs; {by_state}{:TRAILING_BLANKS$}\n\n", "").into()
    }

    pub fn ad(&self) -> Ad {
        let mut ad = Ad::default();
        ad.insert(Name::new("MyType"), Expr::constant(Value::Str(b"Summary")));
        for (prefix, counts) in [("", &self.jobs[..]), ("Scheduler", &self.schedulers[..STATES.len() - 1])] {
            let by_state = STATES.iter().zip(counts).map(|(&(_, word), &count)| (word, count));
            for (word, count) in by_state.chain([("Jobs", counts.iter().sum())]) {
                ad.insert(Name::new([prefix, word].concat()), Expr::constant(Value::Int(count)));
            }
        }
        ad
    }
}
