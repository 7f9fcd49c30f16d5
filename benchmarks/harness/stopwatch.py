"""Usage: stopwatch.py REPORT LIMIT COMMAND...  Writes the command's seconds, CPU seconds and peak bytes.

The command is killed after LIMIT seconds, unless that is 0. A process inherits its parent's peak memory, so commands
start from this tiny one.
"""

import os
import signal
import sys
import time
from pathlib import Path

report, limit, *command = sys.argv[1:]
started = time.perf_counter()
child = os.posix_spawnp(command[0], command, os.environ)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.setitimer(signal.ITIMER_REAL, float(limit))
_, status, usage = os.wait4(child, 0)
seconds = time.perf_counter() - started
signal.setitimer(signal.ITIMER_REAL, 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with Path(report).open("w") as file:
    print(seconds, usage.ru_utime + usage.ru_stime, peak, file=file)
sys.exit(0 if 0 < float(limit) <= seconds else os.waitstatus_to_exitcode(status))
