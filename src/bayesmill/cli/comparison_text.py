"""A comparison of two models as plain text. The verdict comes last, where it stays on the screen."""

from collections.abc import Iterator

from bayesmill.cli.printing import aligned
from bayesmill.evaluation.paired import Comparison
from bayesmill.evaluation.wording import percent

_LISTED_CLASSES = 30
_SIGNIFICANT = 0.05


def comparison_text(result: Comparison) -> str:
    accuracy = "subset accuracy" if result.is_multi_label else "accuracy"
    summary = [
        ["documents", f"{result.documents:,}"],
        [f"old {accuracy}", percent(result.old)],
        [f"new {accuracy}", percent(result.new)],
        ["fixed", f"{result.fixed:,}"],
        ["broken", f"{result.broken:,}"],
    ]
    return "\n\n".join([*_class_table(result), aligned(summary, right=[1]), _verdict(result)])


def overlap_warnings(result: Comparison) -> Iterator[str]:
    for model, share in result.training_overlap.items():
        if share is not None and share >= 0.01:
            yield f"The {model} model was trained on about {share:.0%} of these documents, which flatters it."


def _class_table(result: Comparison) -> Iterator[str]:
    """The classes that changed most, from the greatest loss to the greatest gain."""
    changed = [(label, own) for label, own in result.per_class.items() if own.fixed or own.broken]
    listed = sorted(changed, key=lambda item: -abs(item[1].fixed - item[1].broken))[:_LISTED_CLASSES]
    rows = [
        [result.schema.shown(label), percent(own.old), percent(own.new), *map("{:,}".format, (*own[3:], own.support))]
        for label, own in sorted(listed, key=lambda item: item[1].fixed - item[1].broken)
    ]
    if len(changed) > len(listed):
        yield f"The {len(listed)} of {len(changed):,} classes that changed most (--json has all)"
    if rows:
        yield aligned([["label", "old recall", "new recall", "fixed", "broken", "support"], *rows], range(1, 6))


def _verdict(result: Comparison) -> str:
    test = "McNemar's exact test, " + ("p < 0.001" if result.p_value < 0.001 else f"p = {result.p_value:.3f}")
    if result.p_value >= _SIGNIFICANT:
        return f"These documents do not show either model to be better ({test})."
    return f"The new model is {'better' if result.fixed > result.broken else 'worse'} ({test})."
