//! Results as Arrow batches.
