//! Puts a view of jobs on top of a relation of records.

use std::sync::Arc;

use base::Result;
use classad::Name;
use engine::{Context, Stream};
use jobs::{ColumnType, Extract, Extraction, Supply, View, Wanted};

use super::{ColumnInfo, Relation};

pub fn apply(wanted: &Wanted, records: Relation) -> Relation {
    if wanted.view == View::Records {
        return records;
    }
    let (context, of_records) = (records.context.clone(), wanted.clone());
    fold(wanted, context, move || Ok(extract_from(&of_records, &records, records.source_count() == 1)))
}

/// The first step of a view, which may run wherever the files are.
pub fn extract(wanted: &Wanted, records: &Relation) -> Stream<Extract> {
    extract_from(wanted, records, false)
}

pub(super) fn extract_from(wanted: &Wanted, records: &Relation, has_one_source: bool) -> Stream<Extract> {
    let wanted = wanted.clone();
    records.clone().naming(&wanted.own).run(move || Extraction::new(&wanted, has_one_source))
}

/// The other steps. For each pass over the rows, `supply` gives the extracts in file order.
pub fn fold<S: Supply>(
    wanted: &Wanted,
    context: Arc<Context>,
    supply: impl Fn() -> Result<S> + Send + Sync + 'static,
) -> Relation {
    let info = |(name, value_type)| ColumnInfo {
        name: Name::new(name),
        is_time: value_type == ColumnType::Time,
        fixed_type: Some(value_type),
    };
    let mut rows = Relation::of(context, jobs::sources(wanted.clone(), supply));
    rows.infos = Some(wanted.view.columns().map(info).collect());
    rows
}
