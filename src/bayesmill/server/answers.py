"""From a checked request to its answer."""

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.evaluation.highlight import highlight
from bayesmill.model import Model, explanation
from bayesmill.server.schema import Candidate, Explained, ExplainRequest, Prediction, Predictions, PredictRequest

_FEATURES_LISTED = 100


def predict(model: Model, request: PredictRequest) -> Prediction | Predictions:
    least = request.min_probability
    if request.text is not None and request.top_k is None:
        return _prediction(*model.classify(request.text), least)
    predictions = []
    for top in _ranked(model, (request.texts or []) if request.text is None else [request.text], request.top_k or 1):
        predictions.append(_prediction(top[0]["label"], top[0]["probability"], least))
        if request.top_k:
            predictions[-1]["top"] = top
    return {"predictions": predictions} if request.text is None else predictions[0]


def explain(model: Model, request: ExplainRequest) -> Explained:
    why = explanation.explain(model, request.text)
    listed = why.contributions[:_FEATURES_LISTED]
    answer: Explained = {
        "label": why.label,
        "probability": why.probability,
        "top": _ranked(model, [request.text], request.top_k)[0],
        "rival": why.rival,
        "score": why.score,
        "baseline": why.baseline,
        "contributions": [{"feature": part.feature, "weight": part.weight} for part in listed],
        "pieces": [{"text": text, "weight": weight} for text, weight in highlight(request.text, why.contributions)],
    }
    if names := dict(model.schema.class_names):
        labels = why.label, why.rival, *(candidate["label"] for candidate in answer["top"])
        answer["class_names"] = {label: names[label] for label in labels if label in names}
    return answer


def _prediction(label: str, probability: float, least: float) -> Prediction:
    return {"label": label if probability >= least else None, "probability": probability}


def _ranked(model: Model, texts: list[str], count: int) -> list[list[Candidate]]:
    classes, probabilities = model.top(Batch(Strings.of(texts)), count)
    return [
        [{"label": model.labels[column], "probability": share} for column, share in zip(*row, strict=True)]
        for row in zip(classes.tolist(), probabilities.tolist(), strict=True)
    ]
