"""The templates beside this file, and the filters that they share."""

import functools
import re
from typing import Any

from rich.cells import chop_cells

from bayesmill.evaluation import wording

_WORD_ENDS = re.compile(r"(?<=[_./:>|-])(?=[^_./:>|-])|(?<=[a-z])(?=[A-Z])|(?<=\s)")
_LONGEST_WORD = 16  # in cells, of which a Chinese character takes two: what fits a column on a phone
_COMMAND = re.compile(r"`(bayesmill \w+)`")


def render(template: str, **values: Any) -> str:
    return str(_environment().get_template(template).render(wording=wording, **values))


@functools.cache
def _environment() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup, escape

    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        percent=wording.percent,
        count="{:,}".format,
        counted=wording.counted,
        wrapping=lambda label: Markup("<wbr>").join(_words(label)),
        with_code=lambda text: Markup(_COMMAND.sub(r"<code>\1</code>", str(escape(text)))),
    )
    return templates


def _words(label: str) -> list[str]:
    """Where a label may go on to a new line. A browser takes `card_not_working` for one word."""
    return [part for word in _WORD_ENDS.split(label) for part in chop_cells(word, _LONGEST_WORD)]
