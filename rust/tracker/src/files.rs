//! The files that records came from. A file stays the same one when it is rotated or renamed.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use base::draft::{Folders, Readers};
use hashbrown::{HashMap, HashSet};
use input::FileRead;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use record::Origin;

/// The most seconds between two of [`File::ambiguous_times`] while the file has records.
const AMBIGUOUS_STEP: f64 = 60.0;

#[derive(Clone)]
pub struct File {
    /// Its path when it was first read, and the kind of its records.
    pub origin: Origin,
    pub scheduler: usize,
    /// Where it is now, unless it is gone.
    pub path: Option<Arc<str>>,
    /// Its first path without any suffix of a rotation, which the files of one log share.
    pub log: Arc<[u8]>,
    /// The number of its log's first file.
    pub first_of_log: u32,
    pub readers: Readers,
    pub server: Option<Vec<u8>>,
    /// The time of its last record, to which runs under way are counted.
    pub last_time: Option<f64>,
    /// Some of its times in the hour that repeats when the clocks go back, each after its record's number. Only
    /// their order tells which of the two hours a time is in, and one job's records are too few to show it.
    pub ambiguous_times: Vec<(u64, f64)>,
}

impl File {
    pub fn note_time(&mut self, number: u64, time: f64, zone: &TimeZone) {
        let is_ambiguous =
            |time: Timestamp| zone.to_ambiguous_timestamp(zone.to_datetime(time)).is_ambiguous();
        if self.last_time.replace(time) != Some(time)
            && self.ambiguous_times.last().is_none_or(|&(_, last)| (time - last).abs() >= AMBIGUOUS_STEP)
            && Timestamp::from_second(time as i64).is_ok_and(is_ambiguous)
        {
            self.ambiguous_times.push((number, time));
        }
    }
}

/// Files are numbered in the order in which they were first read.
#[derive(Clone, Default)]
pub struct Files {
    pub by_number: BTreeMap<u32, File>,
    by_path: HashMap<Arc<str>, u32>,
    first_of_log: HashMap<Arc<[u8]>, u32>,
}

impl Files {
    pub fn insert(&mut self, number: u32, mut file: File) {
        file.first_of_log = *self.first_of_log.entry(file.log.clone()).or_insert(number);
        self.by_path.extend(file.path.clone().map(|path| (path, number)));
        self.by_number.insert(number, file);
    }

    pub fn add(&mut self, read: &FileRead, origin: &Origin, scheduler: usize) -> u32 {
        let number = self.by_number.last_key_value().map_or(0, |(last, _)| last + 1);
        let file = File {
            origin: origin.clone(),
            scheduler,
            path: Some(read.path.clone()),
            log: read.log().into(),
            first_of_log: number,
            readers: read.readers,
            server: None,
            last_time: None,
            ambiguous_times: Vec::new(),
        };
        self.insert(number, file);
        number
    }

    /// Moves each known file to the path at which a read has found it, and gives its number.
    pub fn locate(&mut self, sources: &[Option<FileRead>]) -> Vec<Option<u32>> {
        let number = |read: &Option<FileRead>| self.by_path.get(read.as_ref()?.continues.as_ref()?).copied();
        let numbers: Vec<_> = sources.iter().map(number).collect();
        for path in sources.iter().flatten().flat_map(|read| read.continues.iter().chain([&read.path])) {
            let file = self.by_path.remove(path).and_then(|number| self.by_number.get_mut(&number));
            file.into_iter().for_each(|file| file.path = None);
        }
        for (read, number) in sources.iter().zip(&numbers).filter_map(|(read, &n)| read.as_ref().zip(n)) {
            if let Some(file) = self.by_number.get_mut(&number) {
                (file.path, file.readers) = (Some(read.path.clone()), read.readers);
                self.by_path.insert(read.path.clone(), number);
            }
        }
        numbers
    }

    /// Keeps the files that are at one of the `paths`, or have one of the `numbers`.
    pub fn retain(&mut self, paths: &HashSet<&str>, numbers: &HashSet<u32>) {
        for (number, file) in std::mem::take(self).by_number {
            if numbers.contains(&number) || file.path.as_deref().is_some_and(|path| paths.contains(path)) {
                self.insert(number, file);
            }
        }
    }

    /// The files of one log stay together.
    pub fn in_reading_order(&self) -> Vec<(u32, &File)> {
        let mut files: Vec<_> = self.by_number.iter().map(|(&number, file)| (number, file)).collect();
        files.sort_by_key(|(_, file)| file.first_of_log);
        files
    }

    pub fn includes(&self, path: &Path) -> bool {
        let is_at =
            |real: &Path, known: &str| Path::new(known).canonicalize().is_ok_and(|known| known == real);
        path.canonicalize().is_ok_and(|real| self.by_path.keys().any(|known| is_at(&real, known)))
    }

    /// Those who could read all of the files, and so may read an output at `output`.
    pub fn readers(&self, output: &Path) -> Readers {
        let (mut readers, mut folders) = (Readers::Everyone, Folders::outside(output));
        for file in self.by_number.values() {
            let path = file.path.as_deref().unwrap_or(&file.origin.path);
            readers = readers.and(file.readers).and(folders.readers(Path::new(path)));
        }
        readers
    }
}
