"""What a folder holds: files of records, or a folder of documents for each class."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath

from bayesmill.corpus import storage
from bayesmill.corpus.options import ReadOptions
from bayesmill.corpus.readers.folders.documents import Document
from bayesmill.corpus.readers.labels import UNSAFE_IN_LABELS
from bayesmill.corpus.readers.other_formats import refuse_parallel_files, refuse_versioned_table
from bayesmill.corpus.readers.source import PARTITION
from bayesmill.corpus.suffixes import COMPRESSED
from bayesmill.errors import BayesmillError
from bayesmill.progress import note

Parts = tuple[str, ...]  # a file's path below the folder

# What systems, editors and jobs leave beside the data. Other names with an underscore may well be classes or documents.
_LEFT_BEHIND = re.compile(
    r"\.|~\$|(__MACOSX|Icon\r|(?i:(eh)?thumbs\.db|desktop\.ini)|.*\.\w+~|"
    r"_SUCCESS|_temporary|_logs|_(common_|spark_)?metadata|_(started|committed)_.*|"
    r"_impala_insert_staging|_(task_)?tmp[._].*|_(SCRATCH|DYN)\d.*|.*(_\$folder\$|\._COPYING_))$"
)
_DATA_NAME = re.compile(
    r"part-([mr]-)?\d|\d{6}_\d+(_copy_\d+)?(\.\w+)?$|[-0-9a-f]{20,}_\d+_data\.\d|"
    r".*\.(tsv|csv|jsonl?|ndjson|parquet|orc|xls[xmb]?|ods|seq)(\.(gz|bz2|zst|xz|lz4|snappy|deflate))?$",
    re.IGNORECASE,
)
_RECORD_LINE = re.compile(rb'[^\t\x01 ][^\t\x01]{0,99}[\t\x01]|__label__|\{"')
_BINARY_TABLE = re.compile(rb"PAR1|ORC[\x00-\x08]|SEQ[\x00-\x08]")
_FILES_SAMPLED = 8
_FEW_FILES = 64
SAMPLE_BYTES = 1 << 14


def is_hidden(name: str) -> bool:
    return _LEFT_BEHIND.match(name) is not None


def walk(folder: str, above: Parts = ()) -> Iterator[Parts]:
    """The files below a folder, in order."""
    if len(above) > 32:
        raise BayesmillError(f"{folder} lies too deep: remove the link that leads back to a folder above it")
    for name, is_folder in storage.children(folder):
        refuse_versioned_table(folder, name)
        if is_hidden(name):
            continue
        if is_folder:
            yield from walk(f"{folder}/{name}", (*above, name))
        else:
            yield (*above, name)


def holds_records(
    folder: str, files: Sequence[Parts], start_of: Callable[[str], bytes], options: ReadOptions, labelled: bool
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
    some = ("/".join((folder, *parts)) for parts in files[:: len(files) // _FILES_SAMPLED + 1])
    starts = [start for start in map(start_of, some) if start.strip()]
    look_like_records, flat = bool(starts) and all(map(_looks_like_records, starts)), set(partitioned) == {()}
    if flat and (labelled or options.delimiter or options.text_column):
        return True
    are_few_and_long = len(files) <= _FEW_FILES and all(start.count(b"\n") > 2 for start in starts)
    if labelled and len(partitioned) == 1 and are_few_and_long and not (look_like_records or options.label_column):
        raise BayesmillError(
            f"{folder} holds one folder, {'/'.join(files[0][:-1])}: pass --format files if each file in it is a class, "
            "with a text on each line, or --format folders if each is one text and the folder their label"
        )
    if look_like_records:
        raise BayesmillError(f"{folder}: the lines of {'/'.join(files[0])} look like records: pass {either}")
    return False


def refuse_table_around(folder: str) -> None:
    """A partition of a versioned table, or its files named by a glob, are no safer to read than all of it."""
    while PARTITION.fullmatch(folder.rpartition("/")[2]) or re.search("(?<!:/)/data$", folder):
        folder = folder.rpartition("/")[0]
    for name in ("_delta_log", ".hoodie", "metadata"):
        if (status := storage.status(path := f"{folder or '.'}/{name}")) and status.is_folder:
            for inner in (name, *(child for child, _ in storage.children(path))):
                refuse_versioned_table(folder or ".", inner)


def refuse_labels_apart(
    paths: Sequence[str], start_of: Callable[[str], bytes], options: ReadOptions, labelled: bool
) -> None:
    is_few = len(paths) <= _FILES_SAMPLED
    plain = [path for path in paths if not PARTITION.fullmatch(PurePath(path).parent.name)] if is_few else []
    if labelled and options.format == "auto" and len(plain) > 1:
        starts = {path: start_of(path) for path in plain}
        refuse_parallel_files({path: start[: start.rfind(b"\n") + 1] for path, start in starts.items()})


def class_labels(paths: Sequence[str], options: ReadOptions, labelled: bool) -> Sequence[str | None]:
    """With --format files, each file's name without its extension, or the extension if only that tells them apart."""
    if options.format != "files" or not labelled:
        return [None] * len(paths)
    if options.label_column:
        raise BayesmillError("with --format files, a file's name is its label: leave --label-column out")
    if "-" in paths:
        raise BayesmillError("with --format files, a file's name is its label: name the files, not standard input")
    names = [name.with_suffix("") if name.suffix.lower() in COMPRESSED else name for name in map(PurePath, paths)]
    by_suffix = len({name.stem for name in names}) == 1 < len({name.suffix for name in names})
    labels = (name.suffix[1:] if by_suffix else name.stem for name in names)
    return list(map(label_from, labels, paths))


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
        raise BayesmillError(f"{place}: the name {name!r} cannot be a label: rename it")
    return name.strip()


def _label_level(folder: str, folders: set[Parts], options: ReadOptions) -> int:
    """Which of a file's folders is its label. Folders that merely wrap all the others do not count."""
    deepest = max(folders, key=lambda above: (len(above), above))
    if options.label_column:
        chosen, *more = options.label_column
        if more or not (chosen.isdecimal() and 1 <= int(chosen) <= len(deepest)):
            raise BayesmillError(f"{folder} holds documents, so --label-column must be one level of folders, from 1")
        return int(chosen) - 1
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
