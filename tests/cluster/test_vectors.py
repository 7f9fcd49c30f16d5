"""Word vectors and unlabelled texts stay with the submitting process: tasks only count, or score."""

import pytest


@pytest.fixture(scope="module")
def vectors(cli, data, tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "waimai.bin"
    cli("embed", data / "corpora/waimai/train.tsv", "-o", path, "--epochs", 2)
    return path


@pytest.mark.parametrize("method", ["embedding", "auto"])
@pytest.mark.parametrize("engine", [("hadoop",), ("spark", "--master", "local[2]")], ids=["hadoop", "spark"])
def test_vectors_give_the_local_model_and_predictions(
    cluster, cli, data, remote, vectors, local_model, local_rows, tmp_path, engine, method
):
    train, test = data / "corpora/waimai/train.tsv", data / "corpora/waimai/test.tsv"
    options, model = ("--method", method, "--vectors", vectors), tmp_path / "model"
    options += ("--unlabelled", test) if method == "auto" else ()
    cli("train", train, "-o", model, *options, "--engine", *engine, "--jobs", 1)
    assert model.read_bytes() == local_model(train, *options).read_bytes()
    cli("predict", model, test, "-o", remote, "--engine", *engine, "--jobs", 1)
    assert cluster.parts(remote) == local_rows(model, test)
