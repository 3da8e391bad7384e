//! Rows on their way from a worker to the coordinator.

use std::sync::Arc;

use base::Result;
use engine::{Sink, Source, WorkerContext};
use record::Rows;

use super::task::{encode, garbled};
use crate::table::{Layout, push_rows};

pub struct PartialResultSink {
    layout: Layout,
    /// Where each row ends. A partial result is these, and then the rows.
    ends: Vec<usize>,
    rows: Vec<u8>,
}

impl PartialResultSink {
    pub fn new(layout: Layout) -> PartialResultSink {
        PartialResultSink { layout, ends: Vec::new(), rows: Vec::new() }
    }
}

impl Sink for PartialResultSink {
    /// How many rows there are, and the partial result.
    type Output = (u64, Result<Vec<u8>>);

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            self.layout.pack(row, &mut self.rows);
            self.ends.push(self.rows.len());
        });
    }

    fn flush(&mut self) -> Option<Self::Output> {
        let ends = Some(std::mem::take(&mut self.ends)).filter(|ends| !ends.is_empty())?;
        let packed = encode(&ends).map(|head| [&head[..], &self.rows].concat());
        self.rows.clear();
        Some((ends.len() as u64, packed))
    }
}

pub struct PartialResult {
    pub bytes: Vec<u8>,
    pub layout: Arc<Layout>,
}

impl Source for PartialResult {
    fn morsels(&self) -> Option<usize> {
        Some(1)
    }

    fn read(&self, _: usize, worker: &mut WorkerContext<'_>) -> Result<()> {
        let (ends, rows): (Vec<usize>, _) = postcard::take_from_bytes(&self.bytes).map_err(garbled)?;
        push_rows(0..ends.len(), worker, |row, each| {
            each(&self.layout.unpack(&rows[row.checked_sub(1).map_or(0, |before| ends[before])..ends[row]]));
        });
        Ok(())
    }
}
