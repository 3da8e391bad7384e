//! The schedulers and file formats that a plan may use. Queries know none of them by name.

use format::Formats;
use input::TableFormat;
use jobs::Scheduler;
use record::ScanRequest;

/// Makes the reader of table files for a query that needs only so much of them.
pub type TableReader = fn(ScanRequest, Formats) -> Box<dyn TableFormat>;

#[derive(Clone)]
pub struct Registry {
    pub schedulers: &'static [&'static dyn Scheduler],
    pub formats: Formats,
    pub(super) tables: TableReader,
}

impl Registry {
    pub fn new(schedulers: &'static [&'static dyn Scheduler], tables: TableReader) -> Registry {
        let formats = schedulers.iter().flat_map(|scheduler| scheduler.formats()).copied().collect();
        Registry { schedulers, formats, tables }
    }
}
