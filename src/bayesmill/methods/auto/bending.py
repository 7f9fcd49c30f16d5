"""With many classes, the surest answers are less often right than their scores say. A bend takes that off their odds.

The blend had to stay timid to spare those answers, so it is sharpened in the same step. With very many classes, log
loss is mostly that of classes far down the list, so the best class's probability is also held to its accuracy.
"""

import itertools

import numpy as np

from bayesmill.kernel import Float32Array, Float64Array, FloatArray
from bayesmill.methods.auto.blend import HeldOutScores
from bayesmill.methods.weights import Bend, bent

SHARPNESSES = 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0, 1.05, 1.1, 1.15, 1.2
KNEES, SLOPES = (0, 1, 2, 3), (0.8, 0.6, 0.4, 0.25)
_BIAS_COST = 4.0  # nats for each squared standard error between the mean probability and the accuracy
_CHANCE_BIAS = 2.5**2  # of those are free
_CHANCE = 5.0  # nats that the three choices must gain


def fit_bend(held_out: HeldOutScores, evidence: Float32Array, log_prior: Float64Array) -> tuple[float, Bend]:
    """What to multiply the evidence by, and the bend. Its knee is never below the odds of the prior alone."""
    rows, least = np.arange(len(evidence)), max(float(best_log_odds(log_prior[None])[0]), 0.0)
    bends = [Bend(), *(Bend(least + knee, slope) for knee, slope in itertools.product(KNEES, SLOPES))]
    losses = {}
    for sharpness in SHARPNESSES:
        scores = evidence * np.float32(sharpness) + held_out.offsets
        odds, gaps = best_log_odds(scores), scores.max(axis=1) - scores[rows, held_out.truths]
        for bend in bends:  # a wrong answer's class keeps its share of what the best one leaves
            own = bent(bend, odds)
            loss = np.logaddexp(0, -own) + (gaps > 0) * (gaps + own - odds)
            misses = held_out.weights * (np.exp(-np.logaddexp(0, -own)) - (gaps == 0))
            bias = max(misses.sum() ** 2 / (np.square(misses).sum() + 1) - _CHANCE_BIAS, 0)
            losses[sharpness, bend] = float((held_out.weights * loss).sum() + _BIAS_COST * bias)
    best = min(losses, key=losses.__getitem__)
    return best if losses[best] < losses[1.0, Bend()] - _CHANCE else (1.0, Bend())


def best_log_odds(scores: FloatArray) -> Float64Array:
    """Of each row's best column against all the others."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds[np.arange(len(odds)), odds.argmax(axis=1)] = 0
    return np.asarray(-np.log(odds.sum(axis=1, dtype=float) + 1e-300))
