"""`explain`, `inspect` and `compact`."""

import dataclasses
from typing import Annotated

import click

from bayesmill.cli.declared import Json, ModelOutput, ModelPath, Option
from bayesmill.cli.findings import described
from bayesmill.cli.printing import announce, print_json, print_rows
from bayesmill.progress import note


def explain(
    model: ModelPath,
    text: Annotated[str, Option("The text to explain.")],
    against: Annotated[str | None, Option("Compare with this, not the runner-up.", "LABEL")] = None,
    label: Annotated[str | None, Option("Explain this label, not the likeliest.", "LABEL")] = None,
    top: Annotated[int, Option("How many to list on each side. JSON has all.", "N", kind=click.IntRange(0))] = 10,
    json: Json = False,
) -> None:
    """Show the words and phrases that decided a text's label."""
    from bayesmill.api import models
    from bayesmill.model.file import load_model

    loaded = load_model(model)
    found = models.explain(loaded, text, against, label)
    if json:
        print_json(dataclasses.asdict(found))
        return
    own = loaded.schema.shown(found.label)
    if found.cutoff is None:
        rival = loaded.schema.shown(found.rival)
        verdict, other_side = f"against {rival} ({found.rival_probability:.1%})", f"For {rival}"
    else:
        given = "given" if found.probability >= found.cutoff else "not given"
        verdict, other_side = f"is {given}: its cut-off is {found.cutoff:.1%}", f"Against {own}"
    print_rows([(f"{own} ({found.probability:.1%}) {verdict}",)])
    rows: list[tuple[str, ...]] = []
    for heading, sign in ((f"For {own}", 1), (other_side, -1)):
        side = [entry for entry in found.contributions if entry.weight * sign > 0]
        rows += [(), (heading,)] if side else []
        for entry in side[:top]:
            lender = f" (like {entry.borrowed_from})" if entry.borrowed_from else ""
            pieces = [piece for piece, weight in entry.pieces.items() if weight * sign > 0][:3]
            within = f" ({', '.join(pieces)})" if pieces else ""
            rows.append((f"  {entry.feature}{lender}{within}", f"{entry.weight:+.3f}"))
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
    columns = {name: ", ".join(facts[name]) for name in ("text_columns", "label_columns")}
    columns |= {name: facts[name] for name in ("label_column", "label_separator", "multi_label")}
    columns = {name: value for name, value in columns.items() if value}
    schema = Schema(class_names=tuple(facts["class_names"].items()))
    shown = {**facts["settings"], **facts["analyzer"], **columns, **sizes}
    shown |= {name: value for name, value in facts["findings"].items() if not isinstance(value, list)}
    shown.pop("estimated_accuracy", None)  # it has a sentence of its own
    if shown["tokenizer"] != "jieba" and not shown["extra_words"]:
        del shown["jieba_version"], shown["extra_words"]
    print_rows([(name.replace("_", " "), f"{v:.4g}" if isinstance(v, float) else str(v)) for name, v in shown.items()])
    for line in described(facts["findings"]):
        print(line)
    print()
    cutoffs = {label: (f"{cutoff:.3f}",) for label, cutoff in facts["cutoffs"].items()}
    classes = [
        (schema.shown(label), f"{size:,}", *cutoffs.get(label, ()), " | ".join(facts["telling_features"][label]))
        for label, size in facts["class_documents"].items()
    ]
    print_rows([("label", "documents", *["cut-off"] * bool(cutoffs), "telling features"), *classes])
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
