//! `condor_history`, and what it shares with `condor_q`: a [`Selection`] picks the ads, a [`Layout`] says how
//! they look, and a [`Listing`] prints them as the engine reads.

pub mod ads;
pub mod history;
pub(crate) mod job;
mod layout;
mod listing;
pub(crate) mod selection;
pub(crate) mod table;
pub mod userlog;

pub use layout::Directive;
pub(crate) use layout::{Frame, Layout, Output};
pub use listing::{Copied, Listing};
pub use selection::{Selection, Selector};
