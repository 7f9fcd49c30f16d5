"""Signs that the rules would misread a table. They never choose a reading: they stop the run, and say what to pass."""

from collections.abc import Sequence

from bayesmill.corpus.readers.description import shortened
from bayesmill.corpus.readers.layout.headers import find_name
from bayesmill.corpus.readers.layout.samples import (
    NAME_WORDS,
    Sample,
    column,
    is_number,
    is_sentence,
    mean_word_count,
    usual_width,
)
from bayesmill.corpus.readers.source import Source

FILE_IS_CLASS = "--format files if each file is a class, with a text on each line"
_COLUMNS_SHOWN = 12


def refuse_row_names(names: Sequence[str], records: Sample, source: Source) -> None:
    """R numbers the rows in a column that has no place in the header, so each name stands above the wrong one."""
    numbered = (row[0] == str(at) and len(row) == len(names) + 1 and row[-1] for at, row in enumerate(records, 1))
    if len(records) > 1 and find_name(["id"], names) != 0 and all(numbered):
        raise source.error("the header lacks a name for the column of row numbers: add one, or save without them")


def are_swapped(rows: Sample, key: int, text: int, labelled: bool) -> bool:
    """Labels are shorter than texts, and repeat more. Ids may be either, so prediction wants plainer signs."""
    pairs = [row for row in rows if len(row) > max(key, text) and row[text]]
    texts, labels = column(pairs, key), column(pairs, text)
    distinct, classes, label_words = len(set(texts)), len(set(labels)), mean_word_count(labels)
    times_longer = mean_word_count(texts) / max(label_words, 1)
    if not 0 < classes <= distinct:
        return False
    if times_longer <= 1:  # such as a list of words with their classes, but not codes such as B or class7
        are_codes = all(len(cell) == 1 or cell[-1:].isdecimal() for cell in texts)
        return (
            labelled
            and distinct >= (1.5 * classes if classes > 1 else 10)
            and label_words <= NAME_WORDS
            and not are_codes
        )
    if classes < distinct:
        return labelled or label_words <= NAME_WORDS
    return times_longer > 3 or all(map(is_number, labels)) or (labelled and len(texts) > 1 and times_longer >= 2)


def refuse_one_column(rows: Sample, source: Source) -> None:
    """Texts to predict need no second column, but a .tsv with commas for tabs may have one."""
    lines, is_auto = column(rows, 0), source.options.format == "auto"
    for mark in ",;|" * (len(lines) > 1 and is_auto and (source.labelled or source.suffix == ".tsv")):
        ends = (line.partition(mark)[0] for line in lines), (line.rpartition(mark)[2] for line in lines)
        if all(mark in line for line in lines) and any(not any(map(is_sentence, cells)) for cells in ends):
            other = FILE_IS_CLASS if source.labelled else "--format lines if each line is a text"
            raise source.error(
                f"its lines hold {mark!r} but no tab: pass --delimiter {mark!r} if that separates columns, or {other}"
            )
    if source.labelled:
        raise source.error(
            f"expected a label and a text in each row, but found one column: pass {FILE_IS_CLASS}; --delimiter with "
            "what follows the label, such as space; or --format folders if a file is one text and its folder the label"
        )


def numbered_columns(rows: Sample, source: Source) -> str:
    width = usual_width(rows)
    samples = (list(dict.fromkeys(filter(None, column(rows, at))))[:3] for at in range(min(width, _COLUMNS_SHOWN)))
    shown = "".join(f"\n  {at}: {' | '.join(map(shortened, cells))}" for at, cells in enumerate(samples, 1))
    shown += f"\n  and {width - _COLUMNS_SHOWN:,} more" * (width > _COLUMNS_SHOWN)
    role = "label" if source.labelled else "id"
    return (
        f"it has no header, and it is unclear which of these columns is which:{shown}\n"
        f"Pass --{role}-column N and --text-column N with their numbers, "
        f"or --{role}-column 1 alone if all after the first column is text."
    )
