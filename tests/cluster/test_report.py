"""The report's mistakes have the same ids on a cluster, whose tasks lack the libraries that draw it."""

from bayesmill.demo import TEST, TRAIN


def test_the_report_is_the_local_one(cluster, cli, remote, local_model, tmp_path):
    model, test = local_model(TRAIN, "--method", "multinomial"), cluster.write(f"{remote}/test.tsv", TEST.read_bytes())
    cli("evaluate", model, test, "--html", there := tmp_path / "there.html", "--engine", "hadoop")
    cli("evaluate", model, test, "--html", here := tmp_path / "here.html")
    assert there.read_bytes() == here.read_bytes()
    assert b'class="id"' in here.read_bytes()
