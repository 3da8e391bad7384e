//! The engine: input, formats, views, queries and output.
