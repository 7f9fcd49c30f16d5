"""Which columns of a table are the text, the label and the id. Where that is in doubt, the user is asked."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from bayesmill.corpus.readers.layout import doubts, headers
from bayesmill.corpus.readers.layout.columns import FIRST_AND_REST, Columns, positional_names
from bayesmill.corpus.readers.layout.headers import LABEL_NAMES, TEXT_NAMES, find_name
from bayesmill.corpus.readers.layout.samples import (
    Sample,
    column,
    listed,
    usual_width,
)
from bayesmill.corpus.readers.source import Source
from bayesmill.corpus.records.batch import SUGGESTED_LABEL
from bayesmill.progress import note


def choose_columns(
    rows: Sample, source: Source, may_have_header: bool = True, open_ended: bool = False
) -> tuple[int, Columns]:
    """How many rows come before the records, and their columns. An `open_ended` last field may hold delimiters."""
    options, remembered = source.options, source.remembered
    if not rows:  # so there is nothing to hold the options against
        if source.labelled and not source.label:
            return 0, Columns(None, 2, (1,), 0)
        return 0, Columns(None, 1, (0,), 1 if source.label else None)
    if not may_have_header or options.header == "no":
        return 0, _unnamed_columns(rows, source, open_ended)
    if options.header == "auto" and headers.starts_with_column_numbers(rows):
        note(f"{source.name}: skipping the column numbers {listed(rows[0])}; --header no reads them as a record")
        return 1, _unnamed_columns(rows[1:], source, open_ended)
    named = (*options.text_column, *options.label_column, options.id_column, *remembered.text, *remembered.indicators)
    given = {name.casefold() for name in named if name and not name.isdecimal()} - {*LABEL_NAMES, *TEXT_NAMES}
    header = headers.find_header(rows, given)
    if header is None and options.header == "auto":
        if headers.starts_with_title(rows):
            raise source.error(f"the row {listed(rows[0])} looks like a title: remove it, or pass --header no")
        return 0, _unnamed_columns(rows, source, open_ended)
    names, *records = rows[header or 0 :]
    doubts.refuse_row_names(names, records, source)
    known = headers.expected_names(names, given) + headers.common_names(names)
    is_sure = options.header == "yes" or known >= min(2, len(names))
    columns = named_columns(
        _trimmed(names, records), source, "" if is_sure else " (or --header no, if they are a record)"
    )
    if not (is_sure or known):
        raise source.error(f"the row {listed(names)} may be a header: pass --header yes if it is, or else --header no")
    if header:
        note(f"{source.name}: skipping the title above the header")
    return (header or 0) + 1, columns


def named_columns(names: Sequence[str], source: Source, doubt: str = "") -> Columns:
    if (suggested := find_name([SUGGESTED_LABEL], names)) is None:
        return _by_name(names, source, doubt)
    columns = _by_name(_without([suggested], names), _for_sheet(names, source), doubt)
    return replace(columns, names=tuple(names), is_sheet=True)


def _for_sheet(names: Sequence[str], source: Source) -> Source:
    """A sheet is read beside other files, so an option that names none of its columns is meant for those."""
    options = source.options
    if source.label:
        raise source.error("it is a labelling sheet, not one class: add its texts to the files of their classes")
    if source.labelled and find_name([SUGGESTED_LABEL], options.label_column) is not None:
        raise source.error(f"{SUGGESTED_LABEL} holds a model's guesses: copy those that are right into label")
    if find_name(["text"], names) is None:
        return source

    def own(wanted: Sequence[str]) -> tuple[str, ...]:
        return tuple(wanted) if _found(wanted, names) else ()

    id_column = options.id_column if own([options.id_column or ""]) else None
    text, label = own(options.text_column), own(options.label_column)
    return replace(source, options=replace(options, text_column=text, label_column=label, id_column=id_column))


def _by_name(names: Sequence[str], source: Source, doubt: str) -> Columns:
    options, known = source.options, [*names, *source.partitions]
    text = [_position(name, known, "--text-column", source) for name in options.text_column]
    id_ = _position(options.id_column, known, "--id-column", source) if options.id_column else find_name(["id"], names)
    label = len(names) if source.label else None
    if chosen := _label_columns(known, source):
        label = chosen[0]
    text = text or _remembered_text(_without([label, *chosen], known), source)
    if source.labelled and label is None:
        label = find_name([source.remembered.label, *LABEL_NAMES], _without(text, known))
    if not text and (usual := find_name(TEXT_NAMES, _without([label, *chosen], names))) is not None:
        text = [usual]
    taken = (*text, *chosen, id_, label if source.labelled else find_name(LABEL_NAMES, names))
    spare = [at for at, name in enumerate(_without(taken, names)) if name]
    if len(spare) == 1 and (options.text_column or options.label_column or len(names) == 1):
        if not text:
            text = [spare.pop()]
        elif source.labelled and label is None:
            label = spare[0]
    if text and source.labelled and label is None and not spare and not source.partitions:
        raise source.error(
            f"it has no column for the label, only {listed(names)}: add one, or pass {doubts.FILE_IS_CLASS}"
        )
    if not text and not spare:
        raise source.error(f"it has no column for the text, only {listed(known)}: add one{doubt}")
    if lacking := ["text"] * (not text) + ["label"] * (source.labelled and label is None):
        choice = shlex.quote(names[spare[0]]) if len(spare) == len(lacking) == 1 else "NAME"
        raise source.error(
            f"no column has a usual name for the {' or the '.join(lacking)}; the columns are {listed(known)}: "
            f"pass {' '.join(f'--{role}-column {choice}' for role in lacking)}{doubt}"
        )
    columns = _columns(tuple(names), len(names), text, label if source.labelled else id_, source, indicators=chosen)
    return replace(columns, id=id_) if source.keeps_ids else columns


def _trimmed(names: Sequence[str], records: Sample) -> Sequence[str]:
    """The header, without separators at its end that the records lack."""
    return names[: max(usual_width(records), *(at for at, name in enumerate(names, 1) if name))]


def _unnamed_columns(rows: Sample, source: Source, open_ended: bool) -> Columns:
    columns = _by_position(rows, source, open_ended)
    if not (source.keeps_ids and source.options.id_column):
        return columns
    known = [*positional_names(columns.width), *source.partitions]
    return replace(columns, id=_position(source.options.id_column, known, "--id-column", source))


def _by_position(rows: Sample, source: Source, open_ended: bool) -> Columns:
    """By default the first column is the key, which is the label or the id, and all the others are the text."""
    options, width = source.options, usual_width(rows)
    if source.labelled and not source.partitions and len(rows[0]) > 1:
        width = usual_width([row for row in rows if len(row) > 1])
    known = [*positional_names(width), *source.partitions]
    filled = [at for at in range(width) if any(column(rows, at))] if width > 2 else list(range(width))
    text = [_position(name, known, "--text-column", source) for name in options.text_column]
    key, chosen = width if source.label else None, _label_columns(known, source)
    if len(chosen) > 1:
        text, others = text or _remembered_text(known, source), [at for at in filled if at not in chosen]
        if not text and len(others) != 1:
            raise source.error("it has no header to find the text by: pass --text-column with its position")
        return _columns(None, width, text or others, chosen[0], source, indicators=chosen)
    if chosen:
        key = chosen[0]
    elif options.id_column and not source.labelled:
        key = _position(options.id_column, known, "--id-column", source)
    if key is None and source.labelled and (partition := find_name(LABEL_NAMES, known)) is not None:
        if width > 1:
            raise source.error(
                f"the label may be its folder's: pass --label-column {known[partition]} or --label-column 1"
            )
        key = partition
    if len(filled) < 2 and key is None:
        doubts.refuse_one_column(rows, source)
    if not text and key is None and len(filled) > 1:
        text, key = _default_columns(rows, filled, known, source)
    free = [at for at in filled if at not in text]
    if key is None and text and (free == [0] or (source.labelled and len(free) == 1)):
        key = free[0]
    if (source.labelled and key is None) or (not text and len(free) > 2 and key in free[1:]):
        raise source.error(doubts.numbered_columns(rows, source))
    if text or key != 0 or width == 1:
        return _columns(None, width, text or [at for at in filled if at != key] or [width - 1], key, source)
    is_wide = len(filled) > 2 and all(len(row) != 2 for row in rows)
    if is_wide and source.whole_rows and not source.labelled:  # each column is to be written back
        return _columns(None, width, list(range(1, width)), key, source)
    if open_ended or (len(filled) > 2 and not is_wide) or filled[-1] == 1:  # rows may differ in their delimiters
        return _columns(None, 2, [1], key, source, is_rest=is_wide)
    return _columns(None, width, list(range(1, width)), key, source)


def _default_columns(rows: Sample, filled: list[int], known: list[str], source: Source) -> tuple[list[int], int | None]:
    """The text columns, or none for all but the key, and the key, or None if that is in doubt."""
    text, label = _remembered_text(known, source), find_name([source.remembered.label], known)
    if len(filled) > 2:
        if text:
            return text, label if source.labelled else None
        is_wide = all(len(row) > filled[2] for row in rows if len(row) > 1)
        return [], None if source.labelled and is_wide and source.remembered != FIRST_AND_REST else filled[0]
    key, other = filled
    if text == [key] and (source.labelled or doubts.are_swapped(rows, key, other, source.labelled)):
        key, other = other, key
    if doubts.are_swapped(rows, key, other, source.labelled):
        fix = f"--text-column {key + 1}" + f" --label-column {other + 1}" * source.labelled
        role = "label" if source.labelled else "id"
        raise source.error(
            f"column {other + 1} looks like labels and column {key + 1} like texts: pass {fix} "
            f"(or --{role}-column {key + 1}, if it is the {role})"
        )
    return [other] * (key > 0), key if source.labelled or key < other else None


def _label_columns(names: Sequence[str], source: Source) -> list[int]:
    """Those that the options name, or else a model's 0/1 columns, if the file has them all."""
    if not source.labelled or source.label:
        return []
    if chosen := source.options.label_column:
        return list(dict.fromkeys(_position(name, names, "--label-column", source) for name in chosen))
    return _found(source.remembered.indicators, names)


