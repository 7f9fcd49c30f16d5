"""The model file. docs/model-format.md describes it."""

import dataclasses
import mmap
import operator
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from bayesmill import tensors
from bayesmill.corpus import storage, write_aside
from bayesmill.counts import Counts, sparse
from bayesmill.counts.counts import prefixed, section
from bayesmill.errors import BayesmillError
from bayesmill.methods import Weights
from bayesmill.model.consistency import check_model
from bayesmill.model.migration import from_format_1
from bayesmill.model.model import Model
from bayesmill.model.schema import Schema
from bayesmill.text import Analyzer
from bayesmill.text.variants import as_codes, of_codes

FORMAT_VERSION = 2


def save_model(model: Model, path: str) -> None:
    """Write the model aside, and rename it to `path`."""
    with write_aside(path, private=model.counts is not None) as file:
        file.writelines(model_pieces(model))


@contextmanager
def model_output(path: str, revising: bool = False, updatable: bool = False) -> Iterator[Callable[[Model], Model]]:
    """Open the file before the model exists, so that a path that cannot be written is refused before the work."""
    storage.protect_other_files(os.fspath(path), "a bayesmill model", b".{8}" + re.escape(tensors.OPENING))
    with write_aside(path, revising, private=updatable) as file:

        def save(model: Model) -> Model:
            file.writelines(model_pieces(model))
            return model

        yield save


def model_pieces(model: Model) -> Iterator[bytes | memoryview]:
    analyzer = dataclasses.asdict(model.analyzer)
    variants = as_codes(analyzer.pop("variants"))
    description = {
        "format": FORMAT_VERSION,
        "labels": model.labels,
        "label_type": model.label_type,
        "multi_label_documents": model.multi_label_documents,
        "schema": dataclasses.asdict(model.schema),
        "settings": dict(model.settings),
        "analyzer": analyzer,
        "weights": model.weights.describe(),
    }
    arrays = {**model.weights.to_arrays(), "class_documents": model.class_documents, "sketch": model.sketch}
    arrays["variants"] = variants
    if model.counts is not None:
        arrays |= prefixed("counts", model.counts.to_arrays())
    return tensors.pack(description, arrays)


def load_model(path: str, *, mapped: bool = os.name != "nt") -> Model:
    """Read and check a model file of any format.

    Args:
        path: A local or remote file.
        mapped: Map a local file into memory. Processes then share it, but it must not be written over while in use.
            Windows could not even replace it by a rename.
    """
    with storage.explained(path), storage.open_file(path) as file:
        opening = file.read(8 + len(tensors.OPENING))
        if opening[8:] != tensors.OPENING:
            raise BayesmillError(
                f"{path} is not a bayesmill model: make one with `bayesmill train` or `bayesmill import`"
            )
        if storage.is_remote(path) or not file.seekable():
            return model_from_bytes(opening + file.read(), path)
        if mapped:
            return model_from_bytes(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), path)
        file.seek(0)
        return model_from_bytes(np.fromfile(file, np.uint8), path)  # NumPy gets huge pages, which `read` would not


def model_from_bytes(data: Any, name: str) -> Model:
    try:
        description, arrays = tensors.unpack(data)
        version = description["format"]
        if version == 1:
            from_format_1(description, arrays)
        if version < 1:
            raise ValueError(f"there is no model format {version}")
        if version <= FORMAT_VERSION:
            return _restore(description, arrays)
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise BayesmillError(f"{name} is truncated or damaged ({error}): copy it again, or train it again") from None
    raise BayesmillError(
        f"{name} has model format {version}, and this bayesmill reads up to {FORMAT_VERSION}: upgrade it"
    )


def _restore(description: dict[str, Any], arrays: dict[str, Any]) -> Model:
    labels = _strings(description["labels"])
    counted = section("counts", arrays)
    variants = of_codes(sparse.checked(arrays["variants"], np.uint16))
    model = Model(
        analyzer=_analyzer(description["analyzer"] | {"variants": variants}),
        weights=Weights.restore(description["weights"], arrays),
        labels=labels,
        class_documents=sparse.checked(arrays["class_documents"], np.int64),
        settings=dict(description["settings"]),
        sketch=sparse.checked(arrays["sketch"], np.uint64),
        label_type=description["label_type"],
        counts=Counts.from_arrays(labels, counted) if counted else None,
        schema=Schema.from_json(description["schema"]),
        is_format_1=description["format"] == 1,
        multi_label_documents=operator.index(description["multi_label_documents"]),
    )
    check_model(model)
    return model


def _analyzer(stored: Mapping[str, Any]) -> Analyzer:
    """Each field takes the type of its default."""
    kinds: dict[str, Any] = {field.name: type(field.default) for field in dataclasses.fields(Analyzer)}
    fields: dict[str, Any] = {
        name: (_strings if kinds[name] is tuple else kinds[name])(value) for name, value in stored.items()
    }
    return Analyzer(**fields)


def _strings(values: Any) -> tuple[str, ...]:
    if not (isinstance(values, list) and all(isinstance(value, str) for value in values)):
        raise ValueError("a list of names is not one")
    return tuple(values)
