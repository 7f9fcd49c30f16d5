"""Paths and URLs to shards, shards to batches, and batches back to files."""

import importlib
from typing import TYPE_CHECKING, Any

from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.storage import protect_inputs, write_aside

if TYPE_CHECKING:
    from bayesmill.corpus.readers.description import ColumnNames
    from bayesmill.corpus.readers.formats import line_layout
    from bayesmill.corpus.readers.inputs import Corpus, expand, open_corpus
    from bayesmill.corpus.readers.layout.line_layout import LineLayout
    from bayesmill.corpus.readers.source import Shard, Source
    from bayesmill.corpus.readers.text.keyed_lines import read_keyed_lines
    from bayesmill.corpus.records.batch import Batch, Coded, Strings
    from bayesmill.corpus.writers.output import Column, TsvWriter, Writer, open_writer

# Imported on use, since the command line's help must not wait for NumPy.
_MODULES = {
    "records.batch": ("Batch", "Coded", "Strings"),
    "readers.description": ("ColumnNames",),
    "readers.formats": ("line_layout",),
    "readers.inputs": ("Corpus", "expand", "open_corpus"),
    "readers.text.keyed_lines": ("read_keyed_lines",),
    "readers.layout.line_layout": ("LineLayout",),
    "readers.source": ("Shard", "Source"),
    "writers.output": ("Column", "TsvWriter", "Writer", "open_writer"),
}

__all__ = [
    "Batch",
    "Coded",
    "Column",
    "ColumnNames",
    "Corpus",
    "LineLayout",
    "ReadOptions",
    "Shard",
    "Source",
    "Strings",
    "TsvWriter",
    "Writer",
    "expand",
    "line_layout",
    "open_corpus",
    "open_writer",
    "protect_inputs",
    "read_keyed_lines",
    "write_aside",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(name)
