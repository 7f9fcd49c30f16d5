"""Which columns of a table are the text, the label and the id."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from bayesmill.corpus.readers.layout.headers import (
    LABEL_NAMES,
    TEXT_NAMES,
    expected_names,
    find_header,
    find_name,
    starts_with_column_numbers,
    starts_with_title,
)
from bayesmill.corpus.readers.layout.samples import (
    NAME_WORDS,
    Sample,
    clean,
    column,
    is_number,
    listed,
    mean_word_count,
    usual_width,
)
from bayesmill.corpus.readers.source import Source
from bayesmill.progress import note

_CODE = re.compile(r"[A-Za-z]|\S*\d")  # such as B or class7


@dataclass(frozen=True)
class Columns:
    """Positions count from 0. Those from `width` on are the source's partitions."""

    names: tuple[str, ...] | None
    width: int
    text: tuple[int, ...]
    label: int | None = None
    id: int | None = None
    class_names: tuple[tuple[str, str], ...] = ()

    @property
    def known_as(self) -> Sequence[str]:
        """The names that messages show and a model remembers. A position holds only for files of the same width."""
        return self.names or [f"column {at} of {self.width}" for at in range(1, self.width + 1)]

    @property
    def table_names(self) -> list[str]:
        """Distinct names under which to write the columns back."""
        roles = {} if self.label is None else {self.label: "label", self.text[0]: "text" * (len(self.text) == 1)}
        distinct: dict[str, None] = {}
        for position, name in enumerate(self.names or [roles.get(at, "") for at in range(self.width)], 1):
            distinct[f"{name or 'column'} {position}" if not name or name in distinct else name] = None
        return list(distinct)

    @property
    def used(self) -> list[int]:
        return sorted({at for at in (*self.text, self.label, self.id) if at is not None and at < self.width})


def choose_columns(rows: Sample, source: Source, exact_width: bool = False) -> tuple[int, Columns]:
    """How many rows come before the records, and their columns. `exact_width` is for parsers that count each field."""
    options = source.options
    if options.header == "auto" and starts_with_column_numbers(rows):
        note(f"{source.name}: skipping the column numbers {listed(rows[0])}; --header no reads them as a record")
        return 1, _unnamed_columns(rows[1:], source)
    header = find_header(rows, options)
    if header is None:
        if options.header == "auto" and starts_with_title(rows):
            raise source.error(f"the row {listed(rows[0])} looks like a title: remove it, or pass --header no")
        return 0, _unnamed_columns(rows, source)
    names, records = rows[header], rows[header + 1 :]
    _refuse_row_names(names, records, source)
    sure = options.header == "yes" or expected_names(names, options) >= min(2, len(names))
    doubt = "" if sure else " (or --header no, if that row is a record)"
    columns = named_columns(_fitted_to(records, names, exact_width), source, doubt)
    if header:
        note(f"{source.name}: skipping the title above the header")
    if not sure:
        note(f"{source.name}: taking {listed(names)} as a header; --header no reads it as a record")
    return header + 1, columns


def named_columns(names: Sequence[str], source: Source, doubt: str = "") -> Columns:
    options, known = source.options, [*names, *source.partitions]
    text = [_position(name, known, "--text-column", source) for name in options.text_column]
    remembered = [find_name([clean(name).casefold()], known) for name in source.remembered.text]
    if not text and None not in remembered:
        text = [at for at in remembered if at is not None]
    id_ = _position(options.id_column, known, "--id-column", source) if options.id_column else find_name(["id"], names)
    label = None
    if source.labelled and options.label_column:
        label = _position(options.label_column, known, "--label-column", source)
    elif source.labelled:
        label = find_name([*filter(None, [source.remembered.label.casefold()]), *LABEL_NAMES], _without(text, known))
    if not text and (usual := find_name(TEXT_NAMES, _without([label], names))) is not None:
        text = [usual]
    taken = (*text, id_, label if source.labelled else find_name(LABEL_NAMES, names))
    spare = [at for at, name in enumerate(_without(taken, names)) if name]
    if len(spare) == 1 and (options.text_column or options.label_column or len(names) == 1):
        if not text:
            text = spare
        elif source.labelled and label is None:
            label = spare[0]
    if lacking := ["text"] * (not text) + ["label"] * (source.labelled and label is None):
        choice = shlex.quote(names[spare[0]]) if len(spare) == len(lacking) == 1 else "NAME"
        raise source.error(
            f"no column has a usual name for the {' or the '.join(lacking)}; the columns are {listed(known)}: "
            f"pass {' '.join(f'--{role}-column {choice}' for role in lacking)}{doubt}"
        )
    return _columns(tuple(names), len(names), text, label if source.labelled else id_, source)


def _fitted_to(records: Sample, names: Sequence[str], exact_width: bool) -> Sequence[str]:
    """The header, with as many separators at its end as all the records have."""
    width, named = usual_width(records), max(at for at, name in enumerate(names, 1) if name)
    if not records or width < named or any(len(row) != width or any(row[len(names) :]) for row in records):
        return names
    return [*names[:width], *[""] * (width - len(names))] if exact_width else names[:width]


