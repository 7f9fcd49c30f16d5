"""Messages and progress bars on standard error. Silent until the command line turns them on."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 0.7  # shorter work shows no bar, and never pays for importing Rich
_enabled = False


def show_progress() -> None:
    global _enabled
    _enabled = True


def note(message: str) -> None:
    if _enabled:
        print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(description: str, total: float | None, shown: bool = True) -> Iterator[Callable[[float], None]]:
    """Give a function that any thread may call with the amount of work that it has just done."""
    done = 0.0
    lock, finished = threading.Lock(), threading.Event()

    def advance(amount: float) -> None:
        nonlocal done
        with lock:
            done += amount

    def draw() -> None:
        if finished.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(description, total=total, completed=int(done))
            while not finished.wait(0.1):
                bar.update(task, completed=done)

    if not (shown and _enabled and sys.stderr.isatty()):
        yield advance
        return
    drawing = threading.Thread(target=draw, daemon=True)
    drawing.start()
    try:
        yield advance
    finally:
        finished.set()
        drawing.join()
