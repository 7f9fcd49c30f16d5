"""Run benchmark suites and print their results as Markdown tables.

A suite is a module of this package with a function `run(bench)`. Each result also goes to standard error as soon as
it is measured.
"""

import argparse
import importlib
import os
import pkgutil
import sys
import tempfile
import time
import traceback
from pathlib import Path

from benchmarks.harness import Bench

HERE = Path(__file__).parent
SUITES = [m.name for m in pkgutil.iter_modules([str(HERE)]) if not m.ispkg and m.name[0] != "_"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add(
        "suites",
        nargs="*",
        metavar="SUITE[:PART]",
        help=f"any of {', '.join(SUITES)} (default: all); PART names one function of the suite",
    )
    add(
        "--data",
        type=Path,
        default=os.environ.get("BAYESMILL_DATA"),
        required="BAYESMILL_DATA" not in os.environ,
        help="the folder that holds corpora/NAME/{train,test}.tsv (default: $BAYESMILL_DATA)",
    )
    add(
        "--cache",
        type=Path,
        default=os.environ.get("BAYESMILL_BENCH_CACHE", HERE.parent / "build" / "benchmarks"),
        help="where generated inputs are kept (default: $BAYESMILL_BENCH_CACHE or build/benchmarks)",
    )
    add("--size", type=int, default=500, metavar="MB", help="size of generated inputs")
    add("--repeats", type=int, default=3, help="runs of a short command; the fastest counts")
    add("--no-peers", action="store_true", help="time bayesmill alone")
    arguments = parser.parse_args()
    for name in arguments.suites:
        if name.partition(":")[0] not in SUITES:
            parser.error(f"no suite is called {name}: choose from {', '.join(SUITES)}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="bayesmill-benchmarks-") as scratch:
        bench = Bench(
            data=arguments.data,
            cache=arguments.cache,
            scratch=Path(scratch),
            size=arguments.size,
            repeats=arguments.repeats,
            peers=not arguments.no_peers,
        )
        failed = [name for name in arguments.suites or SUITES if not run_suite(name, bench)]
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


def run_suite(name: str, bench: Bench) -> bool:
    """Whether it ran to its end. A failure costs neither what it had measured nor the suites after it."""
    suite, _, part = name.partition(":")
    print(f"## {name}\n", flush=True)
    started = time.perf_counter()
    try:
        getattr(importlib.import_module(f"benchmarks.{suite}"), part or "run")(bench)
    except Exception:
        traceback.print_exc()
        return False
    finally:
        bench.report.flush()
        print(f"{name} took {time.perf_counter() - started:.0f} s.", file=sys.stderr)
    return True


if __name__ == "__main__":
    main()
