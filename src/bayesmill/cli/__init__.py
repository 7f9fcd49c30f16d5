"""The command line: parse, call, print. A module here imports the library inside its commands, to keep --help quick."""

from bayesmill.cli.process import main

__all__ = ["main"]
