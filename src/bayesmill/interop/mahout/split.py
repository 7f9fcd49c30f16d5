"""`mahout split`: hold out a run or a random choice of each file's records."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

import numpy as np

from bayesmill.corpus import storage
from bayesmill.corpus.sequence_files.reader import MAGIC, open_sequence_file
from bayesmill.engines.folders import mark_complete
from bayesmill.errors import BayesmillError
from bayesmill.interop.mahout.folders import output_folder
from bayesmill.interop.mahout.options import Split
from bayesmill.interop.mahout.records import read_records, write_records
from bayesmill.interop.paths import name_of, parts_of, place_in
from bayesmill.kernel import Array
from bayesmill.progress import note

TRAINING, TEST, UNUSED = range(3)


def split(options: Split) -> None:
    parts, random = parts_of(options.input), np.random.default_rng(options.seed)
    if options.method == "mapreduce":
        with output_folder(str(options.mapreduce_output), options.overwrite, ("training-", "test-"), parts) as folder:
            sides = _split_records(parts, (f"{folder}/training-r-00000", f"{folder}/test-r-00000"), options, random)
            mark_complete(folder)
    else:
        sides = _split_each(parts, str(options.training_output), str(options.test_output), options, random)
    note(f"Wrote {(sides == TRAINING).sum():,} training and {(sides == TEST).sum():,} test records.")


def _split_each(parts: list[str], training: str, test: str, options: Split, random: np.random.Generator) -> Array:
    names = tuple(map(name_of, parts))
    if place_in(training, test) or place_in(test, training):
        raise BayesmillError(f"{training} and {test} overlap: name two separate folders")
    if len(set(names)) < len(names):
        raise BayesmillError(f"{options.input} matches files of the same name: split one folder at a time")
    sides = []
    with (
        output_folder(training, options.overwrite, names, parts) as training,
        output_folder(test, options.overwrite, names, parts) as test,
    ):
        for part, name in zip(parts, names, strict=True):
            with storage.explained(part):
                has_records = options.sequence_files or storage.read_start(part, len(MAGIC)) == MAGIC
            targets = (f"{training}/{name}", f"{test}/{name}")
            if has_records:
                sides.append(_split_records([part], targets, options, random))
            else:
                sides.append(_split_lines(part, targets, options, random))
    return np.concatenate(sides)


def choose_sides(records: int, options: Split, random: np.random.Generator, source: str) -> Array:
    stride = 100 // options.keep_percent if options.method == "mapreduce" else 1
    sides = np.full(records, UNUSED, np.uint8)
    used = sides[::stride]
    used[:] = TRAINING
    size = options.run_size or options.random_size or _share(len(used), options.run_percent or options.random_percent)
    if size > len(used):
        raise BayesmillError(f"{source} has only {len(used):,} records, so {size:,} cannot be held out")
    if options.random_size or options.random_percent:
        used[random.choice(len(used), size, replace=False)] = TEST
    else:
        start = min(_share(len(used), options.location), len(used) - size)
        used[start : start + size] = TEST
    return sides


def _share(records: int, percent: int | None) -> int:
    return (records * (percent or 0) + 50) // 100


def _split_records(
    parts: Sequence[str], targets: tuple[str, str], options: Split, random: np.random.Generator
) -> Array:
    with open_sequence_file(parts[0]) as reader:
        classes = reader.header.key_class, reader.header.value_class
    sides = choose_sides(sum(len(records.keys) for records in read_records(parts)), options, random, parts[0])
    with (
        write_records(targets[TRAINING], *classes, options.compression) as training,
        write_records(targets[TEST], *classes, options.compression) as test,
    ):
        done = 0
        for keys, values, _ in read_records(parts):
            keys.expect(classes[0])
            values.expect(classes[1])
            for side, writer in ((TRAINING, training), (TEST, test)):
                rows = sides[done : done + len(keys)] == side
                writer.write(keys.take(rows), values.take(rows))
            done += len(keys)
    return sides


def _split_lines(part: str, targets: tuple[str, str], options: Split, random: np.random.Generator) -> Array:
    sides = choose_sides(sum(1 for _ in _lines(part, options.charset)), options, random, part)
    with _write_lines(targets[0], options.charset) as training, _write_lines(targets[1], options.charset) as test:
        for line, side in zip(_lines(part, options.charset), sides, strict=True):
            (test if side == TEST else training).write(line.removesuffix("\n") + "\n")
    return sides


def _lines(path: str, charset: str) -> Iterator[str]:
    with storage.explained(path), io.TextIOWrapper(storage.open_file(path), charset, "surrogateescape") as lines:
        try:
            yield from lines
        except UnicodeError as error:
            raise BayesmillError(f"{path} is not {charset} ({error}): name its encoding with -c") from None


@contextmanager
def _write_lines(path: str, charset: str) -> Iterator[TextIO]:
    with storage.write_aside(path) as stream:
        lines = io.TextIOWrapper(stream, charset, "surrogateescape", "\n")
        yield lines
        lines.detach()
