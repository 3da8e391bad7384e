//! The bounds that keep one expression from hanging the process or exhausting its memory.

/// How deeply brackets, calls, unary operators and conditionals may nest in one expression.
pub const MAX_NESTING: usize = 1_000;

/// How many operators and attribute references may lie inside one another. A call counts as two.
pub const MAX_DEPTH: usize = 4_000;

/// The work allowed to one evaluation. A step is an operator, a call, a list element or 64 bytes read.
pub const MAX_STEPS: usize = 20_000_000;

/// The bytes of strings and lists that one evaluation may build.
pub const MAX_BYTES: usize = 256 << 20;

pub(crate) const BYTES_PER_STEP: usize = 64;

/// The limit that stopped an evaluation. Unlike the value `error`, no expression can catch it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[repr(u64)] // As wide as the fields of a `Value`, with which it shares a `Result`.
pub enum Abort {
    #[error("the expression takes more than {MAX_STEPS} steps to evaluate")]
    Steps,
    #[error("the expression builds more than {} MiB of values", MAX_BYTES >> 20)]
    Bytes,
    #[error("the expression's references or values nest too deeply")]
    Depth,
}
