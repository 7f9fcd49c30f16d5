"""`@kernel`, and calls into its machine code.

Importing Numba takes longer than classifying a hundred thousand headlines, so it is imported only to compile. Other
runs load the machine code from the cache. It never allocates, so it needs nothing of Numba's or of Python's.
"""

import functools
import threading
from collections.abc import Callable
from typing import Any, cast

from bayesmill.kernel import cache
from bayesmill.kernel.frame import LinkedKernel, MachineCode, Signature, flatten
from bayesmill.kernel.registry import F, Registration, pending
from bayesmill.kernel.toolchain import numba_version, unsupported
from bayesmill.progress import note

_linked: dict[tuple[Callable[..., Any], Signature], LinkedKernel] = {}
_loading = threading.Lock()


def kernel(function: F) -> F:
    """Mark a loop that Python calls. It is compiled for each signature that it meets, and runs without the GIL.

    It takes arrays, numbers, None and tuples of those, and returns up to four numbers. If it has a store to an array,
    then a call in which that array is read-only raises ValueError before anything runs.
    """

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return bind(call, *arguments)()

    pending.append(Registration(call, function, is_inlined=False))
    return cast(F, call)


def bind(compiled: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    """Prepare a call that is repeated with only the arrays' contents changed. One thread at a time may make it.

    Args:
        compiled: A function marked with `@kernel`.
        arguments: Its arguments, which the call keeps alive.
    """
    words: list[Any] = []
    signature = flatten(arguments, words)
    linked = _linked.get((compiled, signature)) or _load(compiled, signature, words)
    return linked.bind(arguments, words)


def _load(compiled: Any, signature: Signature, words: list[Any]) -> LinkedKernel:
    with _loading:
        if (compiled, signature) not in _linked:
            function = compiled.__wrapped__
            name = cache.entry_name(function, signature)
            if not (code := cache.read(name)):
                cache.write(name, code := _compiler()(function, signature))
            _linked[compiled, signature] = LinkedKernel(function.__name__, code, words)
        return _linked[compiled, signature]


@functools.cache
def _compiler() -> Callable[[Callable[..., Any], Signature], MachineCode]:
    """Import Numba, and check that it makes code which this package can call."""
    note("Compiling for this machine; this happens once.")
    try:
        from bayesmill.kernel.compiler import compile_kernel
        from bayesmill.kernel.self_test import self_test

        self_test()
    except Exception as error:  # a change to a private API may show as any error
        cause = f"{type(error).__name__}: {str(error).strip()}".splitlines()[0]
        raise unsupported(f"a test of Numba {numba_version()} failed ({cause})") from error
    return compile_kernel
