//! Which columns hold whole records. docs/archive.md describes them.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, SchemaRef};
use classad::Name;
use output::arrow::schema::{flat_type, holds_times, timestamp};
use query::ColumnInfo;
use query::schema::{FieldFacts, InferredSchema, Kinds, Names};
use serde::{Deserialize, Serialize};

use super::spelling::{LOSSY, SPELLED};

/// The layout's key in a file's metadata.
pub const KEY: &str = "fastlog.layout";
const VERSION: u32 = 1;

/// An attribute gets a column while there are fewer than this, or, if under 1% of the records have it, that.
const MAX_COLUMNS: usize = 1000;
const MAX_COLUMNS_FOR_RARE: usize = 400;
/// With this many names that have no column, no name gets one any more.
const MAX_OTHERS: usize = 10_000;

/// The columns that follow the attributes' values.
#[derive(Clone, Copy)]
pub enum Fixed {
    SourceFile,
    RecordType,
    /// The name of the record's kind.
    Kind,
    /// The record's attributes in order: the number of each as two bytes, with the flags below.
    Order,
    /// The attributes that have no column. It is the last column, because it has two leaves.
    Others,
}

/// In place of a number: the next of the others.
pub const OTHER: u16 = u16::MAX;
/// Added to a number: the name follows, because it differs in case from the column's.
pub const RESPELLED: u16 = 1 << 15;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub name: String,
    kinds: Kinds,
    marks: u8,
    /// Whether its numbers are epoch seconds. A file that does not say goes by the name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    is_time: Option<bool>,
}

impl Attribute {
    pub fn column_info(&self) -> ColumnInfo {
        ColumnInfo::of_field(Name::new(&self.name), self.is_time())
    }

    fn is_time(&self) -> bool {
        const NAMES: [&str; 6] =
            ["timestamp", "submit_time", "submission_time", "start_time", "end_time", "ar_submission_time"];
        self.is_time.unwrap_or_else(|| NAMES.iter().any(|name| name.eq_ignore_ascii_case(&self.name)))
    }

    pub fn data_type(&self) -> DataType {
        if holds_times(self.kinds) && self.is_time() { timestamp("UTC") } else { flat_type(self.kinds) }
    }

    /// The values that the column gives back as they were, unless they are marked lossy.
    pub fn native(&self) -> Kinds {
        match self.data_type() {
            DataType::Boolean => Kinds::BOOL,
            DataType::Int64 => Kinds::INT,
            DataType::Float64 => Kinds::REAL,
            DataType::Timestamp(..) => Kinds::NUMBERS,
            DataType::Utf8 => Kinds::TEXT,
            _ => Kinds::NONE,
        }
    }

    /// Whether every cell that is not null is the attribute's very value.
    pub fn is_exact(&self) -> bool {
        self.marks & LOSSY == 0 && self.native().with(self.kinds.bare()) == self.native()
    }

    /// Whether every cell that is not null is equal to the attribute's value.
    pub fn compares_alike(&self) -> bool {
        self.is_exact() || (self.marks & LOSSY == 0 && self.native() == Kinds::REAL)
    }

    fn has_text(&self) -> bool {
        self.marks & SPELLED != 0 || !self.is_exact()
    }
}

/// Attributes are only ever added at the end, so a record's order holds under a later layout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    version: u32,
    pub attributes: Vec<Attribute>,
    pub has_others: bool,
}

impl Default for Layout {
    fn default() -> Layout {
        Layout { version: VERSION, attributes: Vec::new(), has_others: false }
    }
}

