"""Whether counts are those of a multi-label corpus. They keep every document's list of labels, so the fit can tell."""

from dataclasses import replace

import numpy as np

from bayesmill.counts.counts import CORRECTIONS, REPEATS, UNLABELLED, Counts
from bayesmill.counts.sample import Sample


def is_multi_label(counts: Counts) -> bool:
    """Whether some document has two labels."""
    return bool(counts.corrections and counts.corrections.column_documents[REPEATS::CORRECTIONS].any())


def unlabelled_documents(counts: Counts) -> int:
    return int(counts.corrections.column_documents[UNLABELLED::CORRECTIONS].sum()) if counts.corrections else 0


def as_single_label(counts: Counts) -> Counts:
    """Without the documents that have no label, where none has two."""
    return without_unlabelled(counts) if counts.corrections else counts


def without_unlabelled(counts: Counts) -> Counts:
    """Also for partial counts, whose texts may be of documents that another part has counted."""
    texts = counts.changed_texts(Sample.labelled, counts.labels)
    return replace(counts, corrections=None, **texts).select(np.diff(counts.starts) > 0)
