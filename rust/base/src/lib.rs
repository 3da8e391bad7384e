//! What every other crate builds on. It knows nothing of records or files' formats.

pub mod draft;
mod error;
mod key_table;
pub mod pack;
pub mod simd;

pub use error::{Error, Place, Result};
pub use key_table::KeyTable;
