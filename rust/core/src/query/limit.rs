//! The first rows of a relation. Reading stops as soon as there are enough.

use std::sync::{Arc, Mutex, PoisonError};

use classad::Abort;

use super::Relation;
use super::pack::Slices;
use super::table::Layout;
use crate::Result;
use crate::engine::{Feed, Origin, Row, Sink, Source, Sources, Stream};

pub fn limited(input: Relation, count: u64, layout: Layout) -> Arc<dyn Sources> {
    Arc::new(Limited { input, count, layout })
}

struct Limited {
    input: Relation,
    count: u64,
    layout: Layout,
}

impl Sources for Limited {
    fn count(&self) -> usize {
        usize::from(self.count > 0)
    }

    fn open(&self, _: usize, _: &mut Feed<'_>) -> Result<Option<Arc<dyn Source>>> {
        let (count, layout) = (self.count, self.layout.clone());
        let stream =
            self.input.run(move || Packer { rows: Slices::default(), count, layout: layout.clone() });
        Ok(Some(Arc::new(FirstRows {
            progress: Mutex::new((Some(stream), 0)),
            count,
            layout: self.layout.clone(),
        })))
    }
}

struct FirstRows {
    /// The input, until enough has been taken from it, and how much has.
    progress: Mutex<(Option<Stream<Slices>>, u64)>,
    count: u64,
    layout: Layout,
}

impl Source for FirstRows {
    fn pieces(&self) -> Option<usize> {
        None
    }

    fn read(&self, _: usize, feed: &mut Feed<'_>) -> Result<()> {
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        let (Some(input), first) = &mut *progress else { return Ok(()) };
        let Some(rows) = input.next(&mut || feed.wait())? else { return Ok(()) };
        let numbers = *first..self.count.min(*first + rows.len() as u64);
        progress.1 = numbers.end;
        progress.0.take_if(|_| numbers.end == self.count);
        drop(progress);
        feed.pass_turn(numbers.end < self.count);
        let origin = Origin::default();
        numbers
            .enumerate()
            .try_for_each(|(index, number)| feed.row(&origin, number, &self.layout.unpack(rows.get(index))))
    }
}

struct Packer {
    rows: Slices,
    count: u64,
    layout: Layout,
}

impl Sink for Packer {
    type Batch = Slices;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        if (self.rows.len() as u64) < self.count {
            self.layout.pack(row, &mut self.rows.bytes)?;
            self.rows.close();
        }
        Ok(())
    }

    fn flush(&mut self) -> Option<Slices> {
        self.rows.take()
    }
}
