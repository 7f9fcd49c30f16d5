"""The tally and the metrics that suit a model's kind: single-label or multi-label."""

from typing import Any, TypeAlias

from bayesmill.corpus.records.batch import Batch
from bayesmill.evaluation.metrics import Evaluation
from bayesmill.evaluation.multi_label_metrics import MultiLabelEvaluation
from bayesmill.evaluation.multi_label_tally import MultiLabelTally, tally_multi_label
from bayesmill.evaluation.tally import Tally, tally_batch
from bayesmill.model import Model

AnyEvaluation: TypeAlias = Evaluation | MultiLabelEvaluation


def tally_of(model: Model, batch: Batch) -> Any:
    """The task that engines run for `evaluate`. The tallies of one kind add up."""
    return tally_multi_label(model, batch) if model.is_multi_label else tally_batch(model, batch)


def evaluation_of(tally: Tally | MultiLabelTally) -> AnyEvaluation:
    return Evaluation(tally) if isinstance(tally, Tally) else MultiLabelEvaluation(tally)
