"""The one exception that stands for a user's mistake."""

import errno
import importlib
import os
import stat
from types import ModuleType


class BayesmillError(ValueError):
    """Bad input or options. The message names the file, the place and the fix, and is shown without a traceback."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with one of our extras, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise BayesmillError(
            f'this needs {error.name}, which is not installed: run `pip install ".[{extra}]"` in bayesmill\'s folder'
        ) from None


def is_closed_output(error: Exception) -> bool:
    """Whether writing standard output failed because its reader has left, which Windows calls an invalid argument."""
    if os.name == "nt" and isinstance(error, OSError) and (error.errno, error.filename) == (errno.EINVAL, None):
        try:
            os.write(1, b"\n")  # if this works, the error was another, and must be reported
        except OSError:
            return stat.S_ISFIFO(os.fstat(1).st_mode)
    return isinstance(error, BrokenPipeError)
