//! Rows on their way from a worker to the coordinator.

use std::sync::Arc;

use classad::Abort;
use serde::{Deserialize, Serialize};

use super::task::{encode, garbled};
use crate::Result;
use crate::engine::{Feed, Origin, Row, Sink, Source};
use crate::format::Kind;
use crate::query::table::Layout;

/// What a piece's rows are and where they come from. Their bytes follow it.
#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    ends: Vec<usize>,
    /// The row from which each origin holds.
    origins: Vec<(usize, Arc<str>, Kind)>,
}

pub struct Shipper {
    layout: Layout,
    manifest: Manifest,
    rows: Vec<u8>,
}

impl Shipper {
    pub fn new(layout: Layout) -> Shipper {
        Shipper { layout, manifest: Manifest::default(), rows: Vec::new() }
    }
}

impl Sink for Shipper {
    /// How many rows there are, and the shipment.
    type Batch = (u64, Result<Vec<u8>>);

    fn row(&mut self, row: &Row<'_>) -> Result<(), Abort> {
        let (Manifest { ends, origins }, Origin { path, kind }) = (&mut self.manifest, row.origin);
        if origins.last().is_none_or(|(_, last_path, last_kind)| (last_path, last_kind) != (path, kind)) {
            origins.push((ends.len(), path.clone(), *kind));
        }
        self.layout.pack(row, &mut self.rows)?;
        ends.push(self.rows.len());
        Ok(())
    }

    fn flush(&mut self) -> Option<Self::Batch> {
        let manifest = Some(std::mem::take(&mut self.manifest)).filter(|rows| !rows.ends.is_empty())?;
        let shipment = encode(&manifest).map(|head| [&head[..], &self.rows].concat());
        self.rows.clear();
        Some((manifest.ends.len() as u64, shipment))
    }
}

pub struct Shipment {
    pub bytes: Vec<u8>,
    pub layout: Arc<Layout>,
}

impl Source for Shipment {
    fn pieces(&self) -> Option<usize> {
        Some(1)
    }

    fn read(&self, _: usize, feed: &mut Feed<'_>) -> Result<()> {
        let (Manifest { ends, origins }, rows) = postcard::take_from_bytes(&self.bytes).map_err(garbled)?;
        let (mut origins, mut origin, mut start) = (origins.into_iter().peekable(), Origin::default(), 0);
        for (index, end) in ends.into_iter().enumerate() {
            if let Some((_, path, kind)) = origins.next_if(|(from, ..)| *from == index) {
                origin = Origin { path, kind };
            }
            feed.row(&origin, index as u64, &self.layout.unpack(&rows[start..end]))?;
            start = end;
        }
        Ok(())
    }
}
