"""Stop words and user dictionaries. Their contents go into the model, so it needs no file to predict."""

import re
from pathlib import Path
from typing import Any

from bayesmill.errors import BayesmillError

# Only words that carry grammar. Negations stay, because they decide sentiment.
BUILT_IN = {
    "zh": (
        "的 了 着 是 在 和 与 及 或 而 且 就 都 也 又 还 之 其 这 那 把 被 从 于 以 吗 呢 吧 啊 呀 嘛 "
        "我 你 他 她 它 我们 你们 他们 她们 它们 这个 那个 这些 那些 一个 一些 以及 或者 而且 因为 所以 如果 对于 关于"
    ),
    "en": (
        "a an the and or of to in on at by for from with as into about is am are was were be been being "
        "do does did have has had i me my we us our you your he him his she her it its they them their "
        "this that these those there which who whom what will would than then so if"
    ),
}
_PATH = re.compile(r"\w\.(txt|text|[ct]sv|dic|dict|lst|list|dat|utf8)\Z|\A(\.{1,2}|~|[a-z]:|/[\w.-]+)[/\\]\w", re.I)


def read_stop_words(given: Any) -> tuple[str, ...]:
    """From a file or a built-in list's name, or a tuple of those. A list or a set can hold the words themselves."""
    sources = [given] if isinstance(given, str | Path) else list(given or ())
    if isinstance(given, list | set | frozenset) and not _are_sources(sources):
        return tuple(sorted(set(map(str, sources))))
    lists = (BUILT_IN[source].split() if source in BUILT_IN else _read_lines(source) for source in sources)
    return tuple(sorted({word for words in lists for word in words}))


def read_dictionary(given: Any) -> tuple[str, ...]:
    """From a file, or a list of its lines."""
    return _read_lines(given) if isinstance(given, str | Path) else tuple(given or ())


def _are_sources(entries: list[Any]) -> bool:
    """One entry that is written like a path settles it, so that a mistyped file is not taken for a word."""
    if any(isinstance(entry, Path) or _PATH.search(str(entry)) for entry in entries):
        return True
    return all(entry in BUILT_IN or Path(str(entry)).is_file() for entry in entries)


def _read_lines(path: str | Path) -> tuple[str, ...]:
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BayesmillError(f"cannot read the word list {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BayesmillError(f"{path}, line {line}: this is not UTF-8; save the word list as UTF-8") from None
    return tuple(filter(None, map(str.strip, text.split("\n"))))
