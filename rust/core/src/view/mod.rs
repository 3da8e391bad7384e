//! Views reshape the records of any format into rows with one schema.

use crate::query::{Demand, Relation};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    /// The records as they are.
    #[default]
    Records,
}

impl View {
    pub fn named(name: &str) -> Option<View> {
        (name == "records").then_some(View::Records)
    }

    /// What the view needs of the records, given what the query needs of the view.
    pub fn demand(self, of_view: &Demand) -> Demand {
        of_view.clone()
    }
}

pub fn apply(view: View, records: Relation, _demand: &Demand) -> Relation {
    match view {
        View::Records => records,
    }
}
