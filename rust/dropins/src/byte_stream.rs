//! Streams output that is formatted from data already in memory, in parallel or on one thread.

use std::sync::Arc;

use classad::{Arena, Attributes, Listed};
use fastlog_core::Result;
use fastlog_core::engine::{Context, Sink, Wait};
use fastlog_core::output::text::printable_lines;
use fastlog_core::output::{ByteStream, Framed};
use fastlog_core::query::Relation;
use fastlog_core::query::table::{self, MemoryTable};
use fastlog_core::record::Rows;

/// A source of `count` empty rows, whose offsets are their indexes. It lets the engine's workers run a
/// parallel loop.
pub fn numbers(context: &Arc<Context>, count: usize) -> Relation {
    struct Numbers(usize);

    impl MemoryTable for Numbers {
        fn rows(&self) -> usize {
            self.0
        }

        fn row(&self, _: usize, each: &mut dyn FnMut(&dyn Attributes)) {
            each(&Listed::new(&[]))
        }
    }

    Relation::of(context.clone(), table::deferred(move |_| Ok(Numbers(count))))
}

/// Calls `print` for each index below `count` on the engine's workers, and streams the text in index order.
pub fn in_parallel(
    context: &Arc<Context>,
    count: usize,
    print: impl Fn(usize, &Arena, &mut Vec<u8>) + Send + Sync + 'static,
) -> Framed {
    struct Printer<F>(Arc<F>, Vec<u8>);

    impl<F: Fn(usize, &Arena, &mut Vec<u8>)> Sink for Printer<F> {
        type Output = Vec<u8>;

        fn push(&mut self, rows: &Rows<'_>) {
            rows.for_each(|row| (self.0)(row.position.offset as usize, row.arena, &mut self.1));
        }

        fn flush(&mut self) -> Option<Vec<u8>> {
            Some(take_leaving_room(&mut self.1))
        }
    }

    let print = Arc::new(print);
    Framed::new(numbers(context, count).run(move || Printer(print.clone(), Vec::new())))
}

/// Streams `head`, then the text of `print` for each index below `count`, then `foot`. It runs on one thread,
/// so `print` may keep state between lines.
pub fn in_turn(
    head: Vec<u8>,
    count: usize,
    foot: Vec<u8>,
    print: impl FnMut(usize, &mut Vec<u8>) + Send + 'static,
) -> Box<dyn ByteStream> {
    const BLOCK_BYTES: usize = 256 << 10;

    struct InTurn<F> {
        head: Vec<u8>,
        rest: std::ops::Range<usize>,
        foot: Option<Vec<u8>>,
        print: F,
    }

    impl<F: FnMut(usize, &mut Vec<u8>) + Send> ByteStream for InTurn<F> {
        fn next(&mut self, _: Wait<'_>) -> Result<Option<Vec<u8>>> {
            let mut block = std::mem::take(&mut self.head);
            while block.len() < BLOCK_BYTES
                && let Some(at) = self.rest.next()
            {
                (self.print)(at, &mut block);
            }
            Ok(if block.is_empty() { self.foot.take() } else { Some(block) })
        }
    }

    Box::new(InTurn { head, rest: 0..count, foot: Some(foot), print })
}

/// Escapes control bytes, so that names in the input cannot send commands to a terminal.
pub fn printable(text: Box<dyn ByteStream>) -> Box<dyn ByteStream> {
    struct Printable(Box<dyn ByteStream>);

    impl ByteStream for Printable {
        fn next(&mut self, wait: Wait<'_>) -> Result<Option<Vec<u8>>> {
            Ok(self.0.next(wait)?.map(printable_lines))
        }
    }

    Box::new(Printable(text))
}

/// Takes the buffer's contents, and leaves an empty one of about the same capacity for the next chunk.
pub fn take_leaving_room<T>(buffer: &mut Vec<T>) -> Vec<T> {
    std::mem::replace(buffer, Vec::with_capacity(buffer.len() + buffer.len() / 8))
}
