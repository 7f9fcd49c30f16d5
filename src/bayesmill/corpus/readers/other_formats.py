"""Inputs that we do not read, recognised so that the message can say what they are and how to convert them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from bayesmill.corpus.readers.source import Source
from bayesmill.errors import BayesmillError

_VERSIONED_TABLES = {
    "Delta": re.compile(r"_delta_log"),
    "Hudi": re.compile(r"\.hoodie"),
    "Iceberg": re.compile(r"(v\d+|\d+-[-0-9a-f]+)(\.gz)?\.metadata\.json(\.gz)?"),
    "transactional Hive": re.compile(r"(delete_)?delta_\d{7}_\d{7}(_\w+)?|base_\d{7}(_v\d+)?"),
}
_ANY_VERSIONED_TABLE = re.compile("|".join(pattern.pattern for pattern in _VERSIONED_TABLES.values()))
_LABEL_LINE = re.compile(rb"[^\t\x01,;]{1,40}")


def refuse_versioned_table(folder: str, name: str) -> None:
    """`name` is that of something in the folder."""
    if _ANY_VERSIONED_TABLE.fullmatch(name):
        kind = next(kind for kind, pattern in _VERSIONED_TABLES.items() if pattern.fullmatch(name))
        raise BayesmillError(
            f"{folder} is part of a {kind} table, whose files also hold deleted and replaced rows: "
            'export the current rows, as with spark.table("NAME").write.parquet("FOLDER"), and read those'
        )


def refuse_other_text(lines: Sequence[str], source: Source) -> None:
    first = next((line for line in lines if not line.startswith("%")), "").lstrip().lower()
    if first.startswith("@relation") and any(line.lstrip().lower().startswith("@attribute") for line in lines):
        raise source.error(
            "it seems to be Weka's ARFF: convert it to CSV with a header, as with the package liac-arff: "
            "`a = arff.load(open(FILE)); pandas.DataFrame(a['data'], columns=dict(a['attributes'])).to_csv('rows.csv')`"
        )
    if first.startswith("<?xml"):
        raise source.error(
            'it seems to be XML: convert it, as with `pandas.read_xml(FILE, parser="etree").to_csv("rows.csv")`'
        )


def refuse_parallel_files(starts: Mapping[str, bytes]) -> None:
    """`starts` has the first lines of each of a few files."""
    lines = {path: [line for line in map(bytes.strip, start.splitlines()) if line] for path, start in starts.items()}
    labels = [
        path
        for path, some in lines.items()
        if 2 * len(set(some)) <= len(some) > 0
        and all(_LABEL_LINE.fullmatch(line) and b" " not in line for line in some)
    ]
    texts = [path for path, some in lines.items() if path not in labels and some and b"\t" not in some[0]]
    if labels and texts:
        raise BayesmillError(
            f"{labels[0]} seems to hold the labels of the lines of another file: read both.tsv after joining the two "
            "in Python, as with `open('both.tsv', 'wb').writelines(label.strip() + b'\\t' + text for label, text in "
            f"zip(open({labels[0]!r}, 'rb'), open({texts[0]!r}, 'rb'), strict=True))`"
        )


def not_records(value: Any) -> str:
    """What to say of a JSON value that is not an array of objects."""
    for key, member in value.items() if isinstance(value, dict) else ():
        if isinstance(member, list) and member and isinstance(member[0], dict):
            lists = [name for name, cell in member[0].items() if isinstance(cell, list)]
            explode = f".explode({lists[0]!r})" if lists else ""
            return (
                f"expected an array of objects, but the records seem to be nested under {key!r}: convert it, as with "
                f"`pandas.DataFrame(json.load(open(FILE, 'rb'))[{key!r}]){explode}.to_csv('rows.csv', index=False)`"
            )
    return (
        "expected an array of objects, or one object on each line: save it as either (in pandas, with orient='records')"
    )
