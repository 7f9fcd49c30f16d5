"""A small L-BFGS, and the log loss that both fits give it.

SciPy's takes longer to import than these fits take to run, and its sums pass through BLAS, whose last bits can
depend on the number of threads.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from bayesmill.kernel import Float32Array, Float64Array, inline
from bayesmill.threads import in_order

Objective = Callable[[Float64Array], tuple[float, Float64Array]]
Solve = Callable[[Float64Array], Float64Array]
NEGLIGIBLE = 1e-4  # a probability this close to the truth adds nothing to a gradient
_MEMORY = 10
_SHORTEST_STEP = 1e-4
_PART_ROWS, _LEAST_PARTS = 2000, 4
_STALE = 0.9  # once the loss has fallen to this share, the Hessian is guessed anew


def minimise(
    objective: Objective, start: Float64Array, solver: Callable[[Float64Array], Solve], gain: float, steps: int
) -> Float64Array:
    """Stops when two steps in a row gain less than `gain`. `solver` guesses the Hessian at a point, to divide by."""
    point, (value, gradient), solve = start, objective(start), solver(start)
    history: list[tuple[Float64Array, Float64Array]] = []
    guessed_at, was_small = value, False
    for _ in range(steps):
        if value < _STALE * guessed_at:
            history, solve, guessed_at = [], solver(point), value
        direction, length = _direction(gradient, history[-_MEMORY:], solve), 1.0
        while True:
            new_value, new_gradient = objective(point - length * direction)
            if new_value <= value - 1e-4 * length * dot(gradient, direction):
                break
            length /= 4
            if length < _SHORTEST_STEP:
                return point
        move, change, is_small = -length * direction, new_gradient - gradient, value - new_value < gain
        point, value, gradient = point + move, new_value, new_gradient
        if is_small and was_small:
            break
        was_small = is_small
        if dot(move, change) > 0:
            history.append((move, change))
    return point


def dot(left: Float64Array, right: Float64Array) -> float:
    return float((left * right).sum())


def sum_over_parts(
    function: Callable[[slice], tuple[float, Float64Array]], size: int, jobs: int
) -> tuple[float, Float64Array]:
    """The parts are the same for any number of threads, and so the sums are too."""
    parts = _LEAST_PARTS * max(size // (_LEAST_PARTS * _PART_ROWS), 1)
    calls = (functools.partial(function, slice(size * i // parts, size * (i + 1) // parts)) for i in range(parts))
    losses, gradients = zip(*in_order(calls, jobs), strict=True)
    return sum(losses), np.sum(gradients, axis=0)


@inline
def log_loss(scores: Float32Array, truth: int) -> float:
    """Also turns the scores into probabilities."""
    top = scores[0]
    for label in range(len(scores)):
        top = max(top, scores[label])
    loss, mass = top - scores[truth], 0.0
    for label in range(len(scores)):
        gap = scores[label] - top
        scores[label] = math.exp(gap) if gap > -20 else 0.0
        mass += scores[label]
    for label in range(len(scores)):
        scores[label] *= 1 / mass
    return float(loss + math.log(mass))


def _direction(
    gradient: Float64Array,
    history: list[tuple[Float64Array, Float64Array]],
    solve: Solve,
) -> Float64Array:
    direction, shares = gradient, []
    for move, change in reversed(history):
        shares.append(dot(move, direction) / dot(move, change))
        direction = direction - shares[-1] * change
    direction = solve(direction)
    if history:
        move, change = history[-1]
        direction = direction * (dot(move, change) / dot(change, solve(change)))
    for move, change in history:
        direction = direction + (shares.pop() - dot(change, direction) / dot(move, change)) * move
    return direction
