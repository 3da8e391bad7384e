"""Benchmarks: fastlog beside its peers, on generated files or your own. See README.md."""
