"""The rows that readers leave out. Batches count them, engines add them up, and the user is told of every kind."""

from collections.abc import Mapping

from bayesmill.progress import note

# These also name a cluster's counters.
BAD_ROWS, UNFILLED_ROWS, REPEATED_HEADERS = "Skipped rows", "Unfilled rows", "Repeated headers"
SKIPPED_KINDS = {
    BAD_ROWS: "Skipped {count:,} bad {rows}.",
    UNFILLED_ROWS: "Passed over {count:,} unfilled {rows} of a labelling sheet.",
    REPEATED_HEADERS: "Skipped {count:,} {rows} that repeated the header, as in files that were joined.",
}


class SkippedRows:
    """Says how many there were once, though a command may pass over its input several times."""

    def __init__(self) -> None:
        self._last: dict[str, int] = {}

    def report(self, counts: Mapping[str, int]) -> None:
        for kind, message in SKIPPED_KINDS.items():
            if (count := counts.get(kind, 0)) and count != self._last.get(kind):
                note(message.format(count=count, rows="row" if count == 1 else "rows"))
            self._last[kind] = count
