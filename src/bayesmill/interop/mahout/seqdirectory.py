"""`mahout seqdirectory`: a record for each file of a tree, with its path as the key."""

import codecs
import itertools
import os
import re
from collections.abc import Iterator

from bayesmill.corpus import storage
from bayesmill.corpus.records.batch import Strings
from bayesmill.corpus.sequence_files.codecs import MOST_BYTES
from bayesmill.corpus.sequence_files.reader import WINDOW_BYTES
from bayesmill.corpus.sequence_files.writables import TEXT, Writables
from bayesmill.engines.folders import SUCCESS, WORKSHOP_PREFIX, mark_complete
from bayesmill.errors import BayesmillError
from bayesmill.interop.mahout.folders import names_in, output_folder
from bayesmill.interop.mahout.options import SeqDirectory
from bayesmill.interop.mahout.records import write_records
from bayesmill.interop.paths import HIDDEN, is_folder, name_of, no_files_at, place_in, plain_path
from bayesmill.progress import note, progress

DEEPEST = 32
LONGEST_FILE = MOST_BYTES // 4  # so that its record is within the limit, however decoding makes it grow
_OWN_OUTPUT = re.compile(rf"\.?(chunk-\d+|part-m-\d+|{SUCCESS})(\.crc)?")


def seqdirectory(options: SeqDirectory) -> None:
    sequential, root = options.method == "sequential", plain_path(options.input)
    files = list(_walk(root, "", options)) if is_folder(root) else [(root, "/" + name_of(root))]
    if not files or not storage.status(root):
        raise no_files_at(root)
    inputs = [root]
    if not all(map(_OWN_OUTPUT.fullmatch, names_in(plain_path(options.output)))):  # else spare the slow search
        inputs += [path for path, _ in files]

    with output_folder(options.output, options.overwrite, ("chunk-", "part-"), inputs) as folder:
        for number, windows in itertools.groupby(_windows(files, options), lambda window: window[0]):
            name = f"chunk-{number}" if sequential else f"part-m-{number:05}"
            with write_records(f"{folder}/{name}", TEXT, TEXT, options.compression) as writer:
                for _, keys, texts in windows:
                    writer.write(Writables.of_texts(Strings.of(keys)), Writables.of_texts(Strings.of_bytes(texts)))
        if not sequential:
            mark_complete(folder)
    note(f"Wrote {len(files):,} documents to {options.output}.")


def _walk(folder: str, key: str, options: SeqDirectory) -> Iterator[tuple[str, str]]:
    """Mahout's sequential mode takes every file but Hadoop's checksums; its MapReduce mode skips hidden ones."""
    if key.count("/") > DEEPEST:
        raise BayesmillError(f"{folder} lies too deep: remove the link that leads back to a folder above it")
    is_output = place_in(options.output, folder) == "."
    for name, is_nested in storage.children(folder):
        if name.startswith(HIDDEN) and (options.method != "sequential" or name.endswith(".crc")):
            continue
        if name.startswith(WORKSHOP_PREFIX) or (is_output and _OWN_OUTPUT.fullmatch(name)):  # an earlier run's
            continue
        # Names that are not UTF-8 must stay distinct, or their labels and documents would be joined.
        path, own_key = f"{folder}/{name}", f"{key}/{os.fsencode(name).decode(errors='backslashreplace')}"
        if is_nested:
            yield from _walk(path, own_key, options)
        else:
            yield path, own_key


def _windows(files: list[tuple[str, str]], options: SeqDirectory) -> Iterator[tuple[int, list[str], list[bytes]]]:
    """A few megabytes of keys and texts at a time, after the number of the output file that they go to."""
    keys, texts, undecodable = [], [], []
    number = in_window = in_chunk = 0
    charset, sequential = codecs.lookup(options.charset).name, options.method == "sequential"
    with progress("Reading", len(files)) as advance:
        for (path, key), content in zip(files, storage.for_each(_read, [path for path, _ in files]), strict=True):
            text, is_exact = _as_utf8(content, charset)
            keys.append((options.key_prefix or "") + key)
            texts.append(_with_line_feeds(text) if sequential else text)
            undecodable += [] if is_exact else [path]
            in_window, in_chunk = in_window + len(text), in_chunk + len(text)
            chunk_is_full = in_chunk >= options.chunk_size << 20
            if chunk_is_full or in_window >= WINDOW_BYTES or path == files[-1][0]:
                yield number, keys, texts
                advance(len(keys))
                keys, texts, in_window = [], [], 0
            if chunk_is_full:
                number, in_chunk = number + 1, 0
    if undecodable:
        note(
            f"{len(undecodable):,} of the files are not {options.charset}, such as {undecodable[0]}. "
            "Their undecodable bytes became U+FFFD; -c names another encoding."
        )


def _read(path: str) -> bytes:
    with storage.explained(path):
        content = storage.read_start(path, LONGEST_FILE + 1)
    if len(content) > LONGEST_FILE:
        raise BayesmillError(f"{path} is over the limit of {LONGEST_FILE >> 20} MB for a document: move or split it")
    return content


def _as_utf8(content: bytes, charset: str) -> tuple[bytes, bool]:
    try:
        return content.decode(charset).encode(), True
    except UnicodeError:
        return content.decode(charset, "replace").encode(errors="replace"), False


def _with_line_feeds(text: bytes) -> bytes:
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text + b"\n" if text and not text.endswith(b"\n") else text
