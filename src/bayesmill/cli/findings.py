"""What a fit found out about its corpus, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from bayesmill.wording import threshold_sentence


def described(findings: Mapping[str, Any]) -> Iterator[str]:
    for giveaway in findings.get("giveaways", ()):
        yield _giveaway(giveaway)
    if used := findings.get("unlabelled_texts"):
        yield f"Learnt from {used:,} unlabelled texts."
    if labels := findings.get("rarely_predicted"):
        yield f"Hardly ever predicted: {', '.join(map(repr, labels))}. If small classes matter, train with --balance."
    if (accuracy := findings.get("estimated_accuracy")) is not None:
        interval = findings.get("estimated_interval")
        within = f" (95% interval: {interval[0]:.1%} to {interval[1]:.1%})" if interval else ""
        yield f"Held-out accuracy estimate: {accuracy:.1%}{within}."
    if (micro_f1 := findings.get("estimated_micro_f1")) is not None:
        yield f"Held-out micro F1 estimate: {micro_f1:.1%}."
    if "target_precision" in findings:
        yield threshold_sentence(findings)
    if lapsed := findings.get("lapsed_precision"):
        yield (
            f"--precision {lapsed:g} lapsed when features were dropped, and the model now labels every text. "
            "`evaluate` finds a new --min-probability; or train with --max-features."
        )


def _giveaway(found: Mapping[str, Any]) -> str:
    label = repr(found["label"])
    if found["kind"] == "copies":
        text = "empty texts" if found["is_empty"] else "copies of one text"
        return f"{label} has {found['copies']:,} {text}. They were counted as a few, and are not in the estimate."
    if found["kind"] == "length":
        cause = f"Length alone nearly predicts {label}: its texts are {found['ratio']:.2g} times as long as the others."
    else:
        cause = f"{found['text']!r} alone nearly predicts {label}."
    return f"{cause} If new texts will differ in that, the estimate is too high."
