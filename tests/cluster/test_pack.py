import io
import os
import pickle
import subprocess
import tarfile
import time

from bayesmill.corpus import ReadOptions, line_layout, open_corpus, storage
from bayesmill.counts import Counts, add_up
from bayesmill.engines.cluster.counting import Counting
from bayesmill.engines.cluster.pack import CODE, INTERPRETER, Pack, code_pack, pack_environment, python_pack
from bayesmill.engines.cluster.precompile import TASK_ENVIRONMENT, precompile
from bayesmill.engines.cluster.staging import local_cache, open_staging
from bayesmill.engines.cluster.work import Job, unpacked
from bayesmill.engines.hadoop.inputs import FirstLines
from bayesmill.engines.hadoop.records import read_records
from bayesmill.engines.hadoop.settings import JOB_FILE
from bayesmill.engines.local import LocalEngine
from bayesmill.model.training import Recipe
from bayesmill.training_options import TrainOptions


def test_a_mapper_needs_only_packs_that_it_cannot_write(data, tmp_path):
    path, folder = data / "corpora/waimai/train.tsv", tmp_path / "task"
    corpus, plan = open_corpus([str(path)], ReadOptions(), labelled=True), Recipe.of(TrainOptions()).plan
    job, layout = Job(Counting(plan, 0, 1 << 30)), line_layout(corpus.sources[0])
    for pack, cache in (python_pack(), local_cache()), (code_pack(precompile(job, [FirstLines(layout)])), tmp_path):
        with tarfile.open(pack.archive(cache)) as archive:
            archive.extractall(folder / pack.name, filter="data")
    (folder / JOB_FILE).write_bytes(pickle.dumps((job, {"/train.tsv": layout}, "hdfs:///manifests", corpus.size)))
    split = {"mapreduce_map_input_file": "hdfs:///train.tsv", "mapreduce_map_input_length": str(corpus.size)}
    environment = TASK_ENVIRONMENT | pack_environment(True) | split

    def run(*arguments, **options):
        # In a user namespace of its own even root has no privileges.
        command = ["/usr/bin/unshare", "--user", INTERPRETER, "-s", *arguments]
        result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, **options)
        assert result.returncode == 0, result.stderr.decode()
        return result

    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        keyed = b"".join(b"7\t" + line for line in io.BytesIO(path.read_bytes()))
        mapper = run("-m", "bayesmill.engines.hadoop.task", "map", input=keyed)
        probe = "import os, sys; assert not os.access('.', os.W_OK); print(*sys.path[1:], sep='\\n')"
        searched = run("-c", probe).stdout.decode().splitlines()
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)

    assert all(os.path.realpath(place).startswith(str(folder.resolve())) for place in searched)
    assert b"Kernels compiled,0" in mapper.stderr
    parts = (Counts.from_bytes(unpacked(value)) for _, value in read_records(io.BytesIO(mapper.stdout)))
    assert add_up(parts).to_bytes() == LocalEngine().count(corpus, plan).to_bytes()


def test_packs_that_no_job_has_used_for_30_days_are_removed(cluster, remote, tmp_path):
    (tmp_path / "module.py").touch()
    used = Pack(CODE, {"module.py": tmp_path / "module.py"})
    ages = {used.file_name: 31, f"{CODE}-{'a' * 24}.tar.gz": 31, f"{CODE}-{'b' * 24}.tar.gz": 29, "notes": 99}
    with open_staging(remote) as staging:
        client, folder = storage.hdfs_client(staging.packs)
        for name, days in ages.items():
            cluster.write(f"{staging.packs}/{name}", b"")
            client.set_times(f"{folder}/{name}", days_ago(99), days_ago(days))
        modified = client.get_file_info(f"{folder}/{used.file_name}").modification_time
        staging.keep(used, tmp_path)
    assert set(ages) - set(cluster.names(staging.packs)) == {f"{CODE}-{'a' * 24}.tar.gz"}
    assert client.get_file_info(f"{folder}/{used.file_name}").modification_time == modified  # which YARN checks


def days_ago(days):
    return int((time.time() - days * 86400) * 1000)