def _refuse_row_names(names: Sequence[str], records: Sample, source: Source) -> None:
    """R numbers the rows in a column that has no place in the header, so each name stands above the wrong one."""
    numbered = (row[0] == str(at) and len(row) == len(names) + 1 and row[-1] for at, row in enumerate(records, 1))
    if len(records) > 1 and find_name(["id"], names) != 0 and all(numbered):
        raise source.error("the header lacks a name for the column of row numbers: add one, or save without them")


def _unnamed_columns(rows: Sample, source: Source) -> Columns:
    """By default the first column is the key, which is the label or the id, and all the others are the text."""
    options, width = source.options, usual_width(rows)
    if source.labelled and not source.partitions:
        width = max(width, 2)
    known = [*map(str, range(1, width + 1)), *source.partitions]
    text = [_position(name, known, "--text-column", source) for name in options.text_column]
    filled = [at for at in range(width) if width <= 2 or any(column(rows, at))] or [0]
    free = [at for at in filled if at not in text]
    role, chosen = ("label", options.label_column) if source.labelled else ("id", options.id_column)
    partition = find_name(LABEL_NAMES, known) if source.labelled else None
    if chosen:
        key: int | None = _position(chosen, known, f"--{role}-column", source)
    elif partition is not None and width == 1:
        key = partition
    elif partition is not None:
        raise source.error(f"the label may be its folder's: pass --label-column {known[partition]} or --label-column 1")
    elif text and source.labelled and len(free) != 1:
        raise source.error(f"it has {width} columns and no header: pass --label-column with a position from 1")
    elif text:
        key = free[0] if free == [0] or source.labelled else None
    else:
        key = free[0] if len(free) > 1 or source.labelled else None
        _check_order(rows, free, role, source)
    if not text and len(free) > 2 and key in free[1:]:
        raise source.error(f"it has {width} columns and no header: pass --text-column with a position from 1")
    text = text or [at for at in range(filled[0], width) if at != key] or [width - 1]
    return _columns(None, width, text, key, source)


def _check_order(rows: Sample, filled: Sequence[int], role: str, source: Source) -> None:
    """Stop if the first column looks like texts, or like ids beside a text, while another looks like labels."""
    first, *others = filled
    rows = [row for row in rows if len(row) > filled[-1]]
    longest = max(filled, key=lambda at: mean_word_count(column(rows, at)))
    for at in others:
        keys, cells = [row[first] for row in rows if row[at]], [row[at] for row in rows if row[at]]
        if longest == first or len(others) == 1:
            text, mistaken = first, _are_texts_and_labels(keys, cells, source.labelled)
        else:
            text, mistaken = longest, source.labelled and at != longest and _are_ids_and_labels(keys, cells)
        if mistaken:
            fix = f"--text-column {text + 1}" + f" --label-column {at + 1}" * source.labelled
            raise source.error(
                f"column {at + 1} looks like labels and column {text + 1} like texts: pass {fix} "
                f"(or --{role}-column {first + 1}, if it is the {role})"
            )


def _are_texts_and_labels(texts: Sequence[str], labels: Sequence[str], in_training: bool) -> bool:
    """Labels are shorter than texts, and repeat more. Ids may be either, so prediction wants plainer signs."""
    distinct, classes = len(set(texts)), len(set(labels))
    if not 0 < classes <= distinct:
        return False
    label_words = mean_word_count(labels)
    times_longer = mean_word_count(texts) / max(label_words, 1)
    if times_longer <= 1:  # such as a list of words with their classes
        repeat_far_more = distinct >= (1.5 * classes if classes > 1 else 10)
        return in_training and repeat_far_more and label_words <= NAME_WORDS and not all(map(_CODE.fullmatch, texts))
    if classes < distinct:
        return in_training or label_words <= NAME_WORDS
    return times_longer > 3 or all(map(is_number, labels)) or (in_training and len(texts) > 1 and times_longer >= 2)


def _are_ids_and_labels(ids: Sequence[str], labels: Sequence[str]) -> bool:
    return len(set(labels)) < len(set(ids)) == len(ids) and mean_word_count(labels) <= NAME_WORDS


def _columns(names: tuple[str, ...] | None, width: int, text: list[int], key: int | None, source: Source) -> Columns:
    if not source.labelled:
        return Columns(names, width, tuple(text), id=key)
    if key in text:
        raise source.error("one column cannot be both label and text: change --label-column or --text-column")
    return Columns(names, width, tuple(text), label=key)


def _position(wanted: str, names: Sequence[str], flag: str, source: Source) -> int:
    found = names.index(wanted) if wanted in names else find_name([clean(wanted).casefold()], names)
    if found is not None:
        return found
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise source.error(f"{flag} {wanted} names no column; the columns are {listed(names)}")


def _without(taken: Sequence[int | None], names: Sequence[str]) -> list[str]:
    return ["" if at in taken else name for at, name in enumerate(names)]
