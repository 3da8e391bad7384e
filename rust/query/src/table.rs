//! Rows that outlive the text that they came from: packed into bytes, and offered as a source again.

use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use base::Result;
use base::pack::{Unpacker, pack_bytes, pack_field, pack_len, pack_lent, pack_optional, pack_value};
use classad::{Arena, Attribute, Attributes, Field, Name, Value};
use engine::{Source, Sources, WorkerContext};
use record::{EachRecord, Origin, Records, Row};

use super::plan::Column;

/// A packed record answers to this name, which no expression can spell, with its file and its kind.
static ORIGIN: LazyLock<Name> = LazyLock::new(|| Name::new("\0origin"));

/// Where a record came from, in a form that can be packed with it.
pub struct PackedOrigin<'a> {
    pub path: &'a [u8],
    /// The name of its kind.
    pub kind: &'a [u8],
    pub has_user_fields: bool,
}

/// The origin of a record, even after a sort, a limit or a cluster has moved it.
#[inline]
pub fn origin_of<'a>(row: &Row<'a>) -> PackedOrigin<'a> {
    let Origin { path, kind } = row.origin;
    match path.is_empty().then(|| row.fields.get(&ORIGIN, row.arena)).flatten() {
        Some(Field::Value(Value::Str([flag, len, rest @ ..]))) => {
            let (kind, path) = rest.split_at(usize::from(*len));
            PackedOrigin { path, kind, has_user_fields: *flag == 1 }
        }
        _ => PackedOrigin {
            path: path.as_bytes(),
            kind: kind.0.name.as_bytes(),
            has_user_fields: kind.has_user_fields,
        },
    }
}

/// What is kept of each row.
#[derive(Clone)]
pub enum Layout {
    /// The cells of a row that has exactly these columns.
    Values(Vec<Name>),
    /// The values of expressions.
    Columns(Vec<Column>),
    /// Every field with its name, unevaluated, and `also` some that may answer only by name.
    Fields { also: Vec<Name> },
}

impl Layout {
    /// For whole records, of which later steps use the `named` fields.
    pub fn of_records(mut named: Vec<Name>) -> Layout {
        named.extend([Name::new("record_type"), ORIGIN.clone()]);
        Layout::Fields { also: named }
    }

    pub fn pack(&self, row: &Row<'_>, out: &mut Vec<u8>) {
        match self {
            Layout::Values(_) => {
                row.fields.all(row.arena).iter().for_each(|&(_, field)| pack_field(field, out))
            }
            Layout::Columns(columns) => {
                let mut value = Value::Undefined;
                for column in columns {
                    row.evaluate(&column.expr, &mut value);
                    pack_lent(&value, out);
                }
            }
            Layout::Fields { also } => {
                let fields = row.fields.all(row.arena);
                pack_len(fields.len(), out);
                for &(name, field) in fields {
                    pack_bytes(name, out);
                    pack_field(field, out);
                }
                for name in also {
                    if *name == *ORIGIN {
                        let PackedOrigin { path, kind, has_user_fields } = origin_of(row);
                        let mut origin =
                            bumpalo::vec![in row.arena.bump(); u8::from(has_user_fields), kind.len() as u8];
                        origin.extend_from_slices_copy(&[kind, path]);
                        pack_value(Value::Str(&origin), out);
                    } else {
                        pack_optional(row.fields.get(name, row.arena), out);
                    }
                }
            }
        }
    }

    /// A packed row as a record.
    pub fn unpack<'a>(&'a self, bytes: &'a [u8]) -> Packed<'a> {
        Packed { layout: self, bytes }
    }
}

pub struct Packed<'a> {
    layout: &'a Layout,
    bytes: &'a [u8],
}

