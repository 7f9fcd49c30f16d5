"""Turns options classes into flags: a parameter annotated with one becomes a flag for each of its fields."""

import dataclasses
import inspect
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any

import typer

from bayesmill.options import flag_of

FORMATS = "A .tsv, .csv, .jsonl, .parquet or .xlsx file."
Inputs = Annotated[
    list[str], typer.Argument(metavar="INPUT...", help="Files, folders, globs, hdfs:// URLs, or - for standard input.")
]
ModelPath = Annotated[str, typer.Argument(metavar="MODEL", help="A model file.")]
ModelOutput = Annotated[str, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@dataclasses.dataclass(frozen=True)
class Only:
    """As in `Annotated[TrainOptions, Only(names)]`: flags for just these fields."""

    names: typing.Collection[str]


@dataclasses.dataclass(frozen=True)
class Without(Only):
    """Flags for all fields but these."""


def with_declared_options(command: Callable[..., None]) -> Callable[..., None]:
    own = []
    groups: dict[str, tuple[Any, list[dataclasses.Field[Any]]]] = {}
    for parameter in inspect.signature(command).parameters.values():
        kind, *notes = typing.get_args(parameter.annotation) if _is_annotated(parameter) else (parameter.annotation,)
        if dataclasses.is_dataclass(kind):
            groups[parameter.name] = kind, [field for field in dataclasses.fields(kind) if _is_wanted(field, notes)]
        else:
            own.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    def call(**values: Any) -> None:
        for name, (kind, fields) in groups.items():
            given = {field.name: values.pop(field.name) for field in fields}
            values[name] = kind(
                **{k: tuple(v) if isinstance(v, list) else v for k, v in given.items() if v is not None}
            )
        command(**values)

    parameters = own + [_parameter(field) for _, fields in groups.values() for field in fields]
    call.__doc__, call.__annotations__ = command.__doc__, {p.name: p.annotation for p in parameters}
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return call


def _is_annotated(parameter: inspect.Parameter) -> bool:
    return typing.get_origin(parameter.annotation) is Annotated


def _is_wanted(field: dataclasses.Field[Any], notes: list[Any]) -> bool:
    return bool(field.metadata) and all((field.name in note.names) != isinstance(note, Without) for note in notes)


def _parameter(field: dataclasses.Field[Any]) -> inspect.Parameter:
    kind, default, flag, declared = field.type, field.default, flag_of(field), field.metadata
    if isinstance(kind, types.UnionType):  # the first of its types is the one that can be typed
        kind = typing.get_args(kind)[0]
    if typing.get_origin(kind) is tuple:
        kind, default = list[typing.get_args(kind)[0]], None  # type: ignore[misc]
    if kind is bool and default is None:
        flag += "/--no-" + flag.removeprefix("--")
    metavar = declared["metavar"] or "|".join(declared["choices"]) or None
    option = typer.Option(*flag.split(), help=declared["help"], metavar=metavar, show_default=bool(default))
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
