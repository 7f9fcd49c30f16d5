"""A class-by-class matrix, held near the identity, by which evidence for one class counts for or against another."""

import numpy as np

from bayesmill.kernel import Float32Array, Float64Array, Int64Array, kernel
from bayesmill.kernel.lanes import add_scaled, dot_product, padded, zeros
from bayesmill.methods.auto.blend import HeldOutScores
from bayesmill.methods.auto.minimise import NEGLIGIBLE, dot, log_loss, minimise, sum_over_parts

RIDGE = 100.0
RIDGE_PER_LOAD = 130.0  # more of it, times the matrix's entries for each document
_GAIN = 3e-4  # of log loss for each document
_STEPS = 15


def fit_correction(held_out: HeldOutScores, evidence: Float32Array, jobs: int) -> Float64Array:
    """The matrix that a row of evidence is multiplied by."""
    count, classes = evidence.shape
    inputs, scores = zeros(count, padded(classes)), evidence + held_out.offsets
    ridge = RIDGE + RIDGE_PER_LOAD * classes**2 / count
    inputs[:, :classes] = evidence

    def derivatives(shift: Float64Array, curvature: bool) -> tuple[float, Float64Array]:
        narrow = shift.astype(np.float32)

        def of_part(rows: slice) -> tuple[float, Float64Array]:
            sums, own = (
                np.zeros_like(narrow),
                (inputs[rows], scores[rows], held_out.truths[rows], held_out.weights[rows]),
            )
            return _add_derivatives(*own, narrow, curvature, zeros(classes), sums), sums.astype(float)

        return sum_over_parts(of_part, count, jobs)

    def objective(shift: Float64Array) -> tuple[float, Float64Array]:
        loss, gradient = derivatives(shift, False)
        return loss + ridge * dot(shift, shift), gradient + 2 * ridge * shift

    start = np.zeros((classes, inputs.shape[1]))
    diagonal = derivatives(start, True)[1] + 2 * ridge
    shift = minimise(objective, start, lambda _: lambda gradient: gradient / diagonal, _GAIN * count, _STEPS)[
        :, :classes
    ].T
    matrix: Float64Array = (
        np.eye(classes) + shift - shift.mean(axis=0)
    )  # the shift was fitted on evidence with a mean of 0
    return matrix


@kernel
def _add_derivatives(
    inputs: Float32Array,
    scores: Float32Array,
    truths: Int64Array,
    weights: Float64Array,
    shift: Float32Array,
    curvature: bool,
    probabilities: Float32Array,
    sums: Float32Array,
) -> float:
    """Returns the loss, and adds up its gradient or, with `curvature`, the diagonal of its Hessian."""
    loss, width = 0.0, inputs.shape[1]
    for document in range(len(inputs)):
        own, truth, weight = inputs[document], truths[document], weights[document]
        for label in range(len(shift)):
            probabilities[label] = scores[document, label] + dot_product(own, 0, shift, width * label, width)
        loss += weight * log_loss(probabilities, truth)
        for label in range(len(shift)):
            probability = probabilities[label]
            error = probability - (label == truth)
            if abs(error) < NEGLIGIBLE:
                continue
            if curvature:
                for source in range(width):
                    sums[label, source] += weight * probability * (1 - probability) * own[source] ** 2
            else:
                add_scaled(sums, width * label, own, 0, width, weight * error)
    return loss
