//! Rows, packed so that the thread which turns them into Python objects has little left to do.

use std::sync::{Arc, Mutex, PoisonError};

use base::pack::{Slices, pack_len, pack_lent};
use classad::{Name, Value};
use engine::{Sink, Stream};
use query::Query;
use query::schema::Names;
use query::table::Layout;
use record::Rows;

/// The spellings of field names, numbered alike for every worker of a stream.
#[derive(Default)]
pub struct Spellings(Mutex<Numbered>);

#[derive(Default)]
struct Numbered {
    numbers: hashbrown::HashMap<Vec<u8>, usize>,
    names: Vec<Name>,
}

impl Spellings {
    /// The names from a number on.
    pub fn from(&self, first: usize) -> Vec<Name> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).names[first..].to_vec()
    }

    fn number(&self, name: &[u8]) -> usize {
        let Numbered { numbers, names } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *numbers.entry_ref(name).or_insert_with(|| {
            names.push(Name::new(name));
            names.len() - 1
        })
    }
}

/// Each row is its count of fields, the number of each field's name, and then each field's value.
pub fn values(query: &Query, spellings: Arc<Spellings>) -> Stream<Slices> {
    query.run(move || Values {
        spellings: spellings.clone(),
        names: Names::default(),
        numbers: Vec::new(),
        rows: Slices::default(),
    })
}

struct Values {
    spellings: Arc<Spellings>,
    names: Names,
    /// The shared number for each of `names`.
    numbers: Vec<usize>,
    rows: Slices,
}

impl Sink for Values {
    type Output = Slices;

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            let (fields, out) = (row.fields.all(row.arena), &mut self.rows.bytes);
            pack_len(fields.len(), out);
            for &(name, _) in fields {
                let number = match self.names.find_spelled(name) {
                    Some((own, true)) => self.numbers[own],
                    Some((_, false)) => self.spellings.number(name),
                    None => {
                        self.numbers.push(self.spellings.number(name));
                        self.numbers[self.names.number(name)]
                    }
                };
                pack_len(number, out);
            }
            let mut slot = Value::Undefined;
            for (_, field) in fields {
                pack_lent(row.value(field, &mut slot), out);
            }
            self.rows.close();
        });
    }

    fn flush(&mut self) -> Option<Slices> {
        self.rows.take()
    }
}

/// How [`ads`] packs a row: every field, with its expression.
pub static AD_LAYOUT: Layout = Layout::Fields { also: Vec::new() };

pub fn ads(query: &Query) -> Stream<Slices> {
    query.run(|| Ads(Slices::default()))
}

struct Ads(Slices);

impl Sink for Ads {
    type Output = Slices;

    fn push(&mut self, rows: &Rows<'_>) {
        rows.for_each(|row| {
            AD_LAYOUT.pack(row, &mut self.0.bytes);
            self.0.close();
        });
    }

    fn flush(&mut self) -> Option<Slices> {
        self.0.take()
    }
}