impl Layout {
    pub fn from_json(text: &str) -> Result<Layout, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        match serde_json::from_str(text).map_err(|error| error.to_string())? {
            Versioned { version: VERSION } => serde_json::from_str(text).map_err(|error| error.to_string()),
            Versioned { version } => Err(format!(
                "it has format version {version} and this fastlog reads {VERSION}; upgrade fastlog"
            )),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// Makes room for the records of `inferred`. `others` are the names, in lower case, that have been stored
    /// without a column: they never get one, or it would be null where the attribute is set.
    pub fn grow(&mut self, inferred: &InferredSchema, others: &mut BTreeSet<String>) {
        let mut names = self.names();
        let mut new: Vec<(usize, &FieldFacts)> = Vec::new();
        for (place, facts) in inferred.fields.iter().enumerate() {
            match names.find(facts.info.name.as_bytes()).map(|number| &mut self.attributes[number]) {
                Some(known) => {
                    (known.kinds, known.marks) =
                        (known.kinds.with(facts.types.kinds), known.marks | facts.marks)
                }
                None => new.push((place, facts)),
            }
        }
        new.sort_by_key(|(_, facts)| Reverse(facts.count));
        let (mut columns, is_closed) = (self.attributes.len(), others.len() >= MAX_OTHERS);
        new.retain(|(_, facts)| {
            let lower = facts.info.name.as_str().to_ascii_lowercase();
            let room = if facts.count * 100 < inferred.rows { MAX_COLUMNS_FOR_RARE } else { MAX_COLUMNS };
            let admitted =
                columns < room && !is_closed && can_name_column(&facts.info.name) && !others.contains(&lower);
            columns += usize::from(admitted);
            self.has_others |= !admitted;
            if !admitted && others.len() < MAX_OTHERS {
                others.insert(lower);
            }
            admitted
        });
        new.sort_by_key(|&(place, _)| place);
        self.attributes.extend(new.into_iter().map(|(_, facts)| Attribute {
            name: facts.info.name.to_string(),
            kinds: facts.types.kinds.with(if facts.info.is_time && facts.has_small_number {
                Kinds::NO_TIME
            } else {
                Kinds::NONE
            }),
            marks: facts.marks,
            is_time: Some(facts.info.is_time),
        }));
    }

    /// Tells of the columns that hold numbers or booleans as text, and were not text in the `earlier` layout.
    pub fn notices_since(&self, earlier: &Layout) -> Vec<String> {
        let is_text = |attribute: &Attribute| attribute.data_type() == DataType::Utf8;
        let became_text = |&(number, attribute): &(usize, &Attribute)| {
            is_text(attribute)
                && [Kinds::BOOL, Kinds::INT, Kinds::REAL].into_iter().any(|kind| attribute.kinds.has(kind))
                && !earlier.attributes.get(number).is_some_and(is_text)
        };
        let notice = |(_, Attribute { name, .. }): (usize, &Attribute)| {
            format!(
                "{name} has values of several types, so its column in the archive is now text; \
                 fastlog's answers stay the same, but other tools must cast it to compare numbers"
            )
        };
        self.attributes.iter().enumerate().filter(became_text).map(notice).collect()
    }

    /// Numbers the attributes, which also numbers the columns of their values.
    pub fn names(&self) -> Names {
        let mut names = Names::default();
        self.attributes.iter().for_each(|attribute| _ = names.number(attribute.name.as_bytes()));
        names
    }

    /// The column of each attribute's source text, if it has one.
    pub fn text_columns(&self) -> Vec<Option<usize>> {
        let mut columns = self.attributes.len()..;
        self.attributes
            .iter()
            .map(|attribute| attribute.has_text().then(|| columns.next()).flatten())
            .collect()
    }

    pub fn schema(&self) -> SchemaRef {
        let column = |name: &str, data_type| Field::new(name, data_type, true);
        let values = self.attributes.iter().map(|attribute| column(&attribute.name, attribute.data_type()));
        let with_text = self.attributes.iter().filter(|attribute| attribute.has_text());
        let texts = with_text.map(|attribute| column(&format!("{}:expr", attribute.name), DataType::Utf8));
        let (key, value) = (Field::new("key", DataType::Utf8, false), column("value", DataType::Utf8));
        let fixed = [
            column("source_file", DataType::Utf8),
            column("record_type", DataType::Utf8),
            column("fastlog:kind", DataType::Utf8),
            column("fastlog:order", DataType::Binary),
            Field::new_map("fastlog:others", "key_value", key, value, false, true),
        ];
        Arc::new(Schema::new(values.chain(texts).chain(fixed).collect::<Vec<_>>()))
    }
}

impl Fixed {
    /// Its place among this many columns.
    pub fn among(self, columns: usize) -> usize {
        columns + self as usize - (Fixed::Others as usize + 1)
    }
}

pub fn can_name_column(name: &Name) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let is_taken = name.matches(b"source_file") || name.matches(b"record_type") || name.matches(b"fastlog");
    !name.as_bytes().is_empty() && name.as_bytes().iter().all(is_plain) && !is_taken
}
