"""Reading and writing the SequenceFiles that pass from step to step."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bayesmill.corpus import storage
from bayesmill.corpus.sequence_files.reader import Records, open_sequence_file
from bayesmill.corpus.sequence_files.writables import Writables
from bayesmill.corpus.sequence_files.writer import SequenceFileWriter


def read_records(parts: Sequence[str]) -> Iterator[Records]:
    for part in parts:
        with open_sequence_file(part) as reader:
            yield from reader.records()


@contextmanager
def write_records(path: str, key_class: str, value_class: str, compression: str) -> Iterator[SequenceFileWriter]:
    folder, name = os.path.split(path)
    storage.make_folder(folder or ".")
    with storage.write_aside(path) as stream:
        yield SequenceFileWriter(stream, key_class, value_class, compression)
        checksums = f"{folder or '.'}/.{name}.crc"
        if storage.status(checksums):  # of the file that this replaces: Hadoop would call the new one corrupt
            storage.remove(checksums)


def write_table(path: str, keys: Writables, values: Writables, compression: str) -> None:
    with write_records(path, keys.java_class, values.java_class, compression) as writer:
        writer.write(keys, values)
