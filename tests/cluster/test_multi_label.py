"""Several labels for a text, on every engine."""

import json

import pandas as pd
import pytest


@pytest.mark.parametrize("engine", [("hadoop", "--reducers", 2), ("spark", "--master", "local[2]")])
def test_the_model_its_predictions_and_its_figures_are_the_local_ones(
    cluster, cli, data, remote, local_model, local_rows, tmp_path, engine
):
    folder, engine = data / "corpora/cail_divorce", ("--engine", *engine)
    train, test = (cluster.write(f"{remote}/{n}", (folder / n).read_bytes()) for n in ("train.jsonl", "test.jsonl"))
    options = ("--updatable",)
    said = cli("train", train, "-o", model := tmp_path / "model", *options, *engine).stderr
    assert model.read_bytes() == local_model(folder / "train.jsonl", *options).read_bytes()
    assert not cluster.counters(said).get("Kernels compiled")

    engine = engine[:2] if "hadoop" in engine else engine
    assert json.loads(cli("evaluate", model, test, "--json", *engine).stdout) == json.loads(
        cli("evaluate", model, test, "--json").stdout
    )
    cli("predict", model, test, "-o", f"{remote}/parts", *engine)
    assert [row[1:] for row in cluster.parts(f"{remote}/parts")] == [row[1:] for row in local_rows(model, test)]
    cli("predict", model, test, "-o", tmp_path / "there.parquet", *engine)
    cli("predict", model, test, "-o", tmp_path / "here.parquet")
    assert pd.read_parquet(tmp_path / "there.parquet").equals(pd.read_parquet(tmp_path / "here.parquet"))
