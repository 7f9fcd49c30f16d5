import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/clusters.md"


def test_the_commands_on_the_page_work(cluster, tmp_path):
    commands, entering = re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL)[:2]
    assert entering.endswith("scripts/with-cluster bash\n")  # which is where this test runs
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    result = subprocess.run(["bash", "-ec", commands], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert len(re.findall(r"^.+\t\w+\t[01]\.\d{6}$", result.stdout, re.MULTILINE)) == 100
