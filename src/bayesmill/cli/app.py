"""The `bayesmill` program: its commands, and how it ends."""

import contextlib
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Iterable, Sequence

import click

import bayesmill
from bayesmill.cli.declared import command_of
from bayesmill.errors import BayesmillError
from bayesmill.progress import show_progress

# Each command is the function of its name in this module of the package.
COMMANDS = {
    "demo": "demo",
    "train": "training",
    "predict": "prediction",
    "evaluate": "evaluation",
    "cv": "evaluation",
    "explain": "models",
    "inspect": "models",
    "update": "training",
    "merge": "training",
    "compact": "models",
    "serve": "serving",
    "split": "preparation",
    "prepare": "preparation",
    "words": "preparation",
    "embed": "embedding",
    "export": "exchange",
    "import": "exchange",
    "mahout": "mahout",
}
USER_ERROR, INTERRUPTED = 2, 130


def main() -> None:
    # Our own threads use the cores, and BLAS would start one for each that spins while NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make most of our objects, and those live to the end: looking for garbage among them is waste.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as Ctrl-C does
    show_progress()
    status = run(sys.argv[1:])
    if status == INTERRUPTED:  # outputs have been cleaned up, and a usual exit would wait for threads still at work
        os._exit(status)
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    # Declaring every command takes longer than predicting a text.
    program = _program(arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS)
    try:
        # Click's `main` would take Ctrl-C and a closed pipe for failures, and on Windows expand `--text` as a glob.
        with contextlib.suppress(click.exceptions.Exit), program.make_context("bayesmill", list(arguments)) as context:
            program.invoke(context)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return USER_ERROR
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return INTERRUPTED
    except (BayesmillError, OSError, MemoryError) as error:
        print(f"bayesmill: {error or 'out of memory'}", file=sys.stderr)
        return USER_ERROR
    return 0


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _program(names: Iterable[str]) -> click.Group:
    program = _InOrder(help=bayesmill.__doc__)
    for name in names:
        module = importlib.import_module(f"bayesmill.cli.{COMMANDS[name]}")
        function = getattr(module, name, None) or getattr(module, name + "_")  # `import` is a keyword
        program.add_command(command_of(function, name, **getattr(module, "COMMAND_SETTINGS", {})))
    return click.version_option(package_name="bayesmill", message="bayesmill %(version)s")(program)
