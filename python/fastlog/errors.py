"""Exceptions and warnings. A file that cannot be opened, read or written raises a plain `OSError`."""


class FastlogError(Exception):
    """The base of every fastlog exception."""


class QueryError(FastlogError, ValueError):
    """An expression or an option is wrong, whatever the data."""


class FormatError(FastlogError):
    """A file is not in a format that fastlog reads, or its compression is corrupt."""


class DamagedRecordError(FormatError):
    """A record is damaged and the scan is strict."""


class LimitError(FastlogError):
    """A record or an evaluation is past one of the documented limits."""


class FastlogWarning(UserWarning):
    """Something was left out of a result, or a field that the query names is in no record."""


class UnreadFileWarning(FastlogWarning):
    """A file could not be read. The others were, and a checkpoint leaves this one for the next read."""


class DamagedRecordWarning(FastlogWarning):
    """Damaged records were skipped. The message says how many, and where the first one is."""
