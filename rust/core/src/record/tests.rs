//! Compares evaluation over a batch, and skipping, with evaluating each record.
