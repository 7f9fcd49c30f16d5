"""`predict --keep` passes on the same rows on every engine."""

import pytest

from bayesmill.demo import TEST, TRAIN


@pytest.mark.parametrize("engine", [("hadoop",), ("spark", "--master", "local[2]")], ids=lambda engine: engine[0])
def test_a_tables_rows_reach_the_part_files_whole(cluster, cli, remote, local_model, local_rows, engine):
    model = local_model(TRAIN, "--method", "multinomial")
    table = cluster.write(f"{remote}/news.tsv", b"topic\ttext\n" + TEST.read_bytes())
    said = cli("predict", model, table, "--keep", "体育", "-o", f"{remote}/kept", "--engine", *engine).stderr
    header, *kept = local_rows(model, table, "--keep", "体育")
    found = cluster.parts(f"{remote}/kept")
    assert found[0] == header
    assert [row for row in found if row != header] == kept
    assert header[:3] == ["topic", "text", "predicted_label"]
    assert f"Kept {len(kept)} of 100." in said
