"""The Python functions that kernels may call. Numba learns of them only when something has to be compiled."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


class Registration(NamedTuple):
    """A function that compiled code may call."""

    called: Callable[..., Any]  # what its name is bound to
    source: Callable[..., Any]  # what is compiled in its place
    is_inlined: bool


pending: list[Registration] = []  # those that Numba has not been given yet


def inline(function: F) -> F:
    """Mark a helper that becomes part of the kernels that call it. Called from Python, it is plain Python."""
    pending.append(Registration(function, function, is_inlined=True))
    return function
