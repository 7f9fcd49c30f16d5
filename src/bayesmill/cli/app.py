"""The `bayesmill` program: its commands, and their exit status."""

import contextlib
import importlib
import sys
from collections.abc import Iterable, Sequence

import click

import bayesmill
from bayesmill.cli.declared import command_of
from bayesmill.cli.process import INTERRUPTED, discard
from bayesmill.errors import BayesmillError

# Each command is the function of its name in this module of the package.
COMMANDS = {
    "demo": "demo",
    "train": "training",
    "predict": "prediction",
    "evaluate": "evaluation",
    "cv": "evaluation",
    "compare": "evaluation",
    "suggest": "labelling",
    "audit": "labelling",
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
USER_ERROR = 2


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
        discard(sys.stdout.fileno())
    except KeyboardInterrupt:
        return INTERRUPTED
    except MemoryError as error:
        detail = f" ({error})" if str(error) else ""
        print(f"bayesmill: out of memory{detail}: free some, or lower --jobs or --max-cells", file=sys.stderr)
        return USER_ERROR
    except (BayesmillError, OSError) as error:
        print(f"bayesmill: {error}", file=sys.stderr)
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
