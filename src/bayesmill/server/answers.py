"""From a checked request to its answer."""

from typing import Any

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.evaluation.highlight import highlight
from bayesmill.model import Model, explanation
from bayesmill.server.options import MAX_TOP_K
from bayesmill.server.schema import (
    Candidate,
    Explained,
    ExplainRequest,
    MultiLabelPrediction,
    Prediction,
    Predictions,
    PredictRequest,
)

_FEATURES_LISTED = 100


def predict(model: Model, request: PredictRequest) -> Prediction | MultiLabelPrediction | Predictions:
    least, texts = request.min_probability, (request.texts or []) if request.text is None else [request.text]
    if request.text is not None and request.top_k is None and (least is None or not model.is_multi_label):
        one: Any = model.classify(request.text)
        return one._asdict() if model.is_multi_label else _prediction(one.label, one.probability, least)
    tops = _ranked(model, texts, request.top_k or 1) if request.top_k or not model.is_multi_label else []
    predictions: list[Prediction | MultiLabelPrediction]
    if model.is_multi_label:
        lists = model.label_lists(Batch(Strings.of(texts)), min_probability=least)
        pairs = zip(lists.labels(model.labels), lists.split(lists.probabilities.tolist()), strict=True)
        predictions = [MultiLabelPrediction(labels=labels, probabilities=shares) for labels, shares in pairs]
    else:
        predictions = [_prediction(top[0]["label"], top[0]["probability"], least) for top in tops]
    if request.top_k:
        for prediction, top in zip(predictions, tops, strict=True):
            prediction["top"] = top
    return {"predictions": predictions} if request.text is None else predictions[0]


def explain(model: Model, request: ExplainRequest) -> Explained:
    why = explanation.explain(model, request.text, label=request.label)
    listed = why.contributions[:_FEATURES_LISTED]
    given = model.label_lists(Batch(Strings.of([request.text]))).labels(model.labels)[0] if model.is_multi_label else []
    top_k = request.top_k if "top_k" in request.model_fields_set else min(max(request.top_k, len(given)), MAX_TOP_K)
    answer: Explained = {
        "label": why.label,
        "probability": why.probability,
        "top": _ranked(model, [request.text], top_k)[0],
        "rival": why.rival,
        "score": why.score,
        "baseline": why.baseline,
        "contributions": [{"feature": part.feature, "weight": part.weight} for part in listed],
        "pieces": [{"text": text, "weight": weight} for text, weight in highlight(request.text, why.contributions)],
    }
    if why.cutoff is not None:
        answer["labels"], answer["cutoff"] = given, why.cutoff
    if names := dict(model.schema.class_names):
        labels = why.label, why.rival, *given, *(candidate["label"] for candidate in answer["top"])
        answer["class_names"] = {label: names[label] for label in labels if label in names}
    return answer


def _prediction(label: str, probability: float, least: float | None) -> Prediction:
    return {"label": label if probability >= (least or 0) else None, "probability": probability}


def _ranked(model: Model, texts: list[str], count: int) -> list[list[Candidate]]:
    classes, probabilities = model.top(Batch(Strings.of(texts)), count)
    return [
        [{"label": model.labels[column], "probability": share} for column, share in zip(*row, strict=True)]
        for row in zip(classes.tolist(), probabilities.tolist(), strict=True)
    ]
