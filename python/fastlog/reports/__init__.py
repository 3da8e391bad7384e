"""The summary of a set of jobs, as data, as a screen and as a page; and the differences between two ads."""
