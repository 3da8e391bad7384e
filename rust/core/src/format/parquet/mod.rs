//! Parquet files, read by row group and column rather than as text.

use std::sync::Arc;

use crate::engine::{Feed, Source};
use crate::format::Hints;
use crate::input::Storage;
use crate::query::Demand;
use crate::{Error, Result};

pub const MAGIC: &[u8] = b"PAR1";

/// `None` if there is nothing to read.
pub fn open(
    path: &str,
    _stored: Storage,
    _hints: &Hints,
    _demand: &Demand,
    _feed: &mut Feed<'_>,
) -> Result<Option<Arc<dyn Source>>> {
    Err(Error::format(path, "Parquet cannot be read yet"))
}
