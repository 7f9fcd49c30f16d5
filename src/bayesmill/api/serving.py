"""`serve`."""

import os

from bayesmill.errors import import_extra
from bayesmill.server.options import ServeOptions


def serve(model: str, options: ServeOptions = ServeOptions()) -> None:
    """Answer HTTP requests until interrupted."""
    import_extra("bayesmill.server.running", "serve").serve(os.fspath(model), options)
