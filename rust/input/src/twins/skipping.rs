//! A format that reads its file with some records blanked out.

use format::{Chunk, Edge, Format, Kind, Visitor};

use super::LeftOut;
use crate::content::Content;
use crate::recognised::Recognised;

struct Skipping {
    format: Box<dyn Format>,
    ranges: LeftOut,
}

impl Content {
    pub(crate) fn without(self, ranges: LeftOut) -> Content {
        if ranges.is_empty() {
            return self;
        }
        let wrap = |file: Recognised| Recognised {
            format: Box::new(Skipping { format: file.format, ranges }),
            ..file
        };
        match self {
            Content::Plain { file, stored } => Content::Plain { file: wrap(file), stored },
            Content::Stream { file, head, text } => Content::Stream { file: wrap(file), head, text },
            other => other,
        }
    }
}

impl Format for Skipping {
    fn kind(&self) -> Kind {
        self.format.kind()
    }

    fn edge(&self, line: &[u8]) -> Option<Edge> {
        self.format.edge(line)
    }

    fn last_boundary(&self, text: &[u8], offset: u64) -> Option<usize> {
        self.format.last_boundary(text, offset)
    }

    fn has_edges(&self) -> bool {
        self.format.has_edges()
    }

    /// Blanking keeps every other record at its offset.
    fn read(&self, chunk: &Chunk<'_>, visitor: &mut dyn Visitor) {
        let within = |offset: u64| offset.saturating_sub(chunk.offset).min(chunk.text.len() as u64) as usize;
        let later = &self.ranges[self.ranges.partition_point(|range| range.end <= chunk.offset)..];
        let ranges = later.iter().map(|range| within(range.start)..within(range.end));
        let mut text = chunk.text.to_vec();
        for range in ranges.take_while(|range| !range.is_empty()) {
            text[range.clone()].fill(b' ');
            text[range.end - 1] = b'\n';
        }
        self.format.read(&Chunk { text: &text, ..*chunk }, visitor);
    }
}
