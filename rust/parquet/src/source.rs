//! The row groups of a file, in morsels.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use base::Result;
use classad::Arena;
use engine::{Source, Sources, WorkerContext};
use format::{Formats, Kind};
use record::{Origin, Predicate, ScanRequest};

use super::batch::{Records, Shortcut};
use super::file::ParquetFile;
use super::group::Group;
use super::layout::Fixed;

/// A morsel has about this many of the cells that the query needs.
const MORSEL_CELLS: usize = 1 << 16;
/// A batch's values stay in the processor's cache.
const BATCH_ROWS: usize = 512;

pub struct RowGroups {
    file: Arc<ParquetFile>,
    /// The columns that the query names.
    named: Vec<(u64, usize)>,
    lists_all: bool,
    /// The query may look at how a field is written, so a stored value cannot stand in for an expression.
    needs_expressions: bool,
    morsels: Vec<RowRange>,
}

/// Rows of one group that came from one file, as the records in a morsel of text do.
struct RowRange {
    slot: Arc<Slot>,
    origin: Origin,
    rows: Range<usize>,
}

struct Slot {
    index: usize,
    first_row: u64,
    /// The group while it is being read, and how many of its morsels are yet to begin.
    reading: Mutex<(Option<Arc<Reading>>, usize)>,
}

struct Reading {
    group: Group,
    /// The named columns that need no evaluation. `None` if no row can match.
    shortcuts: OnceLock<Option<Vec<(u64, usize)>>>,
}

impl RowGroups {
    /// With a `kind`, records of other kinds are left out.
    pub fn new(
        file: Arc<ParquetFile>,
        groups: Range<usize>,
        formats: &Formats,
        kind: Option<Kind>,
        demand: &ScanRequest,
    ) -> Result<RowGroups> {
        let named: Vec<_> =
            demand.names.iter().filter_map(|name| Some((name.key(), *file.columns.get(name)?))).collect();
        let width = if demand.lists_all { file.schema.fields().len() } else { named.len() };
        let (mut morsels, mut first_row) = (Vec::new(), 0);
        for index in groups {
            let mut parts = Vec::new();
            for (origin, run) in origins(&file, index, formats, kind)? {
                let count = run.len().div_ceil(MORSEL_CELLS.div_ceil(width.max(1)));
                let bound = |at: usize| run.start + at * run.len() / count;
                parts.extend((0..count).map(|at| (origin.clone(), bound(at)..bound(at + 1))));
            }
            let slot = Arc::new(Slot { index, first_row, reading: Mutex::new((None, parts.len())) });
            morsels.extend(parts.into_iter().map(|(origin, rows)| RowRange {
                slot: slot.clone(),
                origin,
                rows,
            }));
            first_row += file.rows(index) as u64;
        }
        let (lists_all, needs_expressions) = (demand.lists_all, demand.lists_all || demand.unpredictable);
        Ok(RowGroups { file, named, lists_all, needs_expressions, morsels })
    }

    /// Every record of these row groups, as a source of its own.
    pub fn whole(file: Arc<ParquetFile>, groups: Range<usize>, formats: &Formats) -> Arc<dyn Sources> {
        Arc::new(Whole(file, groups, formats.clone()))
    }

    fn begin(&self, slot: &Slot) -> Arc<Reading> {
        let (held, remaining) = &mut *slot.reading.lock().unwrap_or_else(PoisonError::into_inner);
        let new = || {
            Arc::new(Reading { group: Group::new(self.file.clone(), slot.index), shortcuts: OnceLock::new() })
        };
        let reading = held.take().unwrap_or_else(new);
        *remaining = remaining.saturating_sub(1);
        *held = (*remaining > 0).then(|| reading.clone());
        reading
    }

    fn shortcuts(&self, group: &Group, predicate: &Predicate) -> Option<Vec<(u64, usize)>> {
        let arena = Arena::default();
        let has_values = |&(_, number): &(u64, usize)| match &self.file.layout {
            Some(layout) if self.file.text_columns[number].is_some() => {
                !self.needs_expressions
                    && layout.attributes[number].is_exact()
                    && group.is_settled(number, &arena)
            }
            _ => true,
        };
        predicate.may_match(group, &arena).then(|| self.named.iter().copied().filter(has_values).collect())
    }
}

