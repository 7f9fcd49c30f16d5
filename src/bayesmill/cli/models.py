"""`explain`, `inspect` and `compact`."""

import dataclasses
from typing import Annotated

import click

from bayesmill.cli.declared import Json, ModelOutput, ModelPath, Option
from bayesmill.cli.printing import announce, print_json, print_rows
from bayesmill.progress import note


def explain(
    model: ModelPath,
    text: Annotated[str, Option("The text to explain.")],
    against: Annotated[str | None, Option("Compare with this, not the runner-up.", "LABEL")] = None,
    top: Annotated[int, Option("How many to list on each side. JSON has all.", "N", kind=click.IntRange(0))] = 10,
    json: Json = False,
) -> None:
    """Show the words and phrases that decided a text's label."""
    from bayesmill.api import models
    from bayesmill.model.file import load_model

    loaded = load_model(model)
    found = models.explain(loaded, text, against)
    if json:
        print_json(dataclasses.asdict(found))
        return
    found = dataclasses.replace(found, label=loaded.schema.shown(found.label), rival=loaded.schema.shown(found.rival))
    print_rows([(f"{found.label} ({found.probability:.1%}) against {found.rival} ({found.rival_probability:.1%})",)])
    rows: list[tuple[str, ...]] = []
    for label, sign in ((found.label, 1), (found.rival, -1)):
        side = [entry for entry in found.contributions if entry.weight * sign > 0]
        rows += [(), (f"For {label}",)] if side else []
        for entry in side[:top]:
            lender = f" (like {entry.borrowed_from})" if entry.borrowed_from else ""
            rows.append((f"  {entry.feature}{lender}", f"{entry.weight:+.3f}"))
        if rest := side[top:]:
            rows.append((f"  and {len(rest):,} more", f"{sum(entry.weight for entry in rest):+.3f}"))
    print_rows([*rows, (), ("Before any word", f"{found.baseline:+.3f}"), ("Score (log odds)", f"{found.score:+.3f}")])


def inspect(
    model: ModelPath,
    top: Annotated[int, Option("How many telling features to list for each class.", "N", kind=click.IntRange(0))] = 10,
    json: Json = False,
) -> None:
    """Show a model's settings, its classes' sizes and their most telling features."""
    from bayesmill.api import models
    from bayesmill.model.schema import Schema

    facts = models.inspect(model, top)
    if json:
        print_json(facts)
        return
    sizes = {name: f"{facts[name]:,}" for name in ("documents", "features", "unnamed_features", "cells")}
    columns = {"text_columns": ", ".join(facts["text_columns"]), "label_column": facts["label_column"]}
    columns = {name: value for name, value in columns.items() if value}
    schema = Schema(class_names=tuple(facts["class_names"].items()))
    shown = {**facts["settings"], **facts["analyzer"], **columns, **sizes, **facts["findings"]}
    print_rows([(name.replace("_", " "), f"{v:.4g}" if isinstance(v, float) else str(v)) for name, v in shown.items()])
    print()
    classes = [
        (schema.shown(label), f"{size:,}", " | ".join(facts["telling_features"][label]))
        for label, size in facts["class_documents"].items()
    ]
    print_rows([("label", "documents", "telling features"), *classes])
    if facts["unnamed_features"] and top and not all(facts["telling_features"].values()):
        note("Features that only one or two documents hold have no names, unless you train with --keep-rare.")


def compact(
    model: ModelPath,
    output: ModelOutput,
    size: Annotated[float, Option("The most that the file may take.", "MB", kind=click.FloatRange(0, 1e6))] = 4.9,
) -> None:
    """Make a small model that keeps the features that matter."""
    from bayesmill.api import models

    announce(models.compact(model, output, size), output)
