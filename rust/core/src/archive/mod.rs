//! The Parquet archive.
