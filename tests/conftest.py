import os
import signal
import time

import pytest

pytest.register_assert_rewrite("support")


def pytest_configure():
    # The expected output of the real tools was taken with these.
    os.environ.update(TZ="UTC", LC_ALL="C", CONDOR_CONFIG="/dev/null")
    time.tzset()
    # A shell starts background jobs with Ctrl-C ignored, and the tests of Ctrl-C would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps the tests' indexes out of the user's cache."""
    os.environ["FASTLOG_CACHE"] = str(tmp_path_factory.mktemp("cache"))
