//! `condor_history`, and the parts that it shares with `condor_q`. A [`Selection`] picks the ads, a
//! [`Layout`] formats them, and a [`Listing`] prints them while the engine is still reading.

pub mod ads;
pub mod history;
pub(crate) mod job;
mod layout;
mod listing;
mod search;
pub(crate) mod selection;
pub(crate) mod table;
pub mod userlog;

pub use layout::Directive;
pub(crate) use layout::{Frame, Layout, Output};
pub use listing::{Copied, Listing};
pub use selection::{Selection, Selector};
