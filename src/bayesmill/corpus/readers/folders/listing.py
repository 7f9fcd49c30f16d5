"""What a folder holds: files of records, or a folder of documents for each class."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath

from bayesmill.corpus import storage
from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.readers.folders.documents import Document
from bayesmill.corpus.readers.labels import UNSAFE_IN_LABELS
from bayesmill.corpus.readers.source import PARTITION
from bayesmill.errors import BayesmillError
from bayesmill.progress import note

Parts = tuple[str, ...]  # a file's path below the folder

# What systems, editors and jobs leave beside the data. Other names with an underscore may well be classes or documents.
_LEFT_BEHIND = re.compile(
    r"\.|~\$|(__MACOSX|Icon\r|(?i:(eh)?thumbs\.db|desktop\.ini)|.*\.\w+~|"
    r"_SUCCESS|_temporary|_logs|_(common_|spark_)?metadata|_(started|committed)_.*)$"
)
_DATA_NAME = re.compile(
    r"part-([mr]-)?\d|\d{6}_\d+(_copy_\d+)?(\.(gz|bz2|zst))?$|"
    r".*\.(tsv|csv|jsonl?|ndjson|parquet|orc|xls[xmb]?|ods|seq)(\.(gz|bz2|zst|xz))?$",
    re.IGNORECASE,
)
_RECORD_LINE = re.compile(rb'[^\t\x01 ][^\t\x01]{0,99}[\t\x01]|__label__|\{"')
_BINARY_TABLE = re.compile(rb"PAR1|ORC[\x00-\x08]|SEQ[\x00-\x08]")
_FILES_SAMPLED = 8
SAMPLE_BYTES = 1 << 14


def is_hidden(name: str) -> bool:
    return _LEFT_BEHIND.match(name) is not None


def walk(folder: str, above: Parts = ()) -> Iterator[Parts]:
    """The files below a folder, in order."""
    if len(above) > 32:
        raise BayesmillError(f"{folder} lies too deep: remove the link that leads back to a folder above it")
    for name, is_folder in storage.children(folder):
        if is_hidden(name):
            continue
        if is_folder:
            yield from walk(f"{folder}/{name}", (*above, name))
        else:
            yield (*above, name)


def holds_records(
    folder: str, files: Sequence[Parts], start_of: Callable[[Parts], bytes], options: ReadOptions, labelled: bool
) -> bool:
    """Whether the files hold records, rather than being documents. Refuses where either may be meant."""
    if options.format != "auto":
        return options.format != "folders"
    partitioned = {above: any(map(PARTITION.fullmatch, above)) for above in {parts[:-1] for parts in files}}
    around = PARTITION.fullmatch(PurePath(folder).name) is not None
    data = [parts for parts in files if around or partitioned[parts[:-1]] or _DATA_NAME.match(parts[-1])]
    if len(data) == len(files):
        return True
    either = "--format folders if each file is a document, or --format tsv (or csv, jsonl...) if files hold records"
    if data:
        other = "/".join(min(set(files) - set(data)))
        raise BayesmillError(f"{folder} holds both {'/'.join(data[0])} and {other}: name the files, or pass {either}")
    starts = [start for parts in files[:: len(files) // _FILES_SAMPLED + 1] if (start := start_of(parts)).strip()]
    look_like_records, flat = bool(starts) and all(map(_looks_like_records, starts)), set(partitioned) == {()}
    if flat and (labelled or options.delimiter or options.text_column):
        return True
    if look_like_records:
        raise BayesmillError(f"{folder}: the lines of {'/'.join(files[0])} look like records: pass {either}")
    return False


def label_documents(folder: str, files: Sequence[Parts], options: ReadOptions, labelled: bool) -> list[Document]:
    if not labelled:
        return [Document(f"{folder}/{'/'.join(parts)}", "") for parts in files]
    folders = Counter(parts[:-1] for parts in files)
    if set(folders) == {()}:
        label_of: dict[Parts, str] = {(): label_from(PurePath(folder).name, folder)}
    else:
        level = _label_level(folder, set(folders), options)
        label_of = {above: label_from(above[level], folder) for above in folders if len(above) > level}
        if loose := sum(count for above, count in folders.items() if above not in label_of):
            note(f"{folder}: skipping {loose:,} file(s) that lie beside the class folders")
    return [Document(f"{folder}/{'/'.join(parts)}", label_of[parts[:-1]]) for parts in files if parts[:-1] in label_of]


def label_from(name: str, place: str) -> str:
    if not name.strip() or UNSAFE_IN_LABELS.search(name) or name.encode(errors="replace").decode() != name:
        raise BayesmillError(f"{place}: the folder name {name!r} cannot be a label: rename it")
    return name.strip()


def _label_level(folder: str, folders: set[Parts], options: ReadOptions) -> int:
    """Which of a file's folders is its label. Folders that merely wrap all the others do not count."""
    deepest = max(folders, key=lambda above: (len(above), above))
    if options.label_column:
        if not (options.label_column.isdecimal() and 1 <= int(options.label_column) <= len(deepest)):
            raise BayesmillError(f"{folder} holds documents, so --label-column must be a level of folders, from 1")
        return int(options.label_column) - 1
    level = 0
    while level + 1 < len(deepest) and len({above[level] for above in folders if len(above) > level}) == 1:
        level += 1
    holding = min(len(above) for above in folders if len(above) > level) - 1
    if holding > level and options.format != "folders":
        raise BayesmillError(
            f"{folder}: the label of the files in {'/'.join(deepest)} is unclear: "
            f"pass --format folders for {deepest[holding]}, or --label-column {level + 1} for {deepest[level]}"
        )
    return holding


def _looks_like_records(start: bytes) -> bool:
    lines = start.split(b"\n")
    whole = [line for line in (lines[:-1] if len(start) == SAMPLE_BYTES else lines) or lines if line.strip()]
    return bool(_BINARY_TABLE.match(start)) or all(map(_RECORD_LINE.match, whole))
