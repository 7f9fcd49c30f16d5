"""The columns and class names that a model remembers, against those of a corpus."""

from collections.abc import Sequence
from dataclasses import replace

from bayesmill.corpus import Corpus, ReadOptions, open_corpus
from bayesmill.corpus.readers.description import ColumnNames, Description
from bayesmill.corpus.readers.layout.columns import POSITION
from bayesmill.errors import BayesmillError
from bayesmill.model import Model
from bayesmill.model.schema import Schema
from bayesmill.progress import note

_PLAIN = ColumnNames(("column 2 of 2",), "column 1 of 2")


def open_for_model(
    model: Model | None,
    inputs: Sequence[str],
    reading: ReadOptions,
    *,
    labelled: bool,
    outputs: Sequence[str | None],
    whole_rows: bool = False,
) -> Corpus:
    columns = remembered_columns(model)
    return open_corpus(inputs, reading, labelled=labelled, outputs=outputs, remembered=columns, whole_rows=whole_rows)


def remembered_columns(model: Model | None) -> ColumnNames:
    schema = model.schema if model else Schema()
    is_numbered = schema.label_matrix and model and model.label_type != "str"  # an array's columns have no names
    return ColumnNames(schema.text_columns, schema.label_column, () if is_numbered else schema.label_columns)


def schema_of(description: Description | None) -> Schema:
    """`label<TAB>text` leaves nothing to remember, so it gives the model that Python's lists do."""
    if description is None or description.columns == _PLAIN:
        return Schema()
    return Schema(
        description.columns.text, description.columns.label, description.class_names, description.columns.indicators
    )


def with_schema(model: Model, corpus: Corpus, reading: ReadOptions) -> Model:
    """What the model already remembers stays."""
    found = replace(schema_of(corpus.describe()), label_separator=reading.label_separator or "")
    return replace(model, schema=model.schema | found)


def note_columns(schema: Schema, description: Description | None, reading: ReadOptions) -> None:
    """A position and a name may be one column, so those are compared only when an option has chosen."""
    found = description.columns if description else ColumnNames()
    if found.text == schema.text_columns and any(map(POSITION.fullmatch, found.text)) and not found.label:
        note(f"Read the text from {_listed(found.text)}, as in training; --text-column chooses another.")
    for role, trained, read, is_chosen in (
        ("text", schema.text_columns, found.text, bool(reading.text_column)),
        ("labels", (schema.label_column,), (found.label,), bool(reading.label_column)),
    ):
        differ = any(trained) and any(read) and [*map(str.casefold, trained)] != [*map(str.casefold, read)]
        if differ and (is_chosen or not any(map(POSITION.fullmatch, (*trained, *read)))):
            note(f"The model learnt its {role} from {_listed(trained)}, and this run read {_listed(read)}.")


def check_class_names(schema: Schema, other: Schema) -> None:
    """Two data sets can number the same classes differently."""
    numbers = {name: label for label, name in schema.class_names}
    for label, name in other.class_names:
        if numbers.get(name, label) != label:
            raise BayesmillError(
                f"the class {name!r} has the number {numbers[name]} in one input and {label} in another: "
                "number the classes alike, or label the rows by name"
            )


def _listed(names: Sequence[str]) -> str:
    return " and ".join(map(repr, names))
