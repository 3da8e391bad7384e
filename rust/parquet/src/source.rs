//! The row groups of a file, in morsels.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use base::Result;
use classad::{Arena, Name};
use engine::{Source, Sources, Text, WorkerContext};
use format::{Formats, Kind};
use record::{Origin, ScanRequest, Selection};

use super::batch::Records;
use super::file::ParquetFile;
use super::group::Group;
use super::layout::Fixed;
use super::prune::CodeFilter;
use super::shortcuts::Shortcuts;

/// A morsel has about this many of the cells that the query needs.
const MORSEL_CELLS: usize = 1 << 16;
/// Workers that share a row group wait for each other. Where they are few, their morsels can be whole groups and
/// still have no more than this many cells together.
const CELLS_AT_ONCE: usize = 1 << 20;
/// A batch's values stay in the processor's cache.
const BATCH_ROWS: usize = 512;

pub struct RowGroups {
    file: Arc<ParquetFile>,
    names: Vec<Name>,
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
    /// `None` if no row can match.
    filter: OnceLock<Option<CodeFilter>>,
}

impl RowGroups {
    /// With a `kind`, records of other kinds are left out.
    pub fn new(
        file: Arc<ParquetFile>,
        groups: Range<usize>,
        formats: &Formats,
        kind: Option<Kind>,
        request: &ScanRequest,
        threads: usize,
    ) -> Result<RowGroups> {
        let (width, cells) = match request.lists_all {
            true => (file.schema.fields().len(), MORSEL_CELLS),
            false => {
                let named = request.names.iter().filter(|&name| file.columns.contains_key(name));
                (named.count(), MORSEL_CELLS.max(CELLS_AT_ONCE / threads.max(2)))
            }
        };
        let (mut morsels, mut first_row) = (Vec::new(), 0);
        for index in groups {
            let mut parts = Vec::new();
            for (origin, run) in origins(&file, index, formats, kind)? {
                let count = run.len().div_ceil(cells.div_ceil(width.max(1)));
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
        let needs_expressions = request.lists_all || request.unpredictable;
        Ok(RowGroups {
            file,
            names: request.names.clone(),
            lists_all: request.lists_all,
            needs_expressions,
            morsels,
        })
    }

    /// Every record of these row groups, as a source of its own.
    pub fn whole(file: Arc<ParquetFile>, groups: Range<usize>, formats: &Formats) -> Arc<dyn Sources> {
        Arc::new(Whole(file, groups, formats.clone()))
    }

    fn begin(&self, slot: &Slot) -> Arc<Reading> {
        let (held, remaining) = &mut *slot.reading.lock().unwrap_or_else(PoisonError::into_inner);
        let new = || {
            Arc::new(Reading { group: Group::new(self.file.clone(), slot.index), filter: OnceLock::new() })
        };
        let reading = held.take().unwrap_or_else(new);
        *remaining = remaining.saturating_sub(1);
        *held = (*remaining > 0).then(|| reading.clone());
        reading
    }

    /// Decodes the named columns from which a record can answer without evaluating.
    fn shortcuts<'g>(&self, group: &'g Group) -> Result<Shortcuts<'g>> {
        let named = self.names.iter().filter_map(|name| self.file.columns.get(name).copied());
        let answers = |&column: &usize| {
            group.text_column(column).is_none() || (!self.needs_expressions && group.has_values(column))
        };
        let columns: Vec<_> = named.filter(answers).collect();
        group.load(&columns).map(|()| Shortcuts::new(group, &self.names, &columns))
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
        let Some(filter) =
            reading.filter.get_or_init(|| CodeFilter::new(group, &self.names, worker.predicate))
        else {
            return group.check();
        };
        let (mut shortcuts, mut arena) = (None, Arena::default());
        for start in rows.clone().step_by(BATCH_ROWS) {
            let rows = start..rows.end.min(start + BATCH_ROWS);
            arena.reset();
            let selection = filter.apply(group, rows.start, Selection::all(rows.len()), &arena);
            if selection.is_empty() {
                continue;
            }
            let shortcuts = match &mut shortcuts {
                Some(shortcuts) => shortcuts,
                none => none.insert(self.shortcuts(group)?),
            };
            let place = Text { origin, bytes: &[], offset: slot.first_row + start as u64, line: None };
            worker.push_text(
                &place,
                &Records { group, shortcuts, rows, lists_all: self.lists_all },
                selection,
            );
            group.check()?;
        }
        group.check()
    }
}

struct Whole(Arc<ParquetFile>, Range<usize>, Formats);

impl Sources for Whole {
    fn count(&self) -> usize {
        1
    }

    fn open(&self, _: usize, _: &mut WorkerContext<'_>) -> Result<Option<Arc<dyn Source>>> {
        let request = ScanRequest { lists_all: true, ..ScanRequest::default() };
        Ok(Some(Arc::new(RowGroups::new(self.0.clone(), self.1.clone(), &self.2, None, &request, 1)?)))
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
