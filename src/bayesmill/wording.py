"""What the command line and Python both say of a model's threshold."""

import math
from collections.abc import Mapping
from typing import Any


def threshold_sentence(findings: Mapping[str, Any]) -> str:
    """For the findings of a model that was trained with --precision."""
    target = f"--precision {findings['target_precision']:g}"
    if "min_probability" in findings:
        return (
            f"For {target} it answers from a probability of {findings['min_probability']:g}: about "
            f"{findings['estimated_coverage']:.1%} of texts, of which {findings['estimated_precision']:.1%} were "
            "right when held out."
        )
    highest = math.floor(100 * findings.get("highest_precision", 0)) / 100
    lower = f", or ask for {highest:g} or less" if highest else ""
    return (
        f"{target} cannot be met, so the model labels no text unless you give --min-probability. "
        f"Train on more texts{lower}."
    )
