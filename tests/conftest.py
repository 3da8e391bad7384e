import os
import time

import pytest

pytest.register_assert_rewrite("support")


def pytest_configure():
    # The expected output of the real tools was taken with these.
    os.environ.update(TZ="UTC", LC_ALL="C", CONDOR_CONFIG="/dev/null")
    time.tzset()