/// The runs of a group's rows that came from one file.
fn origins(
    file: &Arc<ParquetFile>,
    index: usize,
    formats: &Formats,
    wanted: Option<Kind>,
) -> Result<Vec<(Origin, Range<usize>)>> {
    let rows = file.rows(index);
    if file.layout.is_none() {
        return Ok(vec![(
            Origin { path: file.path.clone(), kind: wanted.unwrap_or_else(|| formats.kind_of_tables()) },
            0..rows,
        )]);
    }
    let group = Group::new(file.clone(), index);
    let (paths, kinds) = (group.fixed(Fixed::SourceFile), group.fixed(Fixed::Kind));
    let (mut runs, mut start) = (Vec::new(), 0);
    while start < rows {
        let end = kinds.run_end(start, paths.run_end(start, rows));
        let path = paths.text(start).filter(|path| !path.is_empty());
        let path = path.map_or_else(|| file.path.clone(), |path| String::from_utf8_lossy(path).into());
        let kind = kinds
            .text(start)
            .and_then(|name| formats.kind_named(name))
            .unwrap_or_else(|| formats.kind_of_tables());
        runs.extend(
            wanted.is_none_or(|wanted| wanted == kind).then_some((Origin { path, kind }, start..end)),
        );
        start = end;
    }
    group.check().map(|()| runs)
}

impl Source for RowGroups {
    fn morsels(&self) -> Option<usize> {
        Some(self.morsels.len().max(1))
    }

    fn read(&self, morsel: usize, worker: &mut WorkerContext<'_>) -> Result<()> {
        worker
            .context
            .bytes_read
            .fetch_add(self.file.size() / self.morsels.len().max(1) as u64, Ordering::Relaxed);
        let Some(RowRange { slot, origin, rows }) = self.morsels.get(morsel) else { return Ok(()) };
        let reading = self.begin(slot);
        let group = &reading.group;
        let Some(named) = reading.shortcuts.get_or_init(|| self.shortcuts(group, worker.predicate)) else {
            return group.check();
        };
        // A filter may leave no row whose other columns are needed.
        match self.lists_all && worker.predicate.is_empty() {
            true => group.load(&(0..self.file.schema.fields().len()).collect::<Vec<_>>())?,
            false => group.load(&named.iter().map(|&(_, column)| column).collect::<Vec<_>>())?,
        }
        let shortcuts: Vec<_> =
            named.iter().map(|&(key, column)| Shortcut { key, column, cells: group.cells(column) }).collect();
        let shortcuts = &shortcuts[..];
        for start in rows.clone().step_by(BATCH_ROWS) {
            let rows = start..rows.end.min(start + BATCH_ROWS);
            worker.push(origin, slot.first_row + start as u64, &Records { group, shortcuts, rows });
            group.check()?;
        }
        Ok(())
    }
}

struct Whole(Arc<ParquetFile>, Range<usize>, Formats);

impl Sources for Whole {
    fn count(&self) -> usize {
        1
    }

    fn open(&self, _: usize, _: &mut WorkerContext<'_>) -> Result<Option<Arc<dyn Source>>> {
        let demand = ScanRequest { lists_all: true, ..ScanRequest::default() };
        Ok(Some(Arc::new(RowGroups::new(self.0.clone(), self.1.clone(), &self.2, None, &demand)?)))
    }
}

/// The same morsels from last to first.
pub fn backwards(row_groups: Arc<dyn Source>) -> Arc<dyn Source> {
    Arc::new(Backwards(row_groups))
}

struct Backwards(Arc<dyn Source>);

impl Source for Backwards {
    fn morsels(&self) -> Option<usize> {
        self.0.morsels()
    }

    fn read(&self, morsel: usize, worker: &mut WorkerContext<'_>) -> Result<()> {
        self.0.read(self.morsels().unwrap_or(1) - 1 - morsel, worker)
    }
}
