//! What a block of records is, for the sink that knows the formats' fields: the one that feeds the views.

use super::events::Events;

/// Records that come straight from a text file.
pub enum Native<'a> {
    /// Their fields can be read with no search for a name.
    Events(&'a Events<'a>),
    /// They lack each field for which the block has no values.
    Accounting,
}
