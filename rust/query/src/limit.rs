//! The first rows of a relation. Reading stops as soon as there are enough.

use std::sync::{Arc, Mutex, PoisonError};

use base::Result;
use base::pack::Slices;
use engine::{Sink, Source, Sources, Stream, WorkerContext};
use record::{Position, Rows};

use super::Relation;
use super::table::{Layout, push_rows};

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

    fn open(&self, _: usize, _: &mut WorkerContext<'_>) -> Result<Option<Arc<dyn Source>>> {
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
    fn morsels(&self) -> Option<usize> {
        None
    }

    fn read(&self, _: usize, worker: &mut WorkerContext<'_>) -> Result<()> {
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        let (Some(input), first) = &mut *progress else { return Ok(()) };
        let Some(rows) = input.next(&mut || worker.wait())? else { return Ok(()) };
        let numbers = *first..self.count.min(*first + rows.len() as u64);
        progress.1 = numbers.end;
        progress.0.take_if(|_| numbers.end == self.count);
        drop(progress);
        worker.pass_turn(numbers.end < self.count);
        let first = numbers.start as usize;
        push_rows(first..numbers.end as usize, worker, |number, each| {
            each(&self.layout.unpack(rows.get(number - first)))
        });
        Ok(())
    }
}

struct Packer {
    rows: Slices,
    count: u64,
    layout: Layout,
}

impl Sink for Packer {
    type Output = Slices;

    fn push(&mut self, rows: &Rows<'_>) {
        let room = usize::try_from(self.count).unwrap_or(usize::MAX) - self.rows.len();
        let mut end = Position::default();
        rows.selecting(rows.selection.first(room)).for_each(|row| {
            self.layout.pack(row, &mut self.rows.bytes);
            self.rows.close();
            end.offset = row.position.offset + 1;
        });
        if room <= rows.len() {
            rows.forget_limits_from(end);
        }
    }

    fn flush(&mut self) -> Option<Slices> {
        self.rows.take()
    }
}
