"""Run by `python -m bench`, which supplies the parameters."""

import pytest

from bench.session import Clock


@pytest.mark.benchmark(timer=Clock.read)
def test_speed(benchmark, session, row, side):
    result = session.measure(benchmark, row, side)
    if result.missing:
        pytest.skip(result.problem)
    assert result.seconds is not None, result.problem
    assert result.agrees is not False, "its answer is not fastlog's"
