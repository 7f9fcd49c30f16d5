"""Word segmentation on all cores. rjieba holds the GIL, so each busy thread hands its texts to a process of its own.

They are plain child processes: `multiprocessing` would run the user's script again in each.
"""

import atexit
import contextlib
import functools
import importlib.util
import pickle
import subprocess
import sys
from collections import defaultdict
from typing import IO, cast

from bayesmill.corpus.records.batch import Strings
from bayesmill.errors import BayesmillError, import_extra
from bayesmill.text import jieba_worker

_WORTH_A_PROCESS = 1 << 18  # bytes

_segmenter = functools.lru_cache(maxsize=4)(jieba_worker.new_segmenter)


def cut(texts: Strings, dictionary: tuple[str, ...], beside_text: bool) -> Strings:
    if "rjieba" not in sys.modules and importlib.util.find_spec("rjieba") is None:
        import_extra("rjieba", "jieba")
    data = texts.data.data
    encoded = [data[start:end].tobytes() for start, end in zip(texts.starts.tolist(), texts.ends.tolist(), strict=True)]
    if sum(map(len, encoded)) < _WORTH_A_PROCESS:
        return Strings.of_bytes(jieba_worker.cut_texts(_segmenter(dictionary), encoded, beside_text))
    try:
        worker = _idle_workers[dictionary].pop()
    except IndexError:
        worker = _Worker(dictionary)
    words = worker.cut(encoded, beside_text)
    _idle_workers[dictionary].append(worker)
    return Strings.of_bytes(words)


class _Worker:
    def __init__(self, dictionary: tuple[str, ...]) -> None:
        # -P keeps this folder off the worker's path, where our modules would hide others of the same name.
        command = [sys.executable, "-P", jieba_worker.__file__]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._requests, self._replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        atexit.register(self._stop)
        pickle.dump(dictionary, self._requests)

    def cut(self, texts: list[bytes], beside_text: bool) -> list[bytes]:
        try:
            pickle.dump((texts, beside_text), self._requests)
            self._requests.flush()
            return cast(list[bytes], pickle.load(self._replies))
        except (EOFError, BrokenPipeError):
            raise BayesmillError(
                f"a jieba process ended with status {self._process.wait()}; if memory ran out, lower --jobs"
            ) from None

    def _stop(self) -> None:
        with contextlib.suppress(OSError), self._process:
            self._process.kill()


_idle_workers: defaultdict[tuple[str, ...], list[_Worker]] = defaultdict(list)
