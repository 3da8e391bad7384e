//! The Parquet archive.

pub fn is_part(path: &std::path::Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.strip_prefix("part-").and_then(|name| name.strip_suffix(".parquet")).is_some_and(|n| n.len() == 6)
}
