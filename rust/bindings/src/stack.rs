//! Room on the stack for expressions, whatever thread Python calls from.
//!
//! Parsing, evaluating, cloning, printing and dropping an expression all recurse as deep as it nests.

use std::ops::Deref;

/// At the language's limits on nesting, an optimised build takes 2 MiB.
const NEEDED_BYTES: usize = 6 << 20;
const NEW_BYTES: usize = 16 << 20;

/// Runs `work` on a stack of its own if the thread's has too little left.
#[inline]
pub fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(NEEDED_BYTES, NEW_BYTES, work)
}

/// Holds expressions for a Python object, which any thread may be the one to drop.
pub struct Deep<T>(Option<T>);

impl<T> From<T> for Deep<T> {
    fn from(value: T) -> Self {
        Deep(Some(value))
    }
}

impl<T> Deref for Deep<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only dropping takes the value")
    }
}

impl<T> Drop for Deep<T> {
    fn drop(&mut self) {
        with_room(|| self.0 = None);
    }
}
