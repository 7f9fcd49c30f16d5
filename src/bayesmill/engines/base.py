"""What every engine does. An engine knows no tokenizer and no formula."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

from bayesmill.corpus.records.batch import Batch
from bayesmill.counts import CountPlan, Counts
from bayesmill.kernel import Int64Array

if TYPE_CHECKING:  # the readers, which labelling one text need not wait for
    from bayesmill.corpus import Corpus


class Summary(Protocol):
    """Adds up the same however the sum is bracketed and, unless it asks to be `ordered`, in any order."""

    def __add__(self, other: Self, /) -> Self: ...


S = TypeVar("S", bound=Summary)
MapTask = Callable[[Batch], Mapping[str, Any]]  # the named columns to write for a batch's records


TOTAL = "Total of "  # starts the name of a cluster's counter that holds one of a task's totals


class Columns(dict[str, Any]):
    """What a task of `map` may give: its columns, and whole numbers to be summed over all the batches.

    A task that filters gives the rows that it has `kept`, and columns for those alone.
    """

    def __init__(self, columns: Mapping[str, Any], totals: Mapping[str, int], kept: Int64Array | None = None) -> None:
        super().__init__(columns)
        self.totals, self.kept = totals, kept


def totals_of(columns: Mapping[str, Any]) -> Mapping[str, int]:
    return columns.totals if isinstance(columns, Columns) else {}


class Engine(Protocol):
    """Plans and tasks are picklable, so that they can be sent to where the data is."""

    def count(self, corpus: "Corpus", plan: CountPlan) -> Counts:
        """The corpus's counts, within the plan's budget of cells."""

    def map(self, corpus: "Corpus", task: MapTask, output: str | None, *, ids: bool = True) -> Counter[str]:
        """Write a record for each record, to standard output when there is no `output`. Gives the task's totals."""

    def summarise(self, corpus: "Corpus", task: Callable[[Batch], S], *, ordered: bool = False) -> S | None:
        """The sum of the task's results, or None when there are no records. If `ordered`, in the corpus's order."""
