"""What the page says when things change or fail: in Chromium and Firefox, behind nginx as the manual sets it up."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest

from tests.server.clients import MANUAL, is_listening, label_from, model_saying, suspended, wait_until

KEY = "芝麻 sesame"
VISIBLE_TEXT = (
    "(id) => { const node = document.getElementById(id); return node.checkVisibility() ? node.innerText : '' }"
)


class Tab:
    def shows(self, **wanted):
        """Wait until each element, by id, has that text in it; or is hidden, for an empty text."""
        seen = {}

        def matches():
            seen.update({name: self.text(name) for name in wanted})
            return all(part in seen[name] if part else not seen[name] for name, part in wanted.items())

        wait_until(matches, seen)


class ChromiumTab(Tab):
    def __init__(self, page):
        self.open, self.back, self._page = page.goto, page.go_back, page

    def fill(self, name, text):
        self._page.fill(f"#{name}", text)

    def text(self, name):
        return self._page.evaluate(VISIBLE_TEXT, name)


class FirefoxTab(Tab):
    def __init__(self, driver):
        self.open, self.back, self._driver = driver.get, driver.back, driver

    def fill(self, name, text):
        field = self._driver.find_element(value=name)
        self._driver.execute_script("arguments[0].select()", field)
        field.send_keys(text)

    def text(self, name):
        return self._driver.execute_script(f"return ({VISIBLE_TEXT})(arguments[0])", name)


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    if request.param == "chromium":
        with request.getfixturevalue("browser").new_page() as page:
            yield ChromiumTab(page)
    else:
        driver = request.getfixturevalue("firefox")
        yield FirefoxTab(driver)
        driver.get("about:blank")


@contextmanager
def nginx(server, folder, *directives):
    """Gives the page's address behind the proxy."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx") or pytest.skip("install nginx")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = re.search("```nginx\n(.*?)```", MANUAL, re.DOTALL)[1]
    site = site.replace(":8000;", f":{urlsplit(server.url).port};").replace(":8080;", f":{port};")
    site = site.replace("client_max_body_size 4m;", "".join(directives)) if directives else site
    folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {folders}"
        f"map $request_method $posts {{ POST all; }} limit_req_zone $posts zone=posts:32k rate=20r/m; {site} }}"
    )
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            proxy = SimpleNamespace(url=f"http://127.0.0.1:{port}/classifier/")
            wait_until(lambda: is_listening(proxy))
            yield proxy.url
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def site(serving, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    path = model_saying("first", folder / "<b>news.model")
    with serving(path, "--keep-alive", "75") as server, nginx(server, folder) as url:
        yield SimpleNamespace(server=server, path=path, url=url)


def test_it_names_the_model_and_follows_retraining(tab, site):
    tab.open(site.url)
    tab.fill("text", "yes")
    tab.shows(label="first", model="<b>news.model · version", stale="")
    site.path.write_bytes(b"half a model")
    tab.shows(label="first", stale="cannot be served")
    model_saying("second", site.path)
    tab.shows(label="second", stale="")
    tab.shows(model=f"version {site.server.client.get('/healthz').json()['version']} ")
    model_saying("first", site.path)
    wait_until(lambda: label_from(site.server.client) == "first")


def test_a_suspended_server_gives_waiting_then_an_error_then_the_answer(tab, site):
    tab.open(site.url)
    tab.fill("text", "yes")
    tab.shows(label="first", waiting="")
    with suspended([psutil.Process(site.server.process.pid)]):
        tab.fill("text", "no")
        tab.shows(waiting="Waiting for the server")
        tab.shows(problem="has not answered in 10 seconds", result="")
    tab.shows(label="other", problem="", waiting="")


def test_going_back_answers_the_restored_text(tab, site):
    tab.open(site.url)
    tab.fill("text", "yes")
    tab.shows(label="first")
    tab.open(site.url + "healthz")
    tab.back()
    tab.shows(label="first", pieces="yes")


def test_a_text_with_no_known_word_gets_an_answer_and_a_note(tab, site):
    tab.open(site.url)
    tab.fill("text", "qwzx")
    tab.shows(pieces="qwzx", top="50.0%", unknown="recognises nothing")
    tab.fill("text", "yes")
    tab.shows(pieces="yes", unknown="")


def test_a_proxys_refusals_are_named(tab, site, tmp_path):
    with nginx(site.server, tmp_path, "client_max_body_size 20;") as url:
        tab.open(url)
        tab.fill("text", "yes " * 5)
        tab.shows(problem="too long for a proxy in front of the server (HTTP 413)", result="")
    tab.fill("text", "no")
    tab.shows(problem="cannot be reached")
    with nginx(site.server, tmp_path, "limit_req zone=posts; limit_req_status 429;") as url:
        tab.open(url)
        for text in "n", "ye", "yes":
            tab.fill("text", text)
        tab.shows(problem="limiting requests (HTTP 429)", result="")
        tab.shows(label="first", problem="")  # it asks again by itself


def test_a_key_may_be_chinese_and_a_stopped_server_is_told_from_its_proxy(tab, serving, tmp_path):
    with serving(model_saying("first", tmp_path / "model"), key=KEY) as server, nginx(server, tmp_path) as url:
        tab.open(url)
        tab.shows(problem="needs its API key", model="")
        tab.fill("text", "yes")
        tab.fill("key", "开门")
        tab.shows(problem="not the server's API key. It has characters that are not ASCII")
        tab.fill("key", KEY)
        tab.shows(label="first", model="version 1", problem="")
        server.process.terminate()
        server.process.wait(60)
        tab.fill("text", "no")
        tab.shows(problem="A proxy cannot reach the server (HTTP 502)", result="")
