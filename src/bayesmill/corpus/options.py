"""How to read a corpus."""

import codecs
from dataclasses import dataclass

from bayesmill.errors import BayesmillError
from bayesmill.options import check_options, option

FORMAT_NAMES = (
    "auto",
    "tsv",
    "csv",
    "lines",
    "fasttext",
    "jsonl",
    "json",
    "parquet",
    "orc",
    "excel",
    "sequencefile",
    "folders",
    "files",
)
_NAMED_DELIMITERS = {"tab": "\t", "comma": ",", "semicolon": ";", "space": " ", "^A": "\x01"}


@dataclass(frozen=True)
class ReadOptions:
    format: str = option("auto", "The format of the input; auto goes by name and content.", choices=FORMAT_NAMES)
    encoding: str = option("utf-8", "The encoding of text files, such as gb18030 or utf-16.")
    encoding_errors: str = option(
        "strict", "Stop at undecodable bytes, or replace them.", choices=("strict", "replace")
    )
    text_column: tuple[str, ...] = option((), "A name, or a position from 1. Repeat to join columns.", metavar="COLUMN")
    label_column: tuple[str, ...] = option(
        (), "A name, or a position from 1. Repeat over columns of 0s and 1s, one for each label.", metavar="COLUMN"
    )
    label_separator: str | None = option(
        None, "What separates a text's labels within a cell, such as '|'; none keeps each cell whole.", metavar="SEP"
    )
    id_column: str | None = option(None, "The column that names each record in the output.", metavar="COLUMN")
    delimiter: str | None = option(None, r"What separates columns, such as ';', tab or '\x01'.")
    quoting: str = option(
        "auto",
        "Whether CSV doubles the quotes in a field or puts a backslash before them; loose takes stray ones as text.",
        choices=("auto", "double", "backslash", "loose"),
    )
    header: str = option("auto", "Whether the first row names the columns.", choices=("auto", "yes", "no"))
    sheet: str | None = option(None, "The sheet of an Excel file: a name, or a position from 1.")
    labels: str | None = option(
        None,
        "Join labels that differ only in letter case, width or accent composition, or keep all as written.",
        choices=("fold", "exact"),
    )
    skip_bad_rows: bool = option(False, "Count and skip rows that are malformed or have no label.")

    def __post_init__(self) -> None:
        check_options(self)
        for name in ("text_column", "label_column"):
            columns = getattr(self, name)
            columns = (columns,) if isinstance(columns, str | int) else columns or ()
            object.__setattr__(self, name, tuple(map(str, columns)))
        for name in ("id_column", "sheet"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, str(getattr(self, name)))
        object.__setattr__(self, "encoding", _canonical(self.encoding))
        if self.delimiter is not None:
            object.__setattr__(self, "delimiter", _unescaped(self.delimiter, "--delimiter"))
        if self.label_separator is not None:
            object.__setattr__(self, "label_separator", _unescaped(self.label_separator, "--label-separator"))
        if self.separator and len(self.label_column) > 1:
            raise BayesmillError("columns of 0s and 1s have nothing to separate: leave --label-separator out")

    @property
    def separator(self) -> str | None:
        """What separates labels, if anything does."""
        return None if self.label_separator == "none" else self.label_separator


def _canonical(encoding: str) -> str:
    try:
        "".encode(encoding)  # unlike lookup, this refuses codecs that are not for text, such as zip
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError:
        raise BayesmillError(f"--encoding {encoding} is not known: try utf-8, gb18030, big5 or utf-16") from None


def _unescaped(delimiter: str, flag: str) -> str:
    delimiter = _NAMED_DELIMITERS.get(delimiter, delimiter)
    if delimiter.startswith("\\") and len(delimiter) > 1:
        delimiter = codecs.decode(delimiter, "unicode_escape", "ignore")
    if not delimiter or set(delimiter) & set('\r\n"'):
        raise BayesmillError(rf"{flag} cannot be empty, a quote or a line break: try ';', tab or '\x01'")
    return delimiter
