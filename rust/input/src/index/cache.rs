//! The folder that holds the indexes. Whatever goes wrong here costs only time, so nothing is reported.

use std::env;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use twox_hash::XxHash3_128;

/// Hidden, so that a query of a folder which holds the cache does not list it.
const PREFIX: &str = ".fastlog-index-";

const MAX_BYTES: u64 = 256 << 20;
/// What a file counts for at least, which bounds their number too.
const MIN_FILE_BYTES: u64 = 64 << 10;
/// A process makes room before its first write, and again after this much.
const BYTES_BETWEEN_PRUNINGS: u64 = 16 << 20;

/// The file of one index: a checksum of its name and contents, and then the contents.
pub struct CacheFile {
    folder: PathBuf,
    key: u128,
}

/// `None` if the cache is off.
pub fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(chosen) = variable("FASTLOG_CACHE") {
        return (!chosen.as_os_str().eq_ignore_ascii_case("off")).then_some(chosen);
    }
    let usual = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let caches = variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
    Some(caches.or_else(|| Some(env::home_dir()?.join(usual)))?.join("fastlog"))
}

impl CacheFile {
    pub fn new(folder: PathBuf, key: &[u8]) -> CacheFile {
        CacheFile { folder, key: XxHash3_128::oneshot(key) }
    }

    fn path(&self) -> PathBuf {
        self.folder.join(format!("{PREFIX}{:032x}", self.key))
    }

    fn checksum(&self, contents: &[u8]) -> [u8; 16] {
        (XxHash3_128::oneshot(contents) ^ self.key).to_le_bytes()
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let is_fit =
            |metadata: &Metadata| metadata.is_file() && metadata.len() <= MAX_BYTES && is_ours(metadata);
        // Opening a named pipe would wait for a writer.
        fs::symlink_metadata(self.path()).ok().filter(is_fit)?;
        let mut file = File::open(self.path()).ok()?;
        let metadata = file.metadata().ok().filter(is_fit)?;
        let (mut checksum, mut contents) = ([0; 16], Vec::new());
        file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut contents)).ok()?;
        // The oldest files are pruned first, so one that is in use is kept young.
        if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > Duration::from_secs(3600)) {
            _ = file.set_modified(SystemTime::now());
        }
        (checksum == self.checksum(&contents)).then_some(contents)
    }

    /// Another run sees the old file or the new one, whole. Only the user can read it.
    pub fn write(&self, contents: &[u8]) -> io::Result<()> {
        static ROOM: AtomicU64 = AtomicU64::new(0);
        let size = (contents.len() as u64).max(MIN_FILE_BYTES);
        if size > MAX_BYTES / 2 {
            return Ok(());
        }
        let mut folders = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        folders.recursive(true).create(&self.folder)?;
        if ROOM.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(size)).is_err() {
            prune(&self.folder, MAX_BYTES - BYTES_BETWEEN_PRUNINGS - size)?;
            ROOM.store(BYTES_BETWEEN_PRUNINGS, Ordering::Relaxed);
        }
        let mut draft = tempfile::Builder::new().prefix(PREFIX).tempfile_in(&self.folder)?;
        draft.write_all(&self.checksum(contents))?;
        draft.write_all(contents)?;
        draft.persist(self.path())?;
        Ok(())
    }
}

/// Removes the oldest indexes until the rest fit in `room` bytes.
fn prune(folder: &Path, mut room: u64) -> io::Result<()> {
    let indexes = fs::read_dir(folder)?.flatten();
    let indexes = indexes.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()));
    let mut indexes: Vec<_> = indexes.filter_map(|entry| Some((entry.metadata().ok()?, entry))).collect();
    indexes.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
    for (metadata, entry) in indexes {
        match room.checked_sub(metadata.len().max(MIN_FILE_BYTES)) {
            Some(left) => room = left,
            None => _ = fs::remove_file(entry.path()),
        }
    }
    Ok(())
}

/// In a shared folder, someone else's index could hide records.
#[cfg(unix)]
fn is_ours(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

#[cfg(not(unix))]
fn is_ours(_: &Metadata) -> bool {
    false
}
