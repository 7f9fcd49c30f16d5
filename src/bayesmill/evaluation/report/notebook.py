"""What a notebook shows of a result: plain tables and marked text, in the notebook's own styles."""

from typing import Any, Self

from bayesmill.evaluation.highlight import excerpt, highlight
from bayesmill.evaluation.report.page import weakest_classes
from bayesmill.evaluation.report.templates import render
from bayesmill.model.explanation import Explanation

_EXCERPT_CHARACTERS = 2000


class MarkedExplanation(Explanation):
    """An explanation that keeps its text, to show it with the evidence marked."""

    text = ""

    @classmethod
    def of(cls, explanation: Explanation, text: str) -> Self:
        marked = cls(**vars(explanation))
        marked.text = text
        return marked

    def _repr_html_(self) -> str:
        pieces = excerpt(highlight(self.text, self.contributions), _EXCERPT_CHARACTERS)
        return render("notebook.html", explanation=self, pieces=pieces)


def evaluation_html(evaluation: Any, cross_validation: Any = None) -> str:
    weakest = weakest_classes(evaluation)
    return render("notebook.html", evaluation=evaluation, cross_validation=cross_validation, weakest=weakest)
