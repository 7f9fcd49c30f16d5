import json
import os
import subprocess
import sys
import time

import pytest
from llvmlite import binding as llvm

from bayesmill.engines.cluster.pack import Pack
from bayesmill.engines.cluster.precompile import TASK_ENVIRONMENT
from bayesmill.kernel.cache import KEPT_DAYS

ADDITION = "define double @add(double %a, double %b) {\n%sum = fadd double %a, %b\nret double %sum\n}"


@pytest.mark.parametrize(("triple", "instruction"), [("x86_64-linux-gnu", "addsd"), ("aarch64-linux-gnu", "fadd")])
def test_a_node_of_any_architecture_compiles_for_its_floating_point_unit(triple, instruction, capfd):
    script = "import json; from numba import config; print(json.dumps([config.CPU_NAME, config.CPU_FEATURES]))"
    cpu, features = json.loads(subprocess.check_output([sys.executable, "-c", script], env=TASK_ENVIRONMENT))
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(triple).create_target_machine(cpu, features)
    assert instruction in machine.emit_assembly(llvm.parse_assembly(ADDITION))
    assert "not a recognized" not in capfd.readouterr().err


def test_building_a_pack_prunes_those_that_no_job_has_used_for_long(tmp_path):
    def pack(content):
        (tmp_path / content).write_text(content)
        return Pack("pack", {"file": tmp_path / content})

    unused, used = (pack(content).archive(tmp_path / "earlier") for content in ("unused", "used"))
    for path in unused, used:
        os.utime(path, (time.time() - (KEPT_DAYS + 1) * 24 * 60 * 60,) * 2)
    cache = (tmp_path / "earlier").rename(tmp_path / "cache")  # a process prunes each folder only once
    pack("used").archive(cache)
    new = pack("new").archive(cache)
    assert {path.name for path in cache.iterdir()} == {used.name, new.name}
