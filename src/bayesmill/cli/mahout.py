"""`mahout`: its commands have Mahout's flags, so they have a parser of their own."""

import importlib
from typing import Annotated, Any

from bayesmill.cli.declared import Argument
from bayesmill.engines.options import EngineOptions
from bayesmill.errors import BayesmillError
from bayesmill.interop.mahout.flags import describe_flags, parse_flags
from bayesmill.interop.mahout.options import COMMANDS
from bayesmill.options import pick_options

COMMAND_SETTINGS = {"context_settings": {"allow_interspersed_args": False}, "no_args_is_help": True}
_ON_ENGINES = ("trainnb", "testnb")


def mahout(
    command: Annotated[str, Argument("STEP", "|".join(COMMANDS))],
    flags: Annotated[tuple[str, ...], Argument("FLAG...", "Mahout's; -h lists them.")] = (),
) -> None:
    """Run a step of Mahout's Naive Bayes pipeline, with its flags and its files."""
    if command not in COMMANDS:
        raise BayesmillError(f"of Mahout's commands, {command} is not here: there are {', '.join(COMMANDS)}")
    kinds = (COMMANDS[command], EngineOptions) if command in _ON_ENGINES else (COMMANDS[command],)
    if {"-h", "--help"}.intersection(flags or ["-h"]):
        print(f"Usage: bayesmill mahout {command} FLAG...\n\n  {kinds[0].__doc__}\n\n{describe_flags(*kinds)}")
        return
    values = parse_flags(flags or (), *kinds)
    options = pick_options(COMMANDS[command], values)
    step = getattr(importlib.import_module(f"bayesmill.interop.mahout.{command}"), command)
    from bayesmill.counts.memory import memory_limit

    with memory_limit(values.get("memory")):
        summary = step(options, _engine(values)) if command in _ON_ENGINES else step(options)
    if summary:  # only testnb has one
        print(summary)


def _engine(values: dict[str, Any]) -> Any:
    from bayesmill.corpus.storage import is_remote, is_s3
    from bayesmill.engines.choice import open_engine

    if values.get("engine", "local") == "local":
        values = {**values, "define": ()}  # old scripts pass properties that only a cluster needs
    elif "model" in values:
        source, output = values["input"], values["output"]
        if (is_s3(output) and not is_s3(source)) or (is_remote(source) and not is_remote(output)):
            raise BayesmillError(
                "on a cluster, testnb's tasks write the scores: give -o an hdfs:// URL, or s3:// if the input is there"
            )
    return open_engine(pick_options(EngineOptions, values))
