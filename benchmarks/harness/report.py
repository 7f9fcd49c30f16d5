"""Results as Markdown tables."""

import itertools
import sys
from collections.abc import Iterable, Sequence

from benchmarks.harness.timing import Timing

RACE_HEADER = ("job", "seconds", "peak MB", "peer", "seconds", "peak MB", "ratio", "target")
FIGURE_HEADER = ("figure", "measured", "target")


class Report:
    """Gathers a suite's rows; `flush` prints them."""

    def __init__(self) -> None:
        self._races: list[list[str]] = []
        self._figures: list[list[str]] = []

    def race(self, job: str, ours: Timing, peer: Timing | None, target: float | None = 2) -> None:
        """How many times as fast as the peer we are, and should be."""
        row = [job, *_cost(ours)]
        if peer is not None:
            ratio = peer.seconds / ours.seconds
            shown = f"{'over ' * peer.stopped}{ratio:.2f}x"
            row += [peer.name, *_cost(peer), shown, _verdict(ratio, target, None, "x")]
        self._races.append(echo(row + [""] * (len(RACE_HEADER) - len(row))))

    def figure(
        self,
        name: str,
        value: float,
        unit: str = "",
        *,
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> None:
        """Any other measurement, with its bound if it has one."""
        shown = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2f}"
        self._figures.append(echo([name, shown + unit, _verdict(value, at_least, at_most, unit)]))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Print a table of the suite's own design, each row as it comes. Floats get two decimals."""
        for row in itertools.chain([header, ["---", *["--:"] * (len(header) - 1)]], rows):
            print(_line(row), flush=True)
        print(flush=True)

    def flush(self) -> None:
        for header, rows in (RACE_HEADER, self._races), (FIGURE_HEADER, self._figures):
            if rows:
                self.table(header, rows)
            rows.clear()


def echo(row: list[str]) -> list[str]:
    """Show a row whose table will be printed later."""
    print(_line(row), file=sys.stderr)
    return row


def _line(row: Sequence[object]) -> str:
    return f"| {' | '.join(f'{cell:.2f}' if isinstance(cell, float) else str(cell) for cell in row)} |"


def _cost(timing: Timing) -> list[str]:
    return [f"{timing.seconds:.2f}", f"{timing.peak_mb:,.0f}"]


def _verdict(value: float, at_least: float | None, at_most: float | None, unit: str) -> str:
    if at_least is not None:
        return f"≥ {at_least:,g}{unit}: {'met' if value >= at_least else '**missed**'}"
    if at_most is not None:
        return f"≤ {at_most:,g}{unit}: {'met' if value <= at_most else '**missed**'}"
    return ""
