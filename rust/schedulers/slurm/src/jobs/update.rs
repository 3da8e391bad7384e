//! What is kept of one allocation, or of steps.

use jobs::facts::{FactSet, Facts, take};

use crate::values::state::State;

/// Flags.
pub const FROM_LOG: u8 = 1;
/// The update has only the usage of steps, which belong to the last allocation before it with the same id.
pub const ONLY_STEPS: u8 = 2;
/// The task is one of a list that `sacct` cut short.
pub const CUT_LIST: u8 = 4;
const HAS_STEPS: u8 = 8;

const HEAD: usize = 10;
const STEPS: usize = 13;

#[derive(Clone, Copy)]
pub struct Head {
    pub state: State,
    pub flags: u8,
    /// Hashes, which are 0 if the record does not say.
    pub cluster: u32,
    pub owner: u32,
}

/// What the steps of one run used.
#[derive(Clone, Copy, Default)]
pub struct Steps {
    /// That of the largest step, or 0.
    pub memory_mb: f64,
    /// The seconds of all steps that `srun` started. If they come to more than the run's, some ran at once.
    pub seconds: u32,
    /// A step's memory is that of its largest task, and the dump does not say how many it had.
    pub lacks_tasks: bool,
}

impl Steps {
    #[inline]
    pub fn with(self, other: Steps) -> Steps {
        Steps {
            memory_mb: self.memory_mb.max(other.memory_mb),
            seconds: self.seconds.saturating_add(other.seconds),
            lacks_tasks: self.lacks_tasks | other.lacks_tasks,
        }
    }

    #[inline]
    fn to_bytes(self) -> [u8; STEPS] {
        let mut bytes = [u8::from(self.lacks_tasks); STEPS];
        bytes[..8].copy_from_slice(&self.memory_mb.to_le_bytes());
        bytes[8..12].copy_from_slice(&self.seconds.to_le_bytes());
        bytes
    }
}

#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub head: Head,
    pub steps: Steps,
    pub packed: &'a [u8],
}

impl<'a> Update<'a> {
    /// Keeps the `wanted` facts. Give `steps` if any may be added later.
    #[inline(always)]
    pub fn write(head: Head, steps: Option<Steps>, facts: &Facts<'_>, wanted: FactSet, out: &mut Vec<u8>) {
        let mut bytes = [head.state as u8; HEAD];
        bytes[1] = head.flags | if steps.is_some() { HAS_STEPS } else { 0 };
        bytes[2..6].copy_from_slice(&head.cluster.to_le_bytes());
        bytes[6..].copy_from_slice(&head.owner.to_le_bytes());
        out.extend_from_slice(&bytes);
        if let Some(steps) = steps {
            out.extend_from_slice(&steps.to_bytes());
        }
        facts.pack(wanted, out);
    }

    #[inline(always)]
    pub fn of(mut bytes: &'a [u8]) -> Update<'a> {
        let [state, flags] = take(&mut bytes);
        let state = State::ALL.get(usize::from(state)).copied().unwrap_or(State::Unknown);
        let (cluster, owner) = (u32::from_le_bytes(take(&mut bytes)), u32::from_le_bytes(take(&mut bytes)));
        let mut steps = Steps::default();
        if flags & HAS_STEPS != 0 {
            steps.memory_mb = f64::from_le_bytes(take(&mut bytes));
            steps.seconds = u32::from_le_bytes(take(&mut bytes));
            steps.lacks_tasks = take(&mut bytes) == [1];
        }
        Update { head: Head { state, flags, cluster, owner }, steps, packed: bytes }
    }

    /// Adds a step to an update that was written, unless that has no room for steps.
    #[inline]
    pub fn add_step(bytes: &mut [u8], step: Steps) -> bool {
        let Update { head, steps, .. } = Update::of(bytes);
        let has_room = head.flags & HAS_STEPS != 0;
        if has_room {
            bytes[HEAD..][..STEPS].copy_from_slice(&steps.with(step).to_bytes());
        }
        has_room
    }
}
