//! Gives single records to the extractors of their schedulers.

use classad::Attributes;
use jiff::tz::TimeZone;
use jobs::{Extractor, Scheduler, Updates, Wanted};
use record::{Extent, Kind, Origin, Position, Records, Rows, Scratch, Selection};

pub type Schedulers = &'static [&'static dyn Scheduler];

/// The place in the list of the scheduler that writes records of this kind.
pub fn scheduler_of(kind: Kind, schedulers: Schedulers) -> Option<usize> {
    schedulers.iter().position(|scheduler| scheduler.formats().iter().any(|format| format.kind == kind))
}

pub struct Extractors {
    schedulers: Schedulers,
    wanted: Wanted,
    /// By scheduler, once there has been a record of it.
    extractors: Vec<Option<Box<dyn Extractor>>>,
    scratch: Scratch,
}

impl Extractors {
    pub fn new(schedulers: Schedulers, wanted: &Wanted, zone: &TimeZone) -> Extractors {
        let extractors = schedulers.iter().map(|_| None).collect();
        Extractors { schedulers, wanted: wanted.clone(), extractors, scratch: Scratch::new(zone) }
    }

    pub fn push(&mut self, scheduler: usize, origin: &Origin, record: &dyn Attributes, out: &mut Updates) {
        let batch = Records::new(1, |row, each| each(row, record));
        let extent = Extent { origin, start: Position::default(), text: &[] };
        self.extractors[scheduler]
            .get_or_insert_with(|| self.schedulers[scheduler].extractor(&self.wanted))
            .push(&Rows::new(&batch, Selection::all(1), extent, &self.scratch), out);
        self.scratch.arena.reset();
    }
}
