//! The quick way from the names in a query to the cells of a row group.

use classad::{Name, name_key};

use super::cells::Cells;
use super::group::Group;
use super::layout::Fixed;

pub const RECORD_TYPE: u64 = name_key(b"record_type");

/// A column whose cells are a field's values wherever they are not null.
#[derive(Clone, Copy)]
pub struct Shortcut<'g> {
    key: u64,
    pub cells: &'g Cells,
    /// The column of the field's source text, which a null may have.
    pub texts: Option<usize>,
}

/// A hash table with open addressing, kept sparse so that most names take one probe.
pub struct Shortcuts<'g>(Vec<Option<Shortcut<'g>>>);

impl<'g> Shortcuts<'g> {
    /// For those of `names` that have one of the `evaluated` columns, or that no record has.
    pub fn new(group: &'g Group, names: &[Name], evaluated: &[usize]) -> Shortcuts<'g> {
        static NULL: Cells = Cells::NULL;
        let (file, mut table) = (&group.file, Shortcuts(vec![None; (8 * names.len()).next_power_of_two()]));
        let has_fixed_type = file.layout.as_ref().is_some_and(|layout| !layout.has_others);
        for name in names {
            let (cells, texts) = match file.columns.get(name) {
                Some(&column) if evaluated.contains(&column) => {
                    (group.cells(column), group.text_column(column))
                }
                None if name.key() == RECORD_TYPE && has_fixed_type => (group.fixed(Fixed::RecordType), None),
                None if group.lacks(name) => (&NULL, None),
                _ => continue,
            };
            let slot = table.slot(name.key());
            table.0[slot] = Some(Shortcut { key: name.key(), cells, texts });
        }
        table
    }

    #[inline(always)]
    pub fn get(&self, name: &Name) -> Option<&Shortcut<'g>> {
        self.0[self.slot(name.key())].as_ref()
    }

    /// The slot that has the key, or else the free one where it belongs.
    #[inline(always)]
    fn slot(&self, key: u64) -> usize {
        let mask = self.0.len() - 1;
        let mut slot = key as usize & mask;
        while self.0[slot].is_some_and(|taken| taken.key != key) {
            slot = (slot + 1) & mask;
        }
        slot
    }
}
