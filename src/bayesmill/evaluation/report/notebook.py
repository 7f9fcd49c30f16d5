"""What a notebook shows of a result: plain tables and marked text, in the notebook's own styles."""

from typing import Any

from bayesmill.evaluation.highlight import excerpt, highlight
from bayesmill.evaluation.report.page import weakest_classes
from bayesmill.evaluation.report.templates import render
from bayesmill.model.explanation import Explanation

_EXCERPT_CHARACTERS = 2000


def explanation_html(explanation: Explanation, text: str) -> str:
    pieces = excerpt(highlight(text, explanation.contributions), _EXCERPT_CHARACTERS)
    return render("notebook.html", explanation=explanation, pieces=pieces)


def evaluation_html(evaluation: Any, cross_validation: Any = None) -> str:
    weakest = weakest_classes(evaluation)
    return render("notebook.html", evaluation=evaluation, cross_validation=cross_validation, weakest=weakest)
