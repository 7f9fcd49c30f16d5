"""Labels are text in a model. Which spellings are one label, and how labels go back to Python in their own type."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from bayesmill.corpus.readers.labels import labels_of, without_point_zero
from bayesmill.errors import BayesmillError
from bayesmill.model.schema import LABEL_TYPES

MOST_LABELS = 200_000
_GROUPS_NAMED = 3
_SEPARATORS = ",|;，｜；、"


def typed_labels(labels: Sequence[str], label_type: str) -> list[Any]:
    """All stay text if one is not of the type, as after an update from a file."""
    try:
        typed = list(map(LABEL_TYPES[label_type], labels))
    except ValueError:
        return list(labels)
    is_faithful = all(
        label in (text := str(v), without_point_zero(text)) for label, v in zip(labels, typed, strict=True)
    )
    return typed if is_faithful and len(set(typed)) == len(typed) else list(labels)


def joint_type(sides: Sequence[tuple[Sequence[str], str]]) -> str | None:
    """The type for some (labels, type) together. Numbers from a file are text, and go with Python's numbers."""
    types = {label_type for _, label_type in sides}
    if len(types) == 1:
        return types.pop()
    labels = sorted({without_point_zero(label) for own, _ in sides for label in own})
    return next((name for name in ("float", "int") if name in types and typed_labels(labels, name) != labels), None)


def plain_label(label: str) -> str:
    """What a file's cell with this text is read as. A model from Python or an older one may hold `1.0` or `["a"]`."""
    names = labels_of(label).names
    return names[0] if len(names) == 1 else label


def folded_label(label: str) -> str:
    """Without letter case, width and accent composition. NFKC would also join `x²` to `x2`, and `①` to `1`."""
    if label.isascii():
        return label.lower()
    narrow = (unicodedata.normalize("NFKC", c) if unicodedata.east_asian_width(c) in "FH" else c for c in label)
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", "".join(narrow)).casefold())


def aliases(labels: Sequence[str], class_names: Iterable[tuple[str, str]] = ()) -> dict[str, str]:
    """The other spellings that stand for a model's labels."""
    known = set(labels)
    found = {name: label for label, name in class_names if label in known}
    found |= {name: label for label in labels for name in (label.rstrip(","), plain_label(label))}
    return {name: label for name, label in found.items() if name not in known}


def own_labels(names: Iterable[str], labels: Sequence[str], class_names: Iterable[tuple[str, str]] = ()) -> list[str]:
    """Each name as a model with these labels spells it, or as it is if the model lacks it."""
    own = aliases(labels, class_names) | {label: label for label in labels}
    return [own.get(name) or own.get(without_point_zero(name), name) for name in names]


def known_labels(names: Iterable[str], labels: Sequence[str], class_names: Iterable[tuple[str, str]] = ()) -> list[str]:
    """As `own_labels`, for names that must be the model's."""
    own = own_labels(names, labels, class_names)
    for name in own:
        if name not in labels:
            raise BayesmillError(f"the model has no label {name!r}: `bayesmill inspect` lists its labels")
    return own


def spellings(
    documents: Mapping[str, int], key: Callable[[str], str], models: Sequence[Collection[str]]
) -> list[list[str]]:
    """The groups of labels that have one key, each with its commonest first, but for those that a model holds whole."""
    groups = defaultdict(list)
    for label in documents:
        groups[key(label)].append(label)
    several = [group for group in groups.values() if len(group) > 1]
    held = [set(labels) for labels in models] if several else []
    unsettled = (group for group in several if not any(own.issuperset(group) for own in held))
    return sorted(sorted(group, key=lambda label: (-documents[label], label)) for group in unsettled)


def joined(groups: Iterable[Sequence[str]], kept: Collection[str] = ()) -> dict[str, str]:
    """Each spelling's new name: its group's first, or the first of those that must be `kept`."""
    renames: dict[str, str] = {}
    for group in groups:
        name = next((label for label in group if label in kept), group[0])
        renames |= {label: name for label in group if label != name and label not in kept}
    return renames


def refuse_spellings(groups: Sequence[Sequence[str]], documents: Counter[str]) -> None:
    def described(group: Sequence[str]) -> str:
        looks_alike = len({unicodedata.normalize("NFC", label) for label in group}) < len(group)
        shown = ascii if looks_alike else repr
        return " and ".join(f"{shown(label[:40])} ({documents[label]:,})" for label in group[:_GROUPS_NAMED])

    if groups:
        more = f"; and {len(groups) - _GROUPS_NAMED:,} more" if len(groups) > _GROUPS_NAMED else ""
        raise BayesmillError(
            "some labels differ only in letter case, width or accent composition: "
            f"{'; '.join(map(described, groups[:_GROUPS_NAMED]))}{more}. "
            "Pass --labels fold to join them, or --labels exact to keep them apart"
        )


def refuse_joined(labels: Collection[str], known: Collection[str] = ()) -> None:
    """Stops if many labels are other labels joined, since each combination would become a class.

    A part is a label if it stands alone somewhere, or both first and later: the levels of a hierarchy do neither.
    The labels that a model has `known` whole are not questioned.
    """
    all_text = "".join(labels)
    for separator in filter(all_text.__contains__, _SEPARATORS):
        parts = {label: [part for part in map(str.strip, label.split(separator)) if part] for label in labels}
        several = {label: own for label, own in parts.items() if len(own) > 1 and label not in known}
        first, later = {own[0] for own in several.values()}, {part for own in several.values() for part in own[1:]}
        names = {*labels, *known} | (first & later)
        joined = sorted(label for label, own in several.items() if names.issuperset(own))
        if len(joined) * (10 if len(joined) > 1 else 4) >= max(len(labels), 1):
            raise BayesmillError(
                f"{len(joined):,} of the {len(labels):,} labels are other labels joined, such as {joined[0][:60]!r}: "
                f"pass --label-separator '{separator}' to give such texts several labels, "
                "or --label-separator none to keep each combination as a label"
            )


def check_label_count(labels: Collection[str]) -> None:
    if len(labels) > MOST_LABELS:
        raise BayesmillError(
            f"there are more than {MOST_LABELS:,} different labels, which is the limit: they may be ids or texts, "
            "so check which column holds the labels (--label-column)"
        )
