"""Durations in a log whose dates have no year, which all workers survey together."""

import gzip
import re

import pytest
from views.builders import cells, execute, jobs, submit, terminate

DAY = 86_400


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "options", [{"threads": 1}, {"threads": 8, "chunk_bytes": 100}, {"chunk_bytes": 3000}]
)
def test_years_are_the_same_however_the_file_is_shared_out(tmp_path, pack, options):
    starts = {job: job * 5 * DAY for job in range(1, 250)}
    dated = "".join(
        submit(start, job) + execute(start + 9, job) + terminate(start + 4 * DAY, job, 1)
        for job, start in starts.items()
    )
    log = tmp_path / "job.log"
    log.write_bytes(pack(re.sub(r"\) \d{4}-(\d\d)-(\d\d) ", r") \1/\2 ", dated).encode()))
    columns = "job_id submit_time end_time wall_time"
    assert cells(jobs(log, year=2023, **options), columns) == cells(jobs(dated.encode()), columns)
