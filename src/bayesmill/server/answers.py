"""From a checked request to its answer."""

from starlette.exceptions import HTTPException

from bayesmill.corpus.records.batch import Batch, Strings
from bayesmill.evaluation.highlight import highlight
from bayesmill.model import Model, explanation
from bayesmill.model.model import Ranked, is_answered
from bayesmill.server.options import MAX_EXPLAINED_CHARACTERS, MAX_TOP_K
from bayesmill.server.rows import texts_of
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
    least = model.threshold(request.min_probability)
    text = request.text if request.row is None else texts_of([request.row], model.schema)[0]
    if text is not None and request.top_k is None and not model.is_multi_label:
        return _prediction(model, *model.best(text), least)
    texts = texts_of(request.rows, model.schema) if request.rows else request.texts or []
    batch = Batch(Strings.of(texts if text is None else [text]))
    predictions: list[Prediction | MultiLabelPrediction]
    if model.is_multi_label:
        lists, shares = model.lists_and_shares(batch, min_probability=request.min_probability)
        rows = zip(lists.labels(model.labels), lists.split(lists.probabilities.tolist()), shares.tolist(), strict=True)
        predictions = [MultiLabelPrediction(labels=a, probabilities=b, known_share=c) for a, b, c in rows]
        ranked = model.rank(batch, request.top_k) if request.top_k else None
    else:
        ranked = model.rank(batch, request.top_k or 1)
        firsts = ranked.classes[:, 0].tolist(), ranked.probabilities[:, 0].tolist(), ranked.known_shares.tolist()
        predictions = [_prediction(model, a, b, c, least) for a, b, c in zip(*firsts, strict=True)]
    if ranked and request.top_k:
        for prediction, top in zip(predictions, _candidates(model, ranked), strict=True):
            prediction["top"] = top
    return {"predictions": predictions} if text is None else predictions[0]


def explain(model: Model, request: ExplainRequest) -> Explained:
    text = (request.text or "") if request.row is None else texts_of([request.row], model.schema)[0]
    if len(text) > MAX_EXPLAINED_CHARACTERS:
        raise HTTPException(422, f"body.row: at most {MAX_EXPLAINED_CHARACTERS:,} characters can be explained")
    if request.label is not None and request.label not in model.labels:
        raise HTTPException(422, "body.label: the model has no such label")
    why = explanation.explain(model, text, label=request.label)
    listed = why.contributions[:_FEATURES_LISTED]
    given = model.label_lists(Batch(Strings.of([text]))).labels(model.labels)[0] if model.is_multi_label else []
    top_k = request.top_k if "top_k" in request.model_fields_set else min(max(request.top_k, len(given)), MAX_TOP_K)
    ranked = model.rank(Batch(Strings.of([text])), top_k)
    answer: Explained = {
        "label": why.label,
        "probability": why.probability,
        "known_share": ranked.known_shares.item(),
        "top": _candidates(model, ranked)[0],
        "rival": why.rival,
        "score": why.score,
        "baseline": why.baseline,
        "contributions": [{"feature": part.feature, "weight": part.weight} for part in listed],
        "pieces": [{"text": text, "weight": weight} for text, weight in highlight(text, why.contributions)],
    }
    if threshold := model.threshold():
        answer["answered"] = ranked.answered(threshold).item()
    if why.cutoff is not None:
        answer["labels"], answer["cutoff"] = given, why.cutoff
    if names := dict(model.schema.class_names):
        labels = why.label, why.rival, *given, *(candidate["label"] for candidate in answer["top"])
        answer["class_names"] = {label: names[label] for label in labels if label in names}
    return answer


def _prediction(model: Model, best: int, probability: float, known_share: float, least: float) -> Prediction:
    label = model.labels[best] if is_answered(probability, known_share, least) else None
    return {"label": label, "probability": probability, "known_share": known_share}


def _candidates(model: Model, ranked: Ranked) -> list[list[Candidate]]:
    return [
        [{"label": model.labels[column], "probability": share} for column, share in zip(*row, strict=True)]
        for row in zip(ranked.classes.tolist(), ranked.probabilities.tolist(), strict=True)
    ]
