//! The sink that gives each batch of records to the extractor of the scheduler that wrote them.

use std::sync::Arc;

use engine::Sink;
use record::Rows;

use super::{Extract, Extractor, FileUpdates, Updates, Wanted};

pub struct Extraction {
    wanted: Wanted,
    has_one_source: bool,
    /// By scheduler, once there has been a record of it.
    extractors: Vec<Option<Box<dyn Extractor>>>,
    /// The file that `updates` are from, its scheduler, and whether it is read as text.
    file: Option<(Arc<str>, usize, bool)>,
    updates: Updates,
    extract: Extract,
}

impl Extraction {
    pub fn new(wanted: &Wanted, has_one_source: bool) -> Extraction {
        let extractors = wanted.schedulers.iter().map(|_| None).collect();
        let (file, updates, extract) = Default::default();
        Extraction { wanted: wanted.clone(), has_one_source, extractors, file, updates, extract }
    }

    fn close_file(&mut self) {
        let Some((path, scheduler, is_text)) = self.file.take() else { return };
        // One archive may hold the records of many files.
        let is_only_file = self.has_one_source && is_text;
        self.extract.push(FileUpdates {
            scheduler,
            path: path.to_string(),
            is_only_file,
            updates: self.updates.take(),
        });
    }
}

impl Sink for Extraction {
    type Output = Extract;

    fn push(&mut self, rows: &Rows<'_>) {
        let schedulers = self.wanted.schedulers;
        let Some(scheduler) = schedulers
            .iter()
            .position(|scheduler| scheduler.formats().iter().any(|format| format.kind == rows.origin.kind))
        else {
            return;
        };
        if !self
            .file
            .as_ref()
            .is_some_and(|file| Arc::ptr_eq(&file.0, &rows.origin.path) && file.1 == scheduler)
        {
            self.close_file();
            self.file = Some((rows.origin.path.clone(), scheduler, rows.is_text()));
        }
        let extractor =
            self.extractors[scheduler].get_or_insert_with(|| schedulers[scheduler].extractor(&self.wanted));
        extractor.push(rows, &mut self.updates);
    }

    fn flush(&mut self) -> Option<Extract> {
        self.close_file();
        (!self.extract.is_empty()).then(|| std::mem::take(&mut self.extract))
    }
}
