//! Locks that keep two runs from changing one checkpoint or archive.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};

/// False if another run has the lock.
pub fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        // The file is open, so only its file system can refuse. Each does so with an error of its own.
        Err(TryLockError::Error(error)) => Err(without_locks(&error)),
    }
}

fn without_locks(error: &io::Error) -> io::Error {
    let why = format!(
        "its file system cannot lock files, which is needed to keep two runs apart: {error}; use a local disk, \
         or mount it with locks (Lustre: `-o flock`; NFS: without `nolock`, and with lockd running)"
    );
    io::Error::new(ErrorKind::ResourceBusy, why)
}
