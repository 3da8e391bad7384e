"""Fast queries and reports on HTCondor, Grid Engine, Slurm and PBS logs and accounting files."""

from fastlog._core import __version__
from fastlog.errors import (
    DamagedRecordError,
    DamagedRecordWarning,
    FastlogError,
    FastlogWarning,
    FormatError,
    LimitError,
    QueryError,
    UnreadFileWarning,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog.archiving import archive
    from fastlog.classad import ClassAd
    from fastlog.plots.plotting import plot
    from fastlog.reports.billing import usage
    from fastlog.reports.gather import Summary, summary
    from fastlog.reports.story import Story, job
    from fastlog.scanning import Scan, scan
    from fastlog.tracking import Tracker
else:
    # Each command imports only what it uses, which keeps start-up near that of a bare Python.
    _HOMES = {
        "ClassAd": "classad",
        "Scan": "scanning",
        "Story": "reports.story",
        "Summary": "reports.gather",
        "Tracker": "tracking",
        "archive": "archiving",
        "job": "reports.story",
        "plot": "plots.plotting",
        "scan": "scanning",
        "summary": "reports.gather",
        "usage": "reports.billing",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'fastlog' has no attribute {name!r}")
        return getattr(__import__(f"fastlog.{_HOMES[name]}", fromlist=[name]), name)

    def __dir__():
        return __all__


__all__ = [
    "ClassAd",
    "DamagedRecordError",
    "DamagedRecordWarning",
    "FastlogError",
    "FastlogWarning",
    "FormatError",
    "LimitError",
    "QueryError",
    "Scan",
    "Story",
    "Summary",
    "Tracker",
    "UnreadFileWarning",
    "__version__",
    "archive",
    "job",
    "plot",
    "scan",
    "summary",
    "usage",
]
