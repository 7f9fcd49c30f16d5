"""What the report needs from the models themselves."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from bayesmill.evaluation.highlight import Piece, excerpt, highlight
from bayesmill.evaluation.kinds import AnyEvaluation
from bayesmill.evaluation.tally import Mistake
from bayesmill.model import Model
from bayesmill.model.explanation import explain
from bayesmill.model.inspection import telling_features

_TELLING_FEATURES = 15
_EXCERPT_CHARACTERS = 320


class Evidence(NamedTuple):
    telling: dict[str, list[str]]
    exhibits: list[tuple[Mistake, list[Piece]]]

    @classmethod
    def gather(cls, models: Sequence[Model], parts: Sequence[AnyEvaluation], pooled: AnyEvaluation) -> Self:
        """Each model was evaluated on one of the parts, and explains its own mistakes."""
        maker = {mistake: model for model, part in zip(models, parts, strict=True) for mistake in part.tally.mistakes}
        exhibits = []
        for mistake in pooled.tally.mistakes:
            against = None if pooled.is_multi_label else mistake.label
            explanation = explain(maker[mistake], mistake.text, against, mistake.predicted)
            exhibits.append((mistake, excerpt(highlight(mistake.text, explanation.contributions), _EXCERPT_CHARACTERS)))
        return cls(telling_features(models[0], _TELLING_FEATURES), exhibits)
