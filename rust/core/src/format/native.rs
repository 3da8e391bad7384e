//! What a block of records is, for the sink that knows the formats' fields: the one that feeds the views.

use super::accounting;
use super::events::Events;

/// Records that come straight from a text file, whose fields can be read with no search for a name.
pub enum Native<'a> {
    Events(&'a Events<'a>),
    Accounting(&'a accounting::Rows<'a>),
}
