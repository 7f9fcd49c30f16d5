"""A trained model: scoring, explaining, and its file."""

from bayesmill.model.model import Model, Prediction, Scored

__all__ = ["Model", "Prediction", "Scored"]
