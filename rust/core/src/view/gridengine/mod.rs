//! Makes jobs of accounting rows. Most rows are a whole job; the [`Ledger`] brings the others together.

mod entries;
mod holding;
mod ledger;
mod repeats;
mod settled;

pub use self::entries::{Entries, Entry, Role};
pub use self::ledger::Ledger;
pub use self::settled::Settled;
