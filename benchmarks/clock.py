"""Run a program on CORES cores (0 is all), and print its seconds and peak megabytes.

A child's peak counts the memory of its parent, so this parent is a small one.
"""

import os
import sys
import time

cores, *command = sys.argv[1:]
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(cores) or None])
silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
_, status, usage = os.wait4(
    os.posix_spawnp(command[0], command, os.environ, file_actions=silent), 0
)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(bool(status))
