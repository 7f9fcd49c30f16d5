"""Word segmentation on all cores. rjieba holds the GIL, so each busy thread hands its texts to a process of its own.

They are plain child processes: `multiprocessing` would run the user's script again in each.
"""

import atexit
import contextlib
import functools
import importlib.util
import os
import pickle
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import IO, cast

from bayesmill.corpus.records.batch import Strings
from bayesmill.errors import BayesmillError, import_extra
from bayesmill.text import jieba_worker

_WORTH_A_PROCESS = 1 << 18  # bytes
# This folder may be in a zip. It comes last on the path, so that our modules hide no others of the same name.
_SERVE = "import sys; sys.path.append(sys.argv[1]); import jieba_worker; jieba_worker.serve()"

_Settings = tuple[tuple[str, ...], int, str]  # a Segmenter's arguments
_segmenter = functools.lru_cache(maxsize=4)(jieba_worker.Segmenter)


def cut(texts: Strings, dictionary: tuple[str, ...], version: int, variants: str, beside_text: bool) -> Strings:
    if "rjieba" not in sys.modules and importlib.util.find_spec("rjieba") is None:
        import_extra("rjieba", "jieba")
    settings, data = (dictionary, version, variants), texts.data.data
    encoded = [data[start:end].tobytes() for start, end in zip(texts.starts.tolist(), texts.ends.tolist(), strict=True)]
    if sum(map(len, encoded)) < _WORTH_A_PROCESS:
        return Strings.of_bytes(_segmenter(*settings).cut_texts(encoded, beside_text))
    try:
        worker = _idle_workers[settings].pop()
    except IndexError:
        worker = _Worker(settings)
    words = worker.cut(encoded, beside_text)
    _idle_workers[settings].append(worker)
    return Strings.of_bytes(words)


class _Worker:
    def __init__(self, settings: _Settings) -> None:
        command = [sys.executable, "-P", "-c", _SERVE, str(Path(__file__).parent)]
        # In a session of its own, or on Windows a group, it gets no Ctrl-C while it starts, and prints no traceback.
        group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True, creationflags=group
        )
        self._requests, self._replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        _workers.append(self)
        pickle.dump(settings, self._requests)

    def cut(self, texts: list[bytes], beside_text: bool) -> list[bytes]:
        try:
            pickle.dump((texts, beside_text), self._requests)
            self._requests.flush()
            return cast(list[bytes], pickle.load(self._replies))
        except (EOFError, OSError):
            raise BayesmillError(
                f"a jieba process ended with status {self._process.wait()}; if memory ran out, lower --jobs"
            ) from None

    def disown(self) -> None:
        """Closing the pipes would flush into them whatever the parent had half written."""
        with open(os.devnull, "r+b") as nowhere:  # noqa: PTH123
            for pipe in self._requests, self._replies:
                os.dup2(nowhere.fileno(), pipe.fileno(), inheritable=False)
        self._process.poll()  # which finds that it is not our child, and so never waits for it

    def stop(self) -> None:
        with contextlib.suppress(OSError), self._process:
            self._process.kill()


_workers: list[_Worker] = []
_idle_workers: defaultdict[_Settings, list[_Worker]] = defaultdict(list)


@atexit.register
def _stop_workers() -> None:
    while _workers:
        _workers.pop().stop()


def _disown_workers() -> None:
    """A forked child starts its own, or it would read the answers to its parent's and its siblings' texts."""
    for worker in _workers:
        worker.disown()
    _disowned.extend(_workers)
    _workers.clear()
    _idle_workers.clear()


_disowned: list[_Worker] = []  # kept, since closing a pipe would wait for a lock that a thread of the parent held
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_workers)
