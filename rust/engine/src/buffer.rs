//! A worker's reusable read buffer.

use std::io;

const PAGE: usize = 4096;

/// Above this, memory that one huge record needed is given back.
const KEPT_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Buffer {
    memory: Vec<u8>,
    start: usize,
    len: usize,
    /// The file offset of the first byte.
    offset: u64,
}

impl Buffer {
    /// Empties the buffer, to be filled from `offset` of a file.
    pub fn restart(&mut self, offset: u64) {
        if self.memory.len() > KEPT_BYTES {
            self.memory = Vec::new();
        }
        (self.offset, self.len) = (offset, 0);
        self.start = self.aligned_start(&self.memory);
    }

    /// Appends up to `wanted` bytes, and tells how many. `read` gets the file offset and the space to fill;
    /// when it returns 0 the file has ended.
    pub fn fill(
        &mut self,
        wanted: usize,
        mut read: impl FnMut(u64, &mut [u8]) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let (before, goal) = (self.len, self.len + wanted);
        self.reserve(goal);
        while self.len < goal {
            match read(self.end(), &mut self.memory[self.start + self.len..self.start + goal]) {
                Ok(0) => break,
                Ok(count) => self.len += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(self.len - before)
    }

    pub fn extend(&mut self, bytes: &[u8]) {
        self.reserve(self.len + bytes.len());
        self.memory[self.start + self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.memory.get(self.start..self.start + self.len).unwrap_or_default()
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The file offset just past the last byte.
    pub fn end(&self) -> u64 {
        self.offset + self.len as u64
    }

    fn reserve(&mut self, len: usize) {
        if self.start + len > self.memory.len() {
            let mut memory = vec![0; len + len / 2 + PAGE];
            let start = self.aligned_start(&memory);
            memory[start..start + self.len].copy_from_slice(self.bytes());
            (self.memory, self.start) = (memory, start);
        }
    }

    /// Keeps each byte at the same place in its page as in the file. On AMD processors the kernel's copy is
    /// four times slower when the two differ by less than 32, as they would with `malloc`'s own alignment.
    fn aligned_start(&self, memory: &[u8]) -> usize {
        (self.offset as usize).wrapping_sub(memory.as_ptr().addr()) % PAGE
    }
}
