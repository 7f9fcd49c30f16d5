"""Counts to weights: one module for each method."""

from bayesmill.methods.fitting import Fitting
from bayesmill.methods.method import Method, check_training, method_named, multi_label_fit
from bayesmill.methods.weights import Weights, WeightTable

__all__ = ["Fitting", "Method", "WeightTable", "Weights", "check_training", "method_named", "multi_label_fit"]
