"""Gives models that are to be merged the same names for the same labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from bayesmill.api.schema import check_class_names
from bayesmill.errors import BayesmillError
from bayesmill.model import Model
from bayesmill.model.labels import folded_label, joined, joint_type, plain_label, refuse_spellings, spellings


def with_joint_labels(models: Sequence[Model], rule: str | None, *, ask: bool) -> list[Model]:
    """`rule` is that of --labels. With none, labels that it would settle are refused if we may `ask`, and else kept."""
    for one, other in combinations(models, 2):
        check_class_names(one.schema, other.schema)
    if label_type := joint_type([(model.labels, model.label_type) for model in models]):
        models = [replace(model, label_type=label_type) for model in models]
    for key in () if rule == "exact" else (plain_label, folded_label):
        documents = Counter[str]()
        for model in models:
            documents.update(dict(zip(model.labels, model.class_documents.tolist(), strict=True)))
        groups = spellings(documents, key, [model.labels for model in models])
        if key is plain_label or rule == "fold":
            renames = joined(groups)
            models = [_renamed(model, renames) for model in models]
        elif ask:
            refuse_spellings(groups, documents)
    return list(models)


def _renamed(model: Model, renames: Mapping[str, str]) -> Model:
    """Its weights no longer fit it, but merging fits new ones to the counts."""
    if model.counts is None or renames.keys().isdisjoint(model.labels):
        return model
    counts = model.counts.relabelled(renames)
    if model.is_multi_label and len(counts.labels) < len(model.labels):  # a text with both would be counted twice
        raise BayesmillError(
            "a multi-label model holds two spellings of one label, which cannot be joined any more: "
            "pass --labels exact, or train it again with --labels fold"
        )
    return replace(model, counts=counts, labels=counts.labels, class_documents=counts.class_documents)
