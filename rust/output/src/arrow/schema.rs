//! Column types that fit every value.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields, Schema, SchemaRef, TimeUnit};
use base::{Error, Result};
use engine::Wait;
use jobs::ColumnType;
use query::schema::{Detail, Kinds, Names, Types};
use query::{Query, time};

/// Reads the result once to find its schema.
pub fn find(query: &Query, wait: Wait<'_>) -> Result<SchemaRef> {
    let (inferred, zone) =
        (query.infer_schema_in(Detail::Types, wait)?, time::zone_name(&query.context().zone));
    let columns = inferred.fields.iter().map(|facts| {
        let fixed = facts.info.fixed_type.and_then(|fixed| fixed_type(fixed, facts.types.kinds));
        let data_type = match facts.types.kinds {
            _ if facts.has_small_number && facts.info.fixed_type.is_none() => nested_type(&facts.types),
            kinds if facts.info.is_time && holds_times(kinds) => timestamp(&zone),
            // The first pass may not have looked at the times that have a fraction.
            kinds if facts.info.is_time && kinds.has(Kinds::INT) => flat_type(kinds.with(Kinds::REAL)),
            _ => fixed.unwrap_or_else(|| nested_type(&facts.types)),
        };
        (facts.info.name.as_bytes(), data_type)
    });
    Ok(Arc::new(Schema::new(fields(columns)?)))
}

/// The type of a view's column, widened only if its values need it.
fn fixed_type(fixed: ColumnType, found: Kinds) -> Option<DataType> {
    let declared = match fixed {
        ColumnType::Bool => Kinds::BOOL,
        ColumnType::Int => Kinds::INT,
        ColumnType::Real => Kinds::REAL,
        ColumnType::Text => Kinds::TEXT,
        ColumnType::Time | ColumnType::List => return None,
    };
    Some(flat_type(found.with(declared)))
}

pub fn timestamp(zone: &str) -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, Some(zone.into()))
}

pub fn holds_times(kinds: Kinds) -> bool {
    kinds.with(Kinds::NUMBERS) == Kinds::NUMBERS
}

/// Integers widen to reals where that is exact, and every other mix to text.
pub fn flat_type(kinds: Kinds) -> DataType {
    match kinds.bare() {
        Kinds::NONE => DataType::Null,
        Kinds::BOOL => DataType::Boolean,
        Kinds::INT => DataType::Int64,
        Kinds::REAL | Kinds::NUMBERS if !kinds.has(Kinds::NO_REAL) => DataType::Float64,
        _ => DataType::Utf8,
    }
}

fn nested_type(types: &Types) -> DataType {
    let nested = match types.kinds.bare() {
        Kinds::LIST => types.items.as_ref().map(|items| DataType::new_list(nested_type(items), true)),
        Kinds::AD => types.members().and_then(|members| {
            fields(members.map(|(name, types)| (name, nested_type(types)))).ok().map(DataType::Struct)
        }),
        _ => None,
    };
    nested.unwrap_or_else(|| flat_type(types.kinds))
}

fn fields<'a>(columns: impl Iterator<Item = (&'a [u8], DataType)>) -> Result<Fields> {
    let mut names = Names::default();
    let field = |(place, (name, data_type))| {
        let name = String::from_utf8_lossy(name);
        match names.number(name.as_bytes()) == place {
            true if !name.contains('\0') => Ok(Field::new(name, data_type, true)),
            true => Err(Error::Query(format!(
                "Arrow cannot name a column {name:?}; select it under another name"
            ))),
            false => Err(Error::Query(format!("two columns are named {name}; give one another name"))),
        }
    };
    columns.enumerate().map(field).collect()
}

/// A schema of the user's, in the types that fastlog makes: any kind of string or list becomes the plain one.
pub fn accept(given: &Fields) -> Result<Fields> {
    let types =
        given.iter().map(|field| accept_type(field.name(), field.data_type())).collect::<Result<Vec<_>>>()?;
    fields(given.iter().map(|field| field.name().as_bytes()).zip(types))
}

fn accept_type(name: &str, given: &DataType) -> Result<DataType> {
    use DataType::*;
    Ok(match given {
        Null | Boolean | Int64 | Float64 | Timestamp(TimeUnit::Microsecond, _) => given.clone(),
        Utf8 | LargeUtf8 | Utf8View => Utf8,
        List(item) | LargeList(item) => DataType::new_list(accept_type(name, item.data_type())?, true),
        Struct(members) if !members.is_empty() => Struct(accept(members)?),
        other => {
            return Err(Error::Query(format!(
                "schema= gives {name} the type {other}; use 64-bit integers or floats, booleans, strings, \
                 microsecond timestamps, or lists or structs of them"
            )));
        }
    })
}

/// The type that a word of `schema=` stands for.
pub fn type_named(word: &str, zone: &str) -> Option<DataType> {
    let types = [DataType::Boolean, DataType::Int64, DataType::Float64, DataType::Utf8, timestamp(zone)];
    types.into_iter().find(|data_type| type_name(data_type) == word)
}

pub fn type_name(data_type: &DataType) -> &'static str {
    match data_type {
        DataType::Boolean => "bool",
        DataType::Int64 => "int",
        DataType::Float64 => "float",
        DataType::Utf8 => "str",
        DataType::Timestamp(..) => "datetime",
        DataType::List(_) => "list",
        DataType::Struct(_) => "struct",
        _ => "null",
    }
}
