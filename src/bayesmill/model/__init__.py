"""A trained model: scoring, explaining, and its file."""

from bayesmill.model.model import Model, MultiLabelPrediction, Prediction, Scored

__all__ = ["Model", "MultiLabelPrediction", "Prediction", "Scored"]
