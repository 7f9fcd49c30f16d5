"""Hadoop's configuration files, read as Hadoop reads them."""

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bayesmill.errors import BayesmillError

_FILES = ("core-site.xml", "hdfs-site.xml")
_XINCLUDE = "http://www.w3.org/2001/XInclude"
_VARIABLE = re.compile(r"\$\{([^${} ]+)\}")
_MOST_NESTED = 20  # Hadoop's limit on variables within variables


def site_properties() -> dict[str, str]:
    folder = os.environ.get("HADOOP_CONF_DIR") or Path(os.environ.get("HADOOP_HOME", ""), "etc/hadoop")
    return _read(Path(folder).absolute())


def default_file_system() -> str | None:
    """Hadoop's `fs.defaultFS`, if that is HDFS."""
    properties = site_properties()
    url = urlsplit(properties.get("fs.defaultFS") or properties.get("fs.default.name", ""))
    return f"{url.scheme}://{url.netloc}" if url.scheme in ("hdfs", "viewfs") else None


@functools.cache
def _read(folder: Path) -> dict[str, str]:
    values: dict[str, str] = {}
    final: dict[str, str] = {}
    for site in filter(Path.is_file, (folder / name for name in _FILES)):
        for entry in _entries(_document(site), (site,)):
            if "name" in entry and "value" in entry:
                values[entry["name"]] = entry["value"]
                if entry.get("final") == "true":
                    final.setdefault(entry["name"], entry["value"])
    values |= final
    return {name: _expanded(value, values) for name, value in values.items()}


def _document(path: Path) -> Any:
    """Through SAX, since ElementTree refuses the external entities by which older sites include a file."""
    from xml import sax
    from xml.dom import minidom

    class Beside(sax.handler.EntityResolver):
        def resolveEntity(self, public: str | None, system: str) -> str:
            return str(_referred(path, system))

    parser = sax.make_parser()
    parser.setEntityResolver(Beside())
    parser.setFeature(sax.handler.feature_external_ges, True)
    try:
        return minidom.parse(str(path), parser)
    except (sax.SAXException, OSError, ValueError) as error:
        raise BayesmillError(f"cannot read Hadoop's configuration {path}: {error}") from None


def _entries(parent: Any, files: tuple[Path, ...]) -> Iterator[dict[str, str]]:
    """The fields of each property below an element of the last of `files`, each of which includes the next."""
    for element in _elements(parent):
        if element.localName == "property":
            fields = {field.localName: _text(field) for field in _elements(element)}
            yield dict(element.attributes.items()) | fields
        elif (element.namespaceURI, element.localName) == (_XINCLUDE, "include"):
            path = _referred(files[-1], element.getAttribute("href"))
            if path.is_file() and len(files) < _MOST_NESTED:
                yield from _entries(_document(path), (*files, path))
            elif _elements(element):  # its fallback
                yield from _entries(element, files)
            else:
                raise BayesmillError(f"{files[-1]} includes {path}, which is missing or includes itself")
        else:
            yield from _entries(element, files)


def _referred(site: Path, reference: str) -> Path:
    return site.parent / re.sub("^file:(//)?", "", reference)


def _elements(parent: Any) -> list[Any]:
    return [node for node in parent.childNodes if node.nodeType == node.ELEMENT_NODE]


def _text(element: Any) -> str:
    return "".join(node.data for node in element.childNodes if node.nodeType == node.TEXT_NODE).strip()


def _expanded(value: str, values: dict[str, str]) -> str:
    def replacement(match: re.Match[str]) -> str:
        if not match[1].startswith("env."):
            return values.get(match[1], match[0])
        name, *default = re.split(":?-", match[1].removeprefix("env."), maxsplit=1)
        return os.environ.get(name) or (default[0] if default else match[0])

    for _ in range(_MOST_NESTED):
        value = _VARIABLE.sub(replacement, value)
    return value
