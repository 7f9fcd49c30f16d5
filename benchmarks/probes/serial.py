"""Usage: serial ARGUMENTS.  Prints how much of the CPU time of `bayesmill ARGUMENTS` was on one thread. Linux only.

Every millisecond or so it counts the threads that are running or waiting for a core. A thread that waits for the GIL
or another lock is asleep, so it is not counted.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress

INTERVAL_SECONDS = 0.001


def runnable_threads(tasks: str) -> int:
    count = 0
    for thread in os.listdir(tasks):  # noqa: PTH208 - making paths would double the cost of a sample
        with suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
            file = os.open(f"{tasks}/{thread}/stat", os.O_RDONLY)
            try:
                count += b") R " in os.read(file, 64)
            finally:
                os.close(file)
    return count


started = time.perf_counter()
process = subprocess.Popen([sys.executable, "-m", "bayesmill", *sys.argv[1:]], stdout=subprocess.DEVNULL)
tasks, clock = f"/proc/{process.pid}/task", ~process.pid << 3 | 2  # as clock_getcpuclockid makes it
wall = cpu = serial = idle = stretch = stretch_start = 0.0
longest = stretch, stretch_start
while process.poll() is None:
    threads, now, used = runnable_threads(tasks), time.perf_counter() - started, time.clock_gettime(clock)
    if threads > 1:
        stretch, stretch_start = 0.0, now
    else:
        serial, stretch, idle = serial + used - cpu, stretch + used - cpu, idle + (now - wall) * (threads == 0)
    wall, cpu, longest = now, used, max(longest, (stretch, stretch_start))
    time.sleep(INTERVAL_SECONDS)
print(json.dumps({"wall": wall, "cpu": cpu, "serial": serial, "idle": idle, "longest": longest}))
sys.exit(process.returncode)
