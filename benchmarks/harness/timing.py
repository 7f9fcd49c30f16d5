"""The time and memory of a whole process, start-up included."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

STOPWATCH = Path(__file__).with_name("stopwatch.py")


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: float
    cpu_seconds: float
    peak_mb: float  # resident memory of the largest process
    output: str
    stopped: bool = False  # at its limit, so that it would have taken longer
    compiled: bool = False


def time_process(name: str, command: Sequence[object], environment: Mapping[str, str], limit: float = 0) -> Timing:
    """Run a command to its end, or for `limit` seconds. If it fails, so does the benchmark."""
    words = [str(word) for word in command]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report")
        result = subprocess.run(
            [sys.executable, "-I", "-S", STOPWATCH, report, str(limit), *words],
            env={**os.environ, **environment},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if result.returncode:
            raise RuntimeError(f"{shlex.join(words)} failed:\n{result.stderr}")
        seconds, cpu_seconds, peak = map(float, report.read_text().split())
    print(f"{seconds:8.2f} s {cpu_seconds:8.2f} s of CPU  {shlex.join(words[1:])[:200]}", file=sys.stderr)
    return Timing(
        name, seconds, cpu_seconds, peak / 1e6, result.stdout, 0 < limit <= seconds, "Compiling" in result.stderr
    )
