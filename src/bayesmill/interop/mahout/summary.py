"""testnb's report, laid out as Mahout's is, so that scripts can go on reading it."""

import statistics
import string

from bayesmill.evaluation.label_metrics import DENSE_LABELS, LabelMetrics

RULE = 55


def summary(metrics: LabelMetrics, labels: list[str]) -> str:
    sections = {
        "Summary": _totals(metrics),
        "Confusion Matrix": _matrix(metrics, labels),
        "Statistics": _statistics(metrics),
    }
    return "\n".join("\n".join(["=" * RULE, title, "-" * RULE, *lines, ""]) for title, lines in sections.items())


def _totals(metrics: LabelMetrics) -> list[str]:
    total = metrics.documents
    right = round(metrics.accuracy * total)
    return [
        *(
            f"{kind + ' Classified Instances':<40}: {count:>10}\t{_number(100 * count / total):>10}%"
            for kind, count in (("Correctly", right), ("Incorrectly", total - right))
        ),
        f"{'Total Classified Instances':<40}: {total:>10}",
    ]


def _matrix(metrics: LabelMetrics, labels: list[str]) -> list[str]:
    if len(labels) > DENSE_LABELS:
        return [f"Not shown for more than {DENSE_LABELS} labels."]
    lines = ["".join(f"{_letters(column):<5}\t" for column in range(len(labels))) + "<--Classified as"]
    for row, (label, counts) in enumerate(zip(labels, metrics.confusion(labels).tolist(), strict=True)):
        cells = "".join(f"{count:<5}\t" for count in counts)
        lines.append(f"{cells} |  {sum(counts):<6}\t{_letters(row):<5} = {label}")
    return lines


def _statistics(metrics: LabelMetrics) -> list[str]:
    recalls = [scores.recall for scores in metrics.per_class.values() if scores.support]
    figures = (
        ("Kappa", metrics.kappa, ""),
        ("Accuracy", 100 * metrics.accuracy, "%"),
        ("Reliability", 100 * statistics.fmean(recalls), "%"),
        ("Reliability (standard deviation)", statistics.stdev(recalls) if len(recalls) > 1 else 0.0, ""),
        ("Weighted precision", metrics.weighted.precision, ""),
        ("Weighted recall", metrics.weighted.recall, ""),
        ("Weighted F1 score", metrics.weighted.f1, ""),
    )
    return [f"{name:<40}{_number(value):>10}{unit}" for name, value, unit in figures]


def _number(value: float | None) -> str:
    return "NaN" if value is None else f"{value:.4f}".rstrip("0").rstrip(".")


def _letters(column: int) -> str:
    """a to z, and then ba."""
    higher, last = divmod(column, len(string.ascii_lowercase))
    return (_letters(higher) if higher else "") + string.ascii_lowercase[last]
