//! Undoes compression and byte-order marks.

use std::io::{self, BufReader, ErrorKind, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub type Reader = Box<dyn Read + Send>;

/// Enough of a file's start to tell how it is encoded.
pub const MAGIC_BYTES: usize = 8;

#[derive(Clone, Copy, Debug)]
enum Compression {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

fn compression(head: &[u8]) -> Option<Compression> {
    match head {
        [0x1f, 0x8b, ..] => Some(Compression::Gzip),
        // Parallel compressors put a skippable frame first.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Compression::Zstd),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Compression::Xz),
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => Some(Compression::Bzip2),
        _ => None,
    }
}

/// The stored bytes are the text itself, so they can be read from any offset.
pub fn is_plain(head: &[u8]) -> bool {
    let has_mark = matches!(head, [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    !has_mark && compression(head).is_none()
}

/// The text of a file. The stored bytes that it consumes are added to `progress`.
pub fn text(stored: impl Read + Send + 'static, progress: Arc<AtomicU64>) -> io::Result<Reader> {
    let (head, stored) = peek(Counted { stored, progress }, MAGIC_BYTES)?;
    let buffered = |stored| BufReader::with_capacity(128 << 10, stored);
    let decompressed: Reader = match compression(&head) {
        None => stored,
        Some(Compression::Gzip) => Box::new(flate2::bufread::MultiGzDecoder::new(buffered(stored))),
        Some(Compression::Xz) => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(buffered(stored))),
        Some(Compression::Bzip2) => Box::new(bzip2::bufread::MultiBzDecoder::new(buffered(stored))),
        Some(Compression::Zstd) => {
            let mut decoder = zstd::Decoder::with_buffer(buffered(stored))?;
            decoder.window_log_max(31)?; // what `zstd --long=31` writes
            Box::new(decoder)
        }
    };
    let decompressed = match compression(&head) {
        Some(compression) => Box::new(Explained { decompressed, compression }),
        None => decompressed,
    };
    let mut transcoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    Ok(Box::new(transcoder.utf8_passthru(true).strip_bom(true).build(decompressed)))
}

/// The first `count` bytes, and a reader that still gives them.
pub fn peek(mut reader: impl Read + Send + 'static, count: usize) -> io::Result<(Arc<[u8]>, Reader)> {
    let mut head = Vec::new();
    reader.by_ref().take(count as u64).read_to_end(&mut head)?;
    let head: Arc<[u8]> = head.into();
    Ok((head.clone(), Box::new(io::Cursor::new(head).chain(reader))))
}

/// Decoders say little more than "unexpected end of file".
struct Explained {
    decompressed: Reader,
    compression: Compression,
}

impl Read for Explained {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        self.decompressed.read(space).map_err(|error| {
            let name = format!("{:?}", self.compression).to_lowercase();
            match error.kind() {
                _ if error.raw_os_error().is_some() => error,
                kind @ ErrorKind::UnexpectedEof => {
                    io::Error::new(kind, format!("the {name} data is cut short"))
                }
                kind => io::Error::new(kind, format!("the {name} data is corrupt: {error}")),
            }
        })
    }
}

struct Counted<R> {
    stored: R,
    progress: Arc<AtomicU64>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        let count = self.stored.read(space)?;
        self.progress.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
