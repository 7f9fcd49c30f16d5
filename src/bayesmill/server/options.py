"""Where the server listens, and what it accepts."""

from dataclasses import dataclass

from bayesmill.options import check_options, option

KEY_VARIABLE = "BAYESMILL_API_KEY"
MAX_BODY_BYTES = 4 << 20
SHORT_BODY_BYTES = 32 << 10  # more would hold up the event loop, so it goes to a thread
MAX_UPLOADING_BYTES = 256 << 20  # of all the bodies that are on their way to a worker
MAX_HEADER_BYTES = 32 << 10
MAX_PIPELINED = 1000
MAX_COUNTED_LABELS = 10_000
MAX_TEXTS = 10_000
MAX_TOP_K = 100
MAX_EXPLAINED_CHARACTERS = 100_000


@dataclass(frozen=True)
class ServeOptions:
    host: str = option("127.0.0.1", f"Address to listen on. Any but loopback needs an API key in {KEY_VARIABLE}.")
    port: int = option(8000, "Port to listen on; 0 takes a free one.", least=0, most=65535)
    workers: int = option(1, "Processes that answer requests. They share one model, except on Windows.", least=1)
    timeout: int = option(
        30, "Time that a client has to send a request, and again to take its answer.", metavar="SECONDS", least=1
    )
    keep_alive: int = option(
        5,
        "Time that a connection stays open between requests. Make it more than a proxy's.",
        metavar="SECONDS",
        least=1,
    )
    max_connections: int = option(1000, "Connections that a worker holds at once; more get status 503.", least=1)

    def __post_init__(self) -> None:
        check_options(self)
