//! Some of a tracker's records at one moment, as the input of a view.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use base::Result;
use base::draft::Readers;
use classad::Arena;
use engine::{Context, Wait, WorkerContext};
use hashbrown::HashSet;
use jobs::{Extract, FileUpdates, Updates, Wanted};
use query::Tracked;

use crate::extraction::{Extractors, Schedulers};
use crate::fields::{Decoded, Names};
use crate::files::Files;
use crate::store::{JobKey, Record, Store};

/// A worker takes about this many records at a time.
const RECORDS_PER_MORSEL: usize = 2048;

pub struct Snapshot {
    schedulers: Schedulers,
    names: Arc<Names>,
    files: Arc<Files>,
    keys: HashSet<JobKey>,
    /// By file, and then in order.
    records: Vec<Record>,
}

/// Some of a file's records, and a time that the file reaches after them.
struct Stretch {
    file: u32,
    records: Range<usize>,
    time: Option<f64>,
}

impl Snapshot {
    /// Those records of the ids that are `wanted`.
    pub(crate) fn new(store: &Store, keys: HashSet<JobKey>, wanted: impl Fn(&Record) -> bool) -> Snapshot {
        let mut records = store.records_of(&keys);
        records.retain(wanted);
        let (names, files) = (store.names.clone(), store.files.clone());
        Snapshot { schedulers: store.schedulers, names, files, keys, records }
    }

    /// A file with none of the records counts too, since a run under way lasts until the end of its whole log.
    fn morsels(&self) -> Vec<Vec<Stretch>> {
        let (mut morsels, mut morsel, mut size) = (Vec::new(), Vec::new(), 0);
        for (number, file) in self.files.in_reading_order() {
            let place = |before| {
                self.records.partition_point(|record| (record.file, record.number) < (number, before))
            };
            let times = file.ambiguous_times.iter().map(|&(before, time)| (before, Some(time)));
            let mut start = place(0);
            for (before, time) in times.chain([(u64::MAX, file.last_time)]) {
                let end = place(before);
                while end - start > RECORDS_PER_MORSEL - size {
                    let records = start..start + RECORDS_PER_MORSEL - size;
                    (start, size) = (records.end, 0);
                    morsel.push(Stretch { file: number, records, time: None });
                    morsels.push(std::mem::take(&mut morsel));
                }
                if start < end || time.is_some() {
                    morsel.push(Stretch { file: number, records: start..end, time });
                }
                (size, start) = (size + end - start, end);
            }
        }
        morsels.push(morsel);
        morsels
    }

    fn extract(&self, stretch: &Stretch, extractors: &mut Extractors, arena: &mut Arena) -> FileUpdates {
        let (file, mut updates) = (&self.files.by_number[&stretch.file], Updates::default());
        for record in &self.records[stretch.records.clone()] {
            let fields = Decoded::new(&record.fields, &file.origin.path, &self.names, arena);
            extractors.push(file.scheduler, &file.origin, &fields, &mut updates);
            arena.reset();
        }
        // A record may be about a second job too, whose other records are not here.
        updates.retain(|id| self.keys.contains(&(file.scheduler, id)));
        (updates.last_time, updates.server) = (stretch.time, file.server.clone());
        FileUpdates {
            scheduler: file.scheduler,
            path: file.origin.path.to_string(),
            is_only_file: false,
            updates,
        }
    }
}

impl Tracked for Snapshot {
    fn extracts(
        self: Arc<Self>,
        wanted: &Wanted,
        context: &Arc<Context>,
        wait: Wait<'_>,
    ) -> Result<Vec<Extract>> {
        let (morsels, wanted) = (self.morsels(), wanted.clone());
        let count = morsels.len();
        let work = move |morsel: usize, worker: &mut WorkerContext<'_>| {
            let zone = &worker.context.zone;
            let (mut extractors, mut arena) =
                (Extractors::new(self.schedulers, &wanted, zone), Arena::new(zone.clone()));
            Ok(morsels[morsel]
                .iter()
                .map(|stretch| self.extract(stretch, &mut extractors, &mut arena))
                .collect())
        };
        engine::each(context, count, work, wait)
    }

    fn includes(&self, path: &Path) -> bool {
        self.files.includes(path)
    }

    fn readers(&self, output: &Path) -> Readers {
        self.files.readers(output)
    }
}
