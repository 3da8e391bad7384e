"""Usage: read.py FILE. The limit for any reader: each core copies its share into a small, reused buffer."""

import mmap
import os
import sys
import time

BLOCK = 256 * 1024

file = os.open(sys.argv[1], os.O_RDONLY)
blocks = range(0, os.fstat(file).st_size, BLOCK)
cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
share = -(-len(blocks) // cores)

began = time.perf_counter()
for core in range(cores):
    if os.fork() == 0:  # Threads would queue for the interpreter between reads.
        # Page-aligned: an AMD EPYC copied four times as slowly into a buffer 16 bytes past a page.
        buffers = [mmap.mmap(-1, BLOCK, flags=mmap.MAP_PRIVATE)]
        for offset in blocks[core * share : (core + 1) * share]:
            os.preadv(file, buffers, offset)
        os._exit(0)
failed = [os.wait()[1] for _ in range(cores)]
print(time.perf_counter() - began, file=sys.stderr)
sys.exit(any(failed))
