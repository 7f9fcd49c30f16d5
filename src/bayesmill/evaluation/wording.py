"""What the terminal and the report both say, said once."""

from typing import NamedTuple

from bayesmill.evaluation.comparison import CrossValidation, Trial
from bayesmill.evaluation.kinds import AnyEvaluation
from bayesmill.evaluation.metrics import Evaluation, lowest_thresholds
from bayesmill.model.training import skipped_unlabelled

_LABELS_NAMED = 10
_HEADINGS = {
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "weighted_f1": "weighted F1",
    "kappa": "kappa",
    "log_loss": "log loss",
    "calibration_error": "calibration error",
}
_MULTI_LABEL_HEADINGS = {
    "micro_f1": "micro F1",
    "macro_f1": "macro F1",
    "subset_accuracy": "subset accuracy",
    "precision_at_1": "precision at 1",
    "precision_at_3": "precision at 3",
    "calibration_error": "calibration error",
}


class Headline(NamedTuple):
    name: str
    value: str
    remark: str = ""


def percent(share: float) -> str:
    return f"{share:.2%}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def extent(evaluation: AnyEvaluation) -> str:
    labels = len(evaluation.labels)
    if evaluation.is_multi_label:
        return f"{counted(evaluation.documents, 'document')} · {counted(labels, 'label')}, several to a text"
    return f"{counted(evaluation.documents, 'document')} · {counted(labels, 'class', 'classes')}"


def headlines(evaluation: AnyEvaluation) -> list[Headline]:
    if isinstance(evaluation, Evaluation):
        low, high = evaluation.accuracy_interval
        remarks = {"accuracy": f"95% interval {percent(low)} to {percent(high)}"}
    else:
        micro = evaluation.micro
        remarks = {"micro_f1": f"precision {percent(micro.precision)}, recall {percent(micro.recall)}"}
    figures, headings = evaluation.figures(), _headings(evaluation)
    lines = [Headline(title, _shown(name, figures[name]), remarks.get(name, "")) for name, title in headings.items()]
    if isinstance(evaluation, Evaluation) and (answers := evaluation.answers):
        precision = "" if answers.precision is None else f"precision {percent(answers.precision)}"
        lines.insert(1, Headline("answered", percent(answers.coverage), precision))
    if overlap := evaluation.overlap:
        sampled = f"judged from {overlap.checked:,} of the documents" if overlap.checked < evaluation.documents else ""
        lines.insert(1, Headline("seen in training", percent(overlap.share), sampled))
    return lines


def threshold_table(evaluation: AnyEvaluation) -> list[list[str]]:
    rows = [["for a precision of", "lowest threshold", "recall" if evaluation.is_multi_label else "answered"]]
    for least, point in lowest_thresholds(evaluation.coverage()).items():
        figures = [f"{point.min_probability:g}", percent(point.coverage)] if point else ["not reached", ""]
        rows.append([f"{least:.0%}", *figures])
    return rows


def warnings(evaluation: AnyEvaluation) -> list[str]:
    found = []
    if isinstance(evaluation, Evaluation) and evaluation.tally.unlabelled:
        found.append(skipped_unlabelled(evaluation.tally.unlabelled))
    if (overlap := evaluation.overlap) and overlap.share >= 0.01:
        about = "About " if overlap.checked < evaluation.documents else ""
        found.append(
            f"{about}{overlap.share:.0%} of these documents were among the training documents, "
            "so new texts may do worse. `bayesmill split` and `bayesmill cv` keep equal texts on one side."
        )
    if unseen := evaluation.unseen_labels:
        documents = sum(evaluation.per_class[label].support for label in unseen)
        more = f" and {len(unseen) - _LABELS_NAMED:,} more" if len(unseen) > _LABELS_NAMED else ""
        named = ", ".join(map(repr, unseen[:_LABELS_NAMED])) + more
        extent = f"{documents:,} in all" if evaluation.is_multi_label else f"{documents:,} of the documents"
        found.append(f"Labels unseen in training count as errors ({extent}): {named}.")
    return found


def fold_table(trial: Trial) -> list[list[str]]:
    headings = _headings(trial.pooled)

    def row(title: str, documents: str, figures: dict[str, float | None]) -> list[str]:
        return [title, documents, *(_shown(name, figures[name]) for name in headings)]

    folds = [row(str(number), f"{fold.documents:,}", fold.figures()) for number, fold in enumerate(trial.folds, 1)]
    return [["fold", "documents", *headings.values()], *folds, row("mean", "", trial.mean), row("std", "", trial.std)]


def comparison_table(result: CrossValidation) -> list[list[str]]:
    headings = _headings(result.best.pooled)

    def row(trial: Trial) -> list[str]:
        spread = {name: f" ± {_shown(name, trial.std[name])}" for name in list(headings)[:2]}
        figures = [_shown(name, trial.mean[name]) + spread.get(name, "") for name in headings]
        return [trial.name + (" (best)" if trial is result.best else ""), *figures]

    return [["setting", *headings.values()], *map(row, result.ranked)]


def margin_sentence(result: CrossValidation) -> str:
    """For two settings or more."""
    (best, second), margin = result.ranked[:2], result.margin
    assert margin is not None
    figure = next(iter(_headings(best.pooled).values()))
    if not margin.lead:
        return f"The best two settings tie on {figure}."
    doubt = " That is no more than it varies from fold to fold." if margin.lead <= margin.std else ""
    return (
        f"The best setting leads the next ({second.name}) by {100 * margin.lead:.2f} ± {100 * margin.std:.2f} points "
        f"of {figure}, and wins {margin.folds_won} of the {len(best.folds)} folds.{doubt}"
    )


def _headings(evaluation: AnyEvaluation) -> dict[str, str]:
    return _MULTI_LABEL_HEADINGS if evaluation.is_multi_label else _HEADINGS


def _shown(name: str, value: float | None) -> str:
    if value is None:
        return "n/a"
    return f"{value:.4f}" if name in ("kappa", "log_loss") else percent(value)
