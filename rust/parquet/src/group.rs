//! One row group, whose columns are decoded when they are first used.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use arrow_schema::DataType;
use base::{Error, Result};
use classad::{Arena, Field, Name};
use hashbrown::HashSet;
use parquet::file::statistics::Statistics;

use super::cells::Cells;
use super::file::ParquetFile;
use super::layout::{self, Fixed};
use super::spelling;

pub struct Group {
    pub file: Arc<ParquetFile>,
    pub index: usize,
    columns: Vec<OnceLock<Box<Cells>>>,
    has_values: Vec<OnceLock<bool>>,
    /// How far the workers that share the group have got through the columns that the query names, and through all.
    loaded_named: AtomicUsize,
    loaded_all: AtomicUsize,
    failure: OnceLock<Error>,
}

impl Group {
    pub fn new(file: Arc<ParquetFile>, index: usize) -> Group {
        let columns = file.schema.fields().iter().map(|_| OnceLock::new()).collect();
        let has_values = file.text_columns.iter().map(|_| OnceLock::new()).collect();
        let (loaded_named, loaded_all, failure) = Default::default();
        Group { file, index, columns, has_values, loaded_named, loaded_all, failure }
    }

    /// A column that cannot be read is null, and fails the next [`Group::check`].
    #[inline]
    pub fn cells(&self, column: usize) -> &Cells {
        self.columns[column].get_or_init(|| {
            Box::new(match self.only_text(column).filter(|&(_, nulls)| nulls == 0) {
                Some((text, _)) => Cells::constant(text),
                None => self.file.read_column(self.index, column).unwrap_or_else(|error| {
                    self.failure.get_or_init(|| error);
                    Cells::NULL
                }),
            })
        })
    }

    #[inline]
    pub fn fixed(&self, fixed: Fixed) -> &Cells {
        self.cells(fixed.among(self.columns.len()))
    }

    /// Decodes the columns that the query names, sharing the work with the other workers.
    pub fn load(&self, named: &[usize]) -> Result<()> {
        self.share(&self.loaded_named, named.len(), |at| named[at]);
        self.check()
    }

    /// The same for every column.
    pub fn load_all(&self) {
        self.share(&self.loaded_all, self.columns.len(), |column| column);
    }

    fn share(&self, next: &AtomicUsize, count: usize, column: impl Fn(usize) -> usize) {
        let claimed =
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&at| at < count);
        // The second round waits for the columns that others have claimed.
        claimed.chain(0..count).for_each(|at| _ = self.cells(column(at)));
    }

    /// The column of a field's source text, if it has one.
    #[inline]
    pub fn text_column(&self, column: usize) -> Option<usize> {
        self.file.text_columns.get(column).copied().flatten()
    }

    /// Whether the cells of a field's column are its values wherever they are not null.
    pub fn has_values(&self, column: usize) -> bool {
        let (Some(layout), Some(_)) = (&self.file.layout, self.text_column(column)) else { return true };
        let check = || layout.attributes[column].is_exact() && self.is_settled(column, &Arena::default());
        *self.has_values[column].get_or_init(check)
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    /// The one text that the statistics show a column to have, and its number of nulls.
    fn only_text(&self, column: usize) -> Option<(&[u8], u64)> {
        let is_text =
            self.file.layout.is_some() && *self.file.schema.field(column).data_type() == DataType::Utf8;
        let Statistics::ByteArray(range) = self.file.statistics(self.index, column)? else { return None };
        let is_one =
            is_text && range.min_is_exact() && range.max_is_exact() && range.min_opt() == range.max_opt();
        range.min_bytes_opt().zip(range.null_count_opt()).filter(|_| is_one)
    }

    /// Whether the values stored for an attribute are those that it has now: none of its expressions depends,
    /// even through others, on the clock, on chance or on the time zone.
    pub fn is_settled(&self, number: usize, arena: &Arena) -> bool {
        let has_others = self.file.layout.as_ref().is_some_and(|layout| layout.has_others);
        let (mut pending, mut seen) = (vec![number], HashSet::<usize>::from_iter([number]));
        while let Some(number) = pending.pop() {
            let Some(&Some(column)) = self.file.text_columns.get(number) else { continue };
            let mut follow = |name: &Name| match self.file.columns.get(name) {
                Some(&number) => {
                    pending.extend(seen.insert(number).then_some(number));
                    true
                }
                None => !has_others && layout::can_name_column(name),
            };
            let mut is_settled = |stored: &[u8]| {
                let Field::Text(text, syntax) = spelling::field(stored, arena) else { return false };
                let is_pure = |expr: classad::Expr| {
                    expr.is_pure() && !expr.reads_zone() && expr.references().iter().all(&mut follow)
                };
                arena.literal(text, syntax).is_some() || classad::parse(text, syntax).map_or(true, is_pure)
            };
            let settled = match self.only_text(column) {
                Some((text, _)) => is_settled(text),
                None => self.cells(column).distinct_texts().all(is_settled),
            };
            if !settled {
                return false;
            }
        }
        true
    }
}
