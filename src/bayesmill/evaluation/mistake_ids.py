"""Finding the records that an evaluation's mistakes came from.

It takes a pass of its own, in the corpus's order, so that tallies need no order.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bayesmill.corpus import Corpus
from bayesmill.corpus.records.batch import Batch
from bayesmill.engines.base import Engine
from bayesmill.evaluation.shortlist import Shortlist
from bayesmill.evaluation.tally import Mistake, listed_labels
from bayesmill.text import content_hashes


def find_records(engine: Engine, corpus: Corpus, mistakes: Sequence[Mistake]) -> dict[Mistake, str | int]:
    """The first record with each mistake's text and label: its id, or else its position from 0."""
    if not mistakes:
        return {}
    keys = {(mistake.content_hash, mistake.label): key for key, mistake in enumerate(mistakes)}
    found = engine.summarise(corpus.with_ids(), partial(_matches, keys), ordered=True)
    assert found is not None
    names = {record.key: record.name for record in found.records}
    return {mistake: names[keys[mistake.content_hash, mistake.label]] for mistake in mistakes}


def _matches(keys: dict[tuple[int, str], int], batch: Batch) -> Shortlist:
    hashes, found = content_hashes(batch.texts), np.full(len(batch), -1)
    rows = np.flatnonzero(np.isin(hashes, np.array([own for own, _ in keys], np.uint64)))
    labels = map(listed_labels, batch.labels_of(rows).lists())
    found[rows] = [keys.get(pair, -1) for pair in zip(hashes[rows].tolist(), labels, strict=True)]
    return Shortlist.of(len(keys), batch, np.where(found >= 0, 0.0, -np.inf), found.astype(np.uint64))
