use super::{Format, Hints};

pub fn detect(_head: &[u8], _hints: &Hints) -> Option<Box<dyn Format>> {
    None
}
