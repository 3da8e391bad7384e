//! The archive's folder: its lock, the names of its parts, and files that appear in it whole.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::draft::Draft;
use base::{Error, Result};
use engine::Wait;
use input::try_lock;

/// It stays empty, because Polars refuses a folder that has any other content than Parquet.
const LOCK: &str = ".lock";
const DRAFT: &str = ".draft";

pub struct Folder {
    path: PathBuf,
    /// The system unlocks it however the process ends.
    _lock: File,
}

pub fn is_part(path: &Path) -> bool {
    number(path).is_some()
}

pub fn number(path: &Path) -> Option<u32> {
    let digits = path.file_name()?.to_str()?.strip_prefix("part-")?.strip_suffix(".parquet")?;
    digits.parse().ok().filter(|number| format!("{number:06}") == digits)
}

impl Folder {
    pub fn lock(path: &Path, wait: Wait<'_>) -> Result<Folder> {
        let failed = |error| Error::io(&path.to_string_lossy())(error);
        fs::create_dir_all(path).map_err(failed)?;
        let lock =
            File::options().write(true).create(true).truncate(false).open(path.join(LOCK)).map_err(failed)?;
        while !try_lock(&lock).map_err(failed)? {
            wait()?;
            std::thread::sleep(Duration::from_millis(20));
        }
        // What a run that was killed has left.
        _ = fs::remove_file(path.join(DRAFT));
        Ok(Folder { path: path.to_owned(), _lock: lock })
    }

    /// What must not be taken for input: the whole folder, unless it has logs in it too.
    pub fn own_paths(&self) -> Result<Vec<PathBuf>> {
        let (parts, others): (Vec<_>, Vec<_>) = self.list()?.into_iter().partition(|path| is_part(path));
        Ok(if others.iter().all(|path| path.ends_with(LOCK)) { vec![self.path.clone()] } else { parts })
    }

    fn list(&self) -> Result<Vec<PathBuf>> {
        let list = || fs::read_dir(&self.path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>();
        list().map_err(Error::io(&self.path.to_string_lossy()))
    }

    pub fn part(&self, number: u32) -> PathBuf {
        self.path.join(format!("part-{number:06}.parquet"))
    }

    /// The numbers of the parts, oldest first.
    pub fn numbers(&self) -> Result<Vec<u32>> {
        let mut numbers: Vec<_> = self.list()?.iter().filter_map(|path| number(path)).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// A file to write a part in.
    pub fn draft(&self, number: u32) -> io::Result<Draft> {
        Draft::new(&self.part(number), DRAFT)
    }
}
