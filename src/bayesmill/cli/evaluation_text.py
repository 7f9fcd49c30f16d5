"""Evaluations as plain text. The headline figures come last, where they stay on the screen."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size

from bayesmill.cli.printing import aligned
from bayesmill.evaluation.comparison import CrossValidation
from bayesmill.evaluation.kinds import AnyEvaluation
from bayesmill.evaluation.label_metrics import Scores
from bayesmill.evaluation.metrics import Evaluation
from bayesmill.evaluation.wording import (
    comparison_table,
    fold_table,
    headlines,
    margin_sentence,
    percent,
    threshold_table,
    warnings,
)
from bayesmill.progress import note

_LISTED_CLASSES = 150
_WEAKEST_CLASSES = 30  # listed when there are too many for all
_MATRIX_CLASSES = 25
_LABEL_WIDTH = 40
_LINE_WIDTH = 100


def evaluation_text(evaluation: AnyEvaluation) -> str:
    return "\n\n".join([*_details(evaluation), *_summary(evaluation)])


def cross_validation_text(result: CrossValidation) -> str:
    best = result.best
    title = f"{best.name}: {len(best.folds)} folds, seed {result.seed}"
    sections = [*_details(best.pooled), f"{title}\n{_table(fold_table(best))}", *_summary(best.pooled)]
    if len(result.trials) > 1:
        sections += [f"Means over the folds\n{_table(comparison_table(result))}", margin_sentence(result)]
    return "\n\n".join(sections)


def warn(evaluation: AnyEvaluation) -> None:
    """Beside JSON, the warnings go to standard error."""
    for warning in warnings(evaluation):
        note(warning)


def _details(evaluation: AnyEvaluation) -> Iterator[str]:
    yield _class_table(evaluation)
    if isinstance(evaluation, Evaluation) and len(evaluation.labels) <= _MATRIX_CLASSES:
        yield f"Confusion (rows are true labels, columns predicted)\n{_matrix(evaluation)}"
    if pairs := evaluation.most_confused(5 if len(evaluation.labels) <= _MATRIX_CLASSES else 15):
        rows = [
            [_label(pair.label, evaluation), _label(pair.predicted, evaluation), f"{pair.documents:,}"]
            for pair in pairs
        ]
        sides = ["missed", "given instead"] if evaluation.is_multi_label else ["true", "predicted"]
        yield f"Most confused\n{aligned([[*sides, 'documents'], *rows], right=[2])}"
    yield _table(threshold_table(evaluation))


def _summary(evaluation: AnyEvaluation) -> Iterator[str]:
    yield aligned([["documents", f"{evaluation.documents:,}", ""], *headlines(evaluation)], right=[1])
    yield from warnings(evaluation)


def _class_table(evaluation: AnyEvaluation) -> str:
    def row(title: str, scores: Scores) -> list[str]:
        return [title, percent(scores.precision), percent(scores.recall), percent(scores.f1), f"{scores.support:,}"]

    labels, title = evaluation.labels, ""
    if len(labels) > _LISTED_CLASSES:
        title = f"The {_WEAKEST_CLASSES} of {len(labels):,} classes with the most mistakes (--json has all)\n"
        labels = evaluation.most_mistaken(_WEAKEST_CLASSES)
    classes = [row(_label(label, evaluation), evaluation.per_class[label]) for label in labels]
    averages = [row(f"{kind} average", scores) for kind, scores in evaluation.averages.items()]
    return title + _table([["label", "precision", "recall", "F1", "support"], *classes, *averages])


def _matrix(evaluation: Evaluation) -> str:
    """Columns are headed by their labels where that fits a line, and else by number."""
    labels = [_label(label, evaluation) for label in evaluation.labels]
    counts = [[str(count) if count else "." for count in row] for row in evaluation.confusion().tolist()]
    named = _table([["", *labels], *([label, *row] for label, row in zip(labels, counts, strict=True))])
    if cell_len(named.partition("\n")[0]) <= _LINE_WIDTH:
        return named
    numbers = [str(number) for number in range(1, len(labels) + 1)]
    rows = ([f"{number:>2} {label}", *row] for number, label, row in zip(numbers, labels, counts, strict=True))
    return _table([["", *numbers], *rows], gap=" ")


def _label(label: str, evaluation: AnyEvaluation) -> str:
    label = evaluation.schema.shown(label)
    return label if cell_len(label) <= _LABEL_WIDTH else set_cell_size(label, _LABEL_WIDTH - 3) + "..."


def _table(rows: Sequence[Sequence[str]], gap: str = "  ") -> str:
    """Names on the left, then numbers."""
    return aligned(rows, range(1, len(rows[0])), gap)
