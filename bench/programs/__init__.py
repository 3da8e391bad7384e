"""Scripts that are timed as whole processes. Each imports no more than its task needs."""
