"""Reading from S3 beside a plain download from the same server, which is SeaweedFS on loopback."""

import os

import pyarrow.fs

from benchmarks.harness import Bench
from benchmarks.harness.s3_server import BUCKET, client, s3_server


def run(bench: Bench) -> None:
    source, url = bench.generated("english"), f"s3://{BUCKET}/train.tsv"
    with s3_server() as variables:
        os.environ.update(variables)
        pyarrow.fs.copy_files(str(source), url.removeprefix("s3://"), destination_filesystem=client(variables))
        plain, ours = (float(bench.probe("download", way, url).output) for way in ("plain", "corpus"))
        options = ("-o", bench.scratch / "model", "--method", "multinomial", "--ngrams", 1)
        local, remote = (bench.ours("train", path, *options).seconds for path in (source, url))
    job = f"{bench.size} MB English"
    bench.report.figure(f"{job}: one GET by curl", plain, " MB/s")
    bench.report.figure(f"{job}: read and parsed", ours, " MB/s")
    bench.report.figure(f"{job}: rate against curl", ours / plain, "x", at_least=0.5)
    bench.report.figure(f"{job}: train from the disk", local, " s")
    bench.report.figure(f"{job}: train from S3", remote, " s")