def _remembered_text(names: Sequence[str], source: Source) -> list[int]:
    return _found(source.remembered.text, names)


def _found(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    found = [find_name([name], names) for name in wanted]
    return [] if None in found else [at for at in found if at is not None]


def _columns(
    names: tuple[str, ...] | None,
    width: int,
    text: list[int],
    key: int | None,
    source: Source,
    is_rest: bool = False,
    indicators: Sequence[int] = (),
) -> Columns:
    label, id_ = (key, None) if source.labelled else (None, key)
    if {label, *indicators} & {*text}:
        raise source.error("one column cannot be both label and text: change --label-column or --text-column")
    return Columns(
        names, width, tuple(text), label, id_, is_rest=is_rest, indicators=tuple(indicators) * (len(indicators) > 1)
    )


def _position(wanted: str, names: Sequence[str], flag: str, source: Source) -> int:
    found = names.index(wanted) if wanted in names else find_name([wanted], names)
    if found is not None:
        return found
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    has_header = not set(names) & set(positional_names(len(names) - len(source.partitions)))
    columns = f"the columns are {listed(names)}" if has_header else f"it has no header, and {len(names)} column(s)"
    raise source.error(f"{flag} {wanted} names no column; {columns}")


def _without(taken: Sequence[int | None], names: Sequence[str]) -> list[str]:
    return ["" if at in taken else name for at, name in enumerate(names)]
