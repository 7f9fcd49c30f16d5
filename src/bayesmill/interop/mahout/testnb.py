"""`mahout testnb`: an engine scores the vectors, and counts the answers."""

from dataclasses import dataclass

import numpy as np

from bayesmill.corpus import storage
from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.corpus.sequence_files.writables import TEXT, Writables
from bayesmill.engines.base import Engine
from bayesmill.engines.folders import mark_complete
from bayesmill.errors import BayesmillError
from bayesmill.evaluation.label_metrics import LabelMetrics
from bayesmill.evaluation.sparse import SparseRows
from bayesmill.interop.mahout.classifier import method_for, vector_model
from bayesmill.interop.mahout.folders import output_folder
from bayesmill.interop.mahout.model_file import model_path, read_index, read_model
from bayesmill.interop.mahout.options import TestNb
from bayesmill.interop.mahout.records import read_records, write_records
from bayesmill.interop.mahout.shards import VectorBatch, for_tasks, vector_corpus
from bayesmill.interop.mahout.summary import summary
from bayesmill.interop.mahout.vectors import VECTOR, dense_vectors
from bayesmill.interop.paths import parts_of
from bayesmill.model import Model
from bayesmill.progress import note


@dataclass(frozen=True)
class ScoreVectors:
    """Saves a batch's scores in a file named after it, so a task that runs twice changes nothing."""

    model: Model
    folder: str

    def __call__(self, batch: Batch) -> SparseRows:
        """How often each true label got each class."""
        assert isinstance(batch, VectorBatch)
        labels, predicted = batch.labels_of(), np.empty(len(batch), np.int64)
        keys = Writables.of_texts(Strings.of(labels.names)).take(labels.codes)
        with write_records(f"{self.folder}/{batch.name}", TEXT, VECTOR, "NONE") as writer:
            for scored in self.model.score(batch):
                writer.write(keys.take(scored.rows), dense_vectors(scored.scores))
                predicted[scored.rows] = scored.best
        return SparseRows.count(labels.names, labels.codes, predicted)


def testnb(options: TestNb, engine: Engine) -> str:
    """Returns the summary."""
    parts, stored = parts_of(options.input), read_model(options.model)
    labels = read_index(options.label_index, stored.label_count, "labels")
    model = vector_model(stored, labels, method_for(stored, options.complementary, options.legacy))
    if stored.complementary and not options.complementary:
        note("The model is complementary, but without -c it is scored as a standard one, as in Mahout.")
    inputs = [*parts, model_path(options.model), *parts_of(options.label_index)]
    with output_folder(options.output, options.overwrite, ("part-",), inputs) as folder:
        task = ScoreVectors(model, for_tasks(f"{folder}/batches"))
        answers = engine.summarise(vector_corpus(parts, stored.size, training=False), task)
        if answers is None:
            raise BayesmillError(f"{options.input} holds no vectors: check the step that wrote it")
        name = "part-r-00000" if options.sequential else "part-m-00000"
        with write_records(f"{folder}/{name}", TEXT, VECTOR, options.compression) as writer:
            for keys, scores, _ in read_records(parts_of(task.folder)):
                writer.write(keys, scores)
        storage.remove(task.folder)
        mark_complete(folder)
    metrics = LabelMetrics(answers, model.labels)
    if unseen := metrics.unseen_labels:
        note(f"The model lacks {len(unseen):,} of the labels, such as {unseen[0]!r}: their documents count as wrong.")
    title = "Complementary" if options.complementary else "Standard NB"
    return f"{title} Results: \n{summary(metrics, [*labels, *unseen])}"
