"""Limits for a child process, to give as `preexec_fn`."""

import resource


def capped():
    """Bounds memory, processor time and open files, so that what is not linear or not bounded fails."""
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (100, 100))
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))


def disk_fills_up():
    """A file that is written takes its first bytes and refuses the rest."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))
