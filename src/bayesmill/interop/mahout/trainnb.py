"""`mahout trainnb`: an engine counts the vectors, and the counts are the model."""

import numpy as np

from bayesmill.corpus import protect_inputs
from bayesmill.counts import CountPlan, Counts
from bayesmill.engines.base import Engine
from bayesmill.errors import BayesmillError
from bayesmill.interop.mahout.classifier import label_rows, method_for, vector_model
from bayesmill.interop.mahout.folders import output_folder
from bayesmill.interop.mahout.model_file import MODEL_FILE, MahoutModel, write_index, write_model
from bayesmill.interop.mahout.options import TrainNb
from bayesmill.interop.mahout.shards import first_vector_size, vector_corpus
from bayesmill.interop.paths import is_folder, parts_of, place_in, plain_path
from bayesmill.progress import note


def trainnb(options: TrainNb, engine: Engine) -> None:
    parts = parts_of(options.input)
    size, label_index = first_vector_size(parts), plain_path(options.label_index or f"{options.temp_dir}/labelIndex")
    protect_inputs(label_index, parts)
    # Scripts often keep the label index in the model's folder, and then it must move with that.
    index_place = place_in(options.output, label_index)
    if index_place == MODEL_FILE:
        raise BayesmillError(f"-li {label_index} is the model's own file: name another")
    index_moves = index_place and (options.overwrite or not is_folder(plain_path(options.output)))
    with output_folder(options.output, options.overwrite, (MODEL_FILE,), parts) as folder:
        counts = engine.count(vector_corpus(parts, size, training=True), CountPlan())
        labels = _labels(counts, options.labels)
        rows = label_rows(counts, labels, size)
        if not len(rows.values):
            raise BayesmillError(f"{options.input} has no weights for {', '.join(labels[:5])}: check -i and -l")
        complementary = None if options.legacy else options.complementary
        model = MahoutModel(float(np.float32(options.alpha)), size, rows, complementary)
        normalisers = np.zeros(len(labels))  # as 0.9 leaves them
        if complementary:
            normalisers = 1 / vector_model(model, labels, method_for(model, True)).weights.scale
        write_model(folder, model, normalisers)
        write_index(f"{folder}/{index_place}" if index_moves else label_index, labels, options.compression)
    note(f"Trained {len(labels):,} labels on {counts.class_documents.sum():,} vectors: {options.output}")


def _labels(counts: Counts, listed: str | None) -> list[str]:
    if listed is None:
        return sorted(counts.labels, key=lambda label: label + "/")  # as Mahout meets them among sorted keys
    labels = list(dict.fromkeys(filter(None, listed.split(","))))
    if left_out := sorted({*counts.labels} - {*labels}):
        note(f"Leaving out the vectors of {len(left_out):,} labels that -l does not list, such as {left_out[0]!r}.")
    if absent := sorted({*labels} - {*counts.labels}):
        note(f"-l lists {absent[0]!r}, but no vector has that label.")
    return labels
