//! What a query needs of each record.

use classad::Name;

#[derive(Clone, Debug, Default)]
pub struct ScanRequest {
    pub names: Vec<Name>,
    /// The result has every field.
    pub lists_all: bool,
    /// An expression may read fields that it does not name, as `eval` and `unparse` do.
    pub unpredictable: bool,
}
