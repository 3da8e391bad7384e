"""What `fastlog watch` shows: the progress of batches and DAGs, and new holds and failures."""
