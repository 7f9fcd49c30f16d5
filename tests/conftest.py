import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """A folder that holds the real corpora, in corpora/ and raw/."""
    if not os.environ.get("BAYESMILL_DATA"):
        pytest.skip("set BAYESMILL_DATA to a folder of real corpora")
    return Path(os.environ["BAYESMILL_DATA"])


@pytest.fixture(scope="session")
def corpus(data):
    """corpus("sogou", "train") gives its texts and labels."""

    def read(name, split):
        lines = (data / "corpora" / name / f"{split}.tsv").read_bytes().decode().split("\n")
        rows = [line.split("\t", 1) for line in lines if line]
        return [text for _, text in rows], [label for label, _ in rows]

    return read


@pytest.fixture(scope="session")
def cli():
    """Run the real command in a process of its own, and check its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "bayesmill", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def s3_variables():
    from benchmarks.harness.s3_server import s3_server

    if not shutil.which("weed"):
        pytest.skip("install SeaweedFS")
    with s3_server() as variables:
        yield variables


@pytest.fixture
def s3(s3_variables, monkeypatch):
    """A new folder on a real S3 server, which this process and its commands are set up to reach."""
    from benchmarks.harness.s3_server import BUCKET, client

    for name, value in s3_variables.items():
        monkeypatch.setenv(name, value)
    return S3Folder(client(s3_variables), f"{BUCKET}/{os.urandom(4).hex()}")


class S3Folder:
    def __init__(self, client, path):
        self.client, self.path, self.url = client, path, f"s3://{path}"

    def write(self, name, content):
        with self.client.open_output_stream(f"{self.path}/{name}", compression=None) as file:
            file.write(content)
        return f"{self.url}/{name}"

    def read(self, name):
        with self.client.open_input_file(f"{self.path}/{name}") as file:
            return file.read()

    def names(self):
        from pyarrow.fs import FileSelector

        found = self.client.get_file_info(FileSelector(self.path, allow_not_found=True, recursive=True))
        return sorted(entry.path.removeprefix(f"{self.path}/") for entry in found if entry.is_file)


@pytest.fixture(scope="module")
def browser():
    """A real headless Chromium, found on the PATH."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("install Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="session")
def firefox():
    """A real headless Firefox, as a Selenium WebDriver. Playwright drives only its own patched build."""
    from selenium import webdriver

    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("install Firefox and geckodriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.enable_bidi = True  # for `browsing_context.set_viewport`, since no window is as narrow as a phone
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)  # with no proxy either, it can reach no host by name
    options.set_preference("network.proxy.type", 0)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as opened:
        yield opened


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """follow("docs/page.md") runs a page's commands and Python in an empty folder, and gives the names they made."""
    from bayesmill.cli.app import run

    monkeypatch.chdir(tmp_path)

    def run_page(page):
        names, text = {}, (Path(__file__).parents[1] / page).read_text("utf-8")
        steps = re.findall(r"^bayesmill (.*)|^```python\n((?s:.*?))```", text, re.MULTILINE)
        assert steps
        for command, python in steps:
            exec(python, names)
            assert not command or run(shlex.split(command, comments=True)) == 0, command
        return names

    return run_page


def pytest_collection_modifyitems(config, items):
    if sys.platform != "linux":
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("linux")])
        items[:] = [item for item in items if not item.get_closest_marker("linux")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"no test may skip in CI: {report.longrepr}"
    return report
