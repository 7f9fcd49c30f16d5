"""Texts as a Classifier takes them: one column, or a table of several."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesmill.api.columns import JoinedColumns, column_names
from bayesmill.corpus.readers.layout.columns import POSITION, positional_names
from bayesmill.corpus.readers.layout.headers import TEXT_NAMES, find_name
from bayesmill.errors import BayesmillError


def training_texts(texts: Any, labels: Any) -> tuple[Any, tuple[str, ...]]:
    """All of a table's columns joined, and their names for the model to remember. One column leaves none."""
    names, columns = _table(texts)
    if len(columns) < 2:
        return texts, ()
    if len(set(names)) < len(names):
        raise BayesmillError("two columns of the texts have the same name: rename one")
    label_names = column_names(labels) or [getattr(labels, "name", None)]
    if leaked := [name for name in label_names if name in names]:
        raise BayesmillError(f"the column {leaked[0]!r} holds the labels: leave it out of the texts")
    if len(texts) and all(np.asarray(column[:1]).dtype.kind in "biuf" for column in columns):
        raise BayesmillError(
            f"the table of shape {texts.shape} holds only numbers: give the texts themselves, as strings"
        )
    return JoinedColumns(columns), tuple(names or positional_names(len(columns)))


def model_texts(texts: Any, trained: Sequence[str]) -> Any:
    """The columns that a model was `trained` on, by name; or by position, if either side has no names."""
    names, columns = _table(texts)
    if not columns or (len(columns) == 1 and find_name(trained, names) is None):
        return texts
    is_positional = all(map(POSITION.fullmatch, trained))
    if len(columns) == len(trained) and (is_positional or not names):
        return JoinedColumns(columns)
    wanted = [list(TEXT_NAMES)] if is_positional else [[name] for name in trained]
    found = [find_name(choices, names) for choices in wanted]
    if None not in found:
        chosen = [columns[at] for at in found if at is not None]
        return chosen[0] if len(chosen) == 1 else JoinedColumns(chosen)
    given = f"the columns {', '.join(map(repr, names))}" if names else f"{len(columns)} columns"
    learnt = ", ".join(map(repr, trained)) if trained else "one column"
    raise BayesmillError(f"the table has {given}, and the model learnt from {learnt}: pick the text")


def _table(texts: Any) -> tuple[list[str], list[Any]]:
    """The names and the columns of a table; none of either for anything else. Numbers are not names."""
    if len(getattr(texts, "shape", ())) != 2:
        return [], []
    if isinstance(texts, np.ndarray):
        return [], list(texts.T)
    if not (keys := column_names(texts)):
        raise BayesmillError(f"give the texts themselves, as strings, not a {type(texts).__name__}")
    return [] if keys == list(range(len(keys))) else list(map(str, keys)), [texts[key] for key in keys]