impl Packed<'_> {
    /// The listed cells, and the bytes after them.
    fn cells<'a>(&'a self, arena: &'a Arena) -> (&'a [Attribute<'a>], Unpacker<'a>) {
        let mut reader = Unpacker::new(self.bytes, arena);
        let mut cell =
            |name: &'a Name| (name.as_bytes(), reader.field().unwrap_or(Field::Value(Value::Undefined)));
        let cells = match self.layout {
            Layout::Values(names) => arena.bump().alloc_slice_fill_iter(names.iter().map(cell)),
            Layout::Columns(columns) => {
                arena.bump().alloc_slice_fill_iter(columns.iter().map(|column| cell(&column.name)))
            }
            Layout::Fields { .. } => arena.bump().alloc_slice_fill_with(reader.len(), |_| {
                (reader.bytes(), reader.field().unwrap_or(Field::Value(Value::Undefined)))
            }),
        };
        (cells, reader)
    }
}

impl Attributes for Packed<'_> {
    fn get<'a>(&'a self, name: &Name, arena: &'a Arena) -> Option<Field<'a>> {
        let (cells, mut rest) = self.cells(arena);
        let listed = cells.iter().find(|(spelling, _)| name.matches(spelling)).map(|&(_, field)| field);
        let Layout::Fields { also } = self.layout else { return listed };
        listed.or_else(|| also.iter().map(|kept| (kept, rest.field())).find(|(kept, _)| *kept == name)?.1)
    }

    fn all<'a>(&'a self, arena: &'a Arena) -> &'a [Attribute<'a>] {
        self.cells(arena).0
    }
}

/// Rows in memory.
pub trait MemoryTable: Send + Sync + 'static {
    fn rows(&self) -> usize;

    /// Passes the row to `each`.
    fn row(&self, index: usize, each: &mut dyn FnMut(&dyn Attributes));
}

/// A source that builds its table when first opened, and keeps it for later passes.
pub fn deferred<T: MemoryTable>(
    build: impl Fn(&mut WorkerContext<'_>) -> Result<T> + Send + Sync + 'static,
) -> Arc<dyn Sources> {
    Arc::new(Deferred {
        build: Box::new(move |worker| Ok(Arc::new(Morsels(build(worker)?)))),
        built: OnceLock::new(),
    })
}

type Build = dyn Fn(&mut WorkerContext<'_>) -> Result<Arc<dyn Source>> + Send + Sync;

struct Deferred {
    build: Box<Build>,
    built: OnceLock<Arc<dyn Source>>,
}

impl Sources for Deferred {
    fn count(&self) -> usize {
        1
    }

    fn open(&self, _: usize, worker: &mut WorkerContext<'_>) -> Result<Option<Arc<dyn Source>>> {
        let table = self.built.get().cloned().map_or_else(|| (self.build)(worker), Ok)?;
        Ok(Some(self.built.get_or_init(|| table).clone()))
    }
}

struct Morsels<T>(T);

const MORSEL_ROWS: usize = 1024;
const BATCH_ROWS: usize = 256;

impl<T: MemoryTable> Source for Morsels<T> {
    fn morsels(&self) -> Option<usize> {
        Some(self.0.rows().div_ceil(MORSEL_ROWS).max(1))
    }

    fn read(&self, morsel: usize, worker: &mut WorkerContext<'_>) -> Result<()> {
        let rows = morsel * MORSEL_ROWS..self.0.rows().min((morsel + 1) * MORSEL_ROWS);
        push_rows(rows, worker, |index, each| self.0.row(index, each));
        Ok(())
    }
}

/// Passes on rows that are in memory, in batches. `row` passes on the one with a given number.
pub fn push_rows(
    numbers: Range<usize>,
    worker: &mut WorkerContext<'_>,
    row: impl Fn(usize, &mut dyn FnMut(&dyn Attributes)),
) {
    let origin = Origin::default();
    for first in numbers.clone().step_by(BATCH_ROWS) {
        let visit = |at: usize, each: EachRecord<'_>| row(first + at, &mut |fields| each(at, fields));
        worker.push(&origin, first as u64, &Records::new(BATCH_ROWS.min(numbers.end - first), visit));
    }
}
