"""Run inside `scripts/with-cluster --kerberos`. Its jars lack the native library that a secure shuffle needs."""

PLAIN = ("--method", "multinomial")


def test_without_a_ticket_the_message_says_so(cluster, cli, data, tmp_path):
    for source in (data / "corpora/waimai/train.tsv", "hdfs:///tmp/train.tsv"):
        said = cli("train", source, "-o", tmp_path / "model", "--engine", "hadoop", status=2).stderr
        assert "Kerberos ticket: run kinit" in said


def test_line_files_and_folders_with_a_ticket(cluster, ticket, cli, data, remote, local_model, local_rows):
    lines = cluster.write(f"{remote}/lines.tsv", (data / "corpora/waimai/train.tsv").read_bytes())
    folders = cluster.put_tree(data / "raw/nbcorpus/Country", f"{remote}/folders")
    model, output = f"{remote}/model", f"{remote}/predictions"

    cli("train", lines, folders, "-o", model, *PLAIN, "--engine", "hadoop", "--reducers", 0)
    assert cluster.read(model) == local_model(lines, folders, *PLAIN).read_bytes()

    cli("predict", model, lines, folders, "-o", output, "--engine", "hadoop")
    assert sorted(cluster.parts(output)) == sorted(local_rows(model, lines, folders))
