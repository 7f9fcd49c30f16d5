"""`explain`, `inspect`, `compact` and `export`."""

from typing import Any

from bayesmill.model import Model, explanation
from bayesmill.model.compaction import compact_model
from bayesmill.model.file import load_model, model_output
from bayesmill.model.inspection import inspect_model


class MarkedExplanation(explanation.Explanation):
    """An explanation that keeps its text, which a notebook shows with the evidence marked."""

    text = ""

    def _repr_html_(self) -> str:
        from bayesmill.evaluation.report.notebook import explanation_html

        return explanation_html(self, self.text)


def explain(model: str | Model, text: str, against: str | None = None, label: str | None = None) -> MarkedExplanation:
    loaded = model if isinstance(model, Model) else load_model(model)
    found = MarkedExplanation(**vars(explanation.explain(loaded, text, against, label)))
    found.text = text
    return found


def inspect(model: str, top: int = 10) -> dict[str, Any]:
    return inspect_model(load_model(model), top)


def compact(model: str, output: str, megabytes: float) -> Model:
    with model_output(output, revising=True) as save:
        return save(compact_model(load_model(model), int(megabytes * 1e6)))


def export(model: str | Model, output: str, format: str | None = None) -> None:
    from bayesmill.interop.exchange import export_model

    export_model(model, output, format)
