//! The sink that encodes new records, and finds the jobs that each is about.

use std::sync::{Arc, Mutex, PoisonError};

use classad::{Attributes, Name, name_key};
use engine::Sink;
use hashbrown::HashMap;
use jiff::tz::TimeZone;
use jobs::{JobId, Site, UpdateRole, Updates, View, Wanted};
use record::{Origin, Row, Rows, ScanRequest};

use crate::extraction::{Extractors, Schedulers, scheduler_of};
use crate::fields::{self, Names};

/// What a record says, as far as filing it takes.
pub struct Filing {
    pub ids: Vec<(JobId, UpdateRole)>,
    pub time: Option<f64>,
    pub server: Option<Vec<u8>>,
}

pub struct Classifier {
    schedulers: Schedulers,
    wanted: Wanted,
    extractors: Extractors,
}

impl Classifier {
    pub fn new(schedulers: Schedulers, zone: &TimeZone) -> Classifier {
        // A record is kept if any column of any view could use it.
        let everything = ScanRequest { lists_all: true, ..ScanRequest::default() };
        let wanted = Wanted::new(View::Report, &everything, Site::default(), schedulers);
        Classifier { schedulers, extractors: Extractors::new(schedulers, &wanted, zone), wanted }
    }

    pub fn classify(&mut self, scheduler: usize, origin: &Origin, record: &dyn Attributes) -> Filing {
        let mut updates = Updates::default();
        self.extractors.push(scheduler, origin, record, &mut updates);
        let id = |index| (updates.id(index), self.schedulers[scheduler].role(updates.get(index)));
        Filing { ids: (0..updates.len()).map(id).collect(), time: updates.last_time, server: updates.server }
    }
}

/// Records that follow each other in one file.
pub struct NewRecords {
    /// The file's place among the sources of the read.
    pub source: usize,
    pub origin: Origin,
    pub scheduler: usize,
    pub records: Vec<(Filing, Arc<[u8]>)>,
}

pub struct Intake {
    classifier: Classifier,
    names: Arc<Mutex<Names>>,
    /// This worker's copy of the numbers in `names`, by [`Name::key`].
    numbers: HashMap<u64, u32>,
    /// By scheduler, the fields that it reads. A record may have some, such as `record_type`, and not list them.
    needed: Vec<Vec<Name>>,
    /// The keys of the current record's fields so far.
    keys: Vec<u64>,
    bytes: Vec<u8>,
    output: Vec<NewRecords>,
}

impl Intake {
    pub fn new(schedulers: Schedulers, zone: &TimeZone, names: Arc<Mutex<Names>>) -> Intake {
        let classifier = Classifier::new(schedulers, zone);
        let needed = schedulers.iter().map(|scheduler| scheduler.fields(&classifier.wanted)).collect();
        let (numbers, keys, bytes, output) = Default::default();
        Intake { classifier, names, numbers, needed, keys, bytes, output }
    }

    fn encode(&mut self, scheduler: usize, row: &Row<'_>) -> Arc<[u8]> {
        self.bytes.clear();
        self.keys.clear();
        let needed = self.needed[scheduler].iter();
        let needed = needed.filter_map(|name| Some((name.as_bytes(), row.fields.get(name, row.arena)?)));
        for (name, field) in needed.chain(row.fields.all(row.arena).iter().copied()) {
            let key = name_key(name);
            if !self.keys.contains(&key) {
                self.keys.push(key);
                let number = || self.names.lock().unwrap_or_else(PoisonError::into_inner).number(name);
                let number = *self.numbers.entry(key).or_insert_with(number);
                fields::encode(number, field, row.arena, &mut self.bytes);
            }
        }
        self.bytes[..].into()
    }
}

impl Sink for Intake {
    type Output = Vec<NewRecords>;

    fn push(&mut self, rows: &Rows<'_>) {
        let Some(scheduler) = scheduler_of(rows.origin.kind, self.classifier.schedulers) else { return };
        let mut records = Vec::with_capacity(rows.len());
        rows.for_each(|row| {
            let filing = self.classifier.classify(scheduler, row.origin, row.fields);
            let bytes = if filing.ids.is_empty() { Arc::default() } else { self.encode(scheduler, row) };
            records.push((filing, bytes));
        });
        let source = rows.position(0).source as usize;
        self.output.push(NewRecords { source, origin: rows.origin.clone(), scheduler, records });
    }

    fn flush(&mut self) -> Option<Vec<NewRecords>> {
        (!self.output.is_empty()).then(|| std::mem::take(&mut self.output))
    }
}
