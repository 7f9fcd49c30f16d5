"""How the `bayesmill` process starts and ends. It imports little, so that signals are handled from the start."""

import gc
import io
import os
import signal
import sys
import time

from bayesmill.errors import BayesmillError, is_closed_output

INTERRUPTED = 130
_SAME_INTERRUPT = 1.0  # seconds


def main() -> None:
    interrupts = _Interrupts()
    try:
        interrupts.listen()
        status = _run()
        interrupts.is_finished = True
    except BaseException:
        if interrupts.last is None:  # otherwise it is an interrupt, which an import can turn into any error
            raise
        status = INTERRUPTED
    if status == INTERRUPTED:  # outputs have been cleaned up, and a usual exit would wait for threads still at work
        os._exit(status)
    gc.freeze()
    sys.exit(status)


def _run() -> int:
    # Our own threads use the cores, and BLAS would start one for each that spins while NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make most of our objects, and those live to the end: looking for garbage among them is waste.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout = _StandardOutput(sys.stdout.detach(), "utf-8", "replace", line_buffering=os.isatty(1))
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="replace")
    from bayesmill.cli.app import run
    from bayesmill.progress import show_progress

    show_progress()
    return run(sys.argv[1:])


def discard(descriptor: int) -> None:
    """Send what is still written to a stream nowhere, since writing it would only fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


class _Interrupts:
    """Ctrl-C, `kill` and a closed terminal all raise KeyboardInterrupt, which cleans up on its way out."""

    def __init__(self) -> None:
        self.last: float | None = None
        self.is_finished = False

    def listen(self) -> None:
        for name in "SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK":  # the last is Windows' Ctrl-Break
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._interrupt)

    def _interrupt(self, number: int, frame: object) -> None:
        if self.is_finished:
            os._exit(INTERRUPTED)
        if self.last is not None and time.monotonic() - self.last < _SAME_INTERRUPT:
            return  # a closing terminal and its shell both signal, and the second must not cut the cleaning short
        self.last = time.monotonic()
        if signal.Signals(number).name == "SIGHUP":
            discard(2)
        raise KeyboardInterrupt


class _StandardOutput(io.TextIOWrapper):
    """Says which file it was that could not be written."""

    def write(self, text: str) -> int:
        try:
            return super().write(text)
        except OSError as error:
            raise self._explained(error) from None

    def flush(self) -> None:
        try:
            super().flush()
        except OSError as error:
            raise self._explained(error) from None

    def _explained(self, error: OSError) -> Exception:
        is_closed = is_closed_output(error)
        discard(self.fileno())
        return BrokenPipeError() if is_closed else BayesmillError(f"cannot write standard output: {error.strerror}")
