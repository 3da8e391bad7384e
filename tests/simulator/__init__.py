"""Random job lives whose true figures are known, and the files that each scheduler would write of them.

`lives` says what happened, in no scheduler's terms, `generate` makes it up, and `truth` adds it up.
`event_log`, `nodes_log`, `history`, `epochs`, `queue_dump` and each dialect in `accounting`, `pbs` and
`slurm` write one source, as the files in `data` have it. Each has two functions:

- `write(workload)` gives the text of the file.
- `recorded(job, workload)` gives the job as far as that file follows it, and the columns that the file cannot
  tell; or `None` if the job is not in the file.
"""
