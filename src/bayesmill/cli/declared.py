"""Makes a command from a function's signature. A parameter that is an options class becomes a flag for each field."""

import dataclasses
import inspect
import types
import typing
from collections.abc import Callable, Collection
from typing import Annotated, Any

import click

from bayesmill.options import flag_of


@dataclasses.dataclass(frozen=True)
class Argument:
    metavar: str
    help: str


@dataclasses.dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    flags: str | None = None  # with spaces between, where they are not just `--its-name`
    kind: Any = None  # one of Click's types, where the annotation does not say enough


@dataclasses.dataclass(frozen=True)
class Only:
    """As in `Annotated[TrainOptions, Only(names)]`: flags for just these fields."""

    names: Collection[str]

    def wants(self, name: str) -> bool:
        return name in self.names


@dataclasses.dataclass(frozen=True)
class Without(Only):
    """Flags for all fields but these."""

    def wants(self, name: str) -> bool:
        return name not in self.names


FORMATS = "A .tsv, .csv, .jsonl, .parquet or .xlsx file."
OUTPUT_FLAGS = "--output -o"
Inputs = Annotated[
    tuple[str, ...], Argument("INPUT...", "Files, folders, globs, hdfs:// or s3:// URLs, or - for standard input.")
]
ModelPath = Annotated[str, Argument("MODEL", "A model file.")]
ModelOutput = Annotated[str, Option("The model file to write.", "MODEL", OUTPUT_FLAGS)]
Json = Annotated[bool, Option("Print JSON.")]


def command_of(function: Callable[..., None], name: str, **settings: Any) -> click.Command:
    parameters: list[click.Parameter] = []
    groups: dict[str, tuple[Any, list[dataclasses.Field[Any]]]] = {}
    text = inspect.getdoc(function) or ""
    for own in inspect.signature(function).parameters.values():
        is_annotated = typing.get_origin(own.annotation) is Annotated
        kind, note = typing.get_args(own.annotation) if is_annotated else (own.annotation, Without(()))
        if isinstance(note, Only):
            fields = [field for field in dataclasses.fields(kind) if field.metadata and note.wants(field.name)]
            groups[own.name] = kind, fields
            parameters += [_option(field.name, field.type, field.default, _note_of(field)) for field in fields]
        elif isinstance(note, Argument):
            count = -1 if typing.get_origin(kind) is tuple else 1
            parameters.append(click.Argument([own.name], own.default is own.empty, nargs=count, metavar=note.metavar))
            text = f"{text}\n\n{note.metavar.strip('[.]')}: {note.help}"
        else:
            parameters.append(_option(own.name, kind, own.default, note))

    def call(**values: Any) -> None:
        for group, (kind, fields) in groups.items():
            given = {field.name: values.pop(field.name) for field in fields}
            values[group] = kind(**{key: value for key, value in given.items() if value not in (None, ())})
        function(**values)

    summary = text.partition("\n")[0]
    return click.Command(name, callback=call, params=parameters, help=text, short_help=summary, **settings)


def _note_of(field: dataclasses.Field[Any]) -> Option:
    declared = field.metadata
    return Option(declared["help"], declared["metavar"] or "|".join(declared["choices"]) or None, flag_of(field))


def _option(name: str, kind: Any, default: Any, note: Option) -> click.Option:
    if isinstance(kind, types.UnionType):  # the first of its types is the one that can be typed
        kind = typing.get_args(kind)[0]
    flags, repeats = note.flags or "--" + name.replace("_", "-"), typing.get_origin(kind) is tuple
    if kind is bool and default is None:
        flags += "/--no-" + flags.removeprefix("--")
    presence = {"required": True} if default is inspect.Parameter.empty else {"default": default}
    return click.Option(
        [*flags.split(), name],
        type=note.kind or (typing.get_args(kind)[0] if repeats else kind),
        is_flag=kind is bool or None,
        multiple=repeats,
        help=note.help,
        metavar=note.metavar,
        show_default=bool(default),
        **presence,
    )
