"""`audit`, `suggest` and `compare` give on every engine what they give here."""

import pytest


@pytest.mark.parametrize("engine", [("hadoop", "--jobs", 2), ("spark", "--master", "local[2]")])
def test_sheets_and_comparisons_are_the_local_ones(cluster, cli, data, remote, local_model, tmp_path, engine):
    folder, engine, plain = data / "corpora/waimai", ("--engine", *engine), ("--method", "multinomial")
    train, test = (cluster.write(f"{remote}/{n}", (folder / n).read_bytes()) for n in ("train.tsv", "test.tsv"))
    old, new = local_model(folder / "train.tsv", *plain), local_model(folder / "train.tsv")
    here, there = tmp_path / "here.tsv", tmp_path / "there.tsv"
    for command in ("audit", train, test, *plain), ("suggest", new, train, test):
        cli(*command, "-o", here)
        cli(*command, "-o", there, *engine)
        assert there.read_bytes() == here.read_bytes()
    compared = cli("compare", old, new, test, here, "--json", *engine)
    assert compared.stdout == cli("compare", old, new, test, "--json").stdout
    assert "Passed over 100 unfilled rows" in compared.stderr
