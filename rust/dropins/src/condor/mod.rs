//! `condor_history`, and what it shares with `condor_q`: a [`Selection`] picks the ads, a [`Layout`] says how
//! they look, and a [`Listing`] prints them as the engine reads.

pub mod ads;
pub mod history;
pub mod job;
mod layout;
mod listing;
mod selection;
pub mod table;
pub mod userlog;

pub use layout::{Directive, Frame, Layout, Output};
pub use listing::{Copied, Listing, Reach};
pub use selection::{Selection, Selector};
