"""One more view, when there are unlabelled texts: a model that the labelled texts seed and those others teach."""

from bayesmill.methods.auto.self_training.texts import Texts
from bayesmill.methods.auto.self_training.view import SelfTrainedView

__all__ = ["SelfTrainedView", "Texts"]
