"""Refuses to train a model that cannot be meant, and names the likely cause."""

from collections import Counter

from bayesmill.corpus.readers.description import Description, shortened
from bayesmill.counts import Counts
from bayesmill.errors import BayesmillError

_MANY_LABELS = 20


def check_features(counts: Counts, description: Description | None) -> None:
    if len(counts.keys):
        return
    if counts.budget_threshold > 1:
        raise BayesmillError("no feature fits within --max-cells: raise it")
    cause = "the texts are empty, or the filters drop all their words"
    if description and description.is_table:
        cause = (
            f"the texts in {' and '.join(map(repr, description.columns.text))} are empty, or the filters drop all "
            "their words. Pass --text-column if the texts are in another column, "
            "or --format files if each file is a class"
        )
    raise BayesmillError(f"there are no features to learn from: {cause}")


def check_labels(documents: Counter[str], description: Description | None, least_labels: int) -> None:
    """Only a label that comes from a column can be from the wrong one."""
    if not (description and description.is_table):
        return
    column = description.columns.label
    confirm = "Pass --label-column with the column that holds the labels, even if it is this one"
    if len(documents) < least_labels:
        raise BayesmillError(
            f"every row has the label {shortened(min(documents))!r}, so there is nothing to tell apart: "
            f"{column!r} may be the wrong column, or the other classes' files are missing. {confirm}"
        )
    once = [label for label, count in documents.items() if count == 1]
    if len(documents) >= _MANY_LABELS and 2 * len(once) > len(documents):
        raise BayesmillError(
            f"{len(once):,} of the {len(documents):,} labels occur only once, such as {shortened(min(once))!r}: "
            f"{column!r} may hold ids, dates or texts. {confirm}"
        )
