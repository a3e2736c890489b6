"""One real ``kg demo``, serving the explorer to a real browser."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

import kg
from kg.sample import AS_OF
from kg.server.local import LocalServer
from risk import reports
from tests.ui.explorer.browsing import LISTEN

KG = Path(sys.executable).with_name("kg")
#: Milliseconds. A short wait suits the writing of a test.
PATIENCE = int(os.environ.get("KG_TEST_PATIENCE", 60_000))
expect.set_options(timeout=PATIENCE)


@dataclass
class Explorer:
    url: str
    home: Path
    pid: int
    #: What the command printed before it began to serve.
    printed: str


@contextmanager
def serving(home, *arguments, program=(KG,), **environment):
    command = [*program, *arguments, "--port=0", "--no-browser"]
    env = os.environ | {"KG_HOME": str(home)} | environment
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            printed = ""
            while not (address := re.search(r"http://\S+", printed)):
                printed += process.stdout.readline()
                assert process.poll() is None, printed
            yield Explorer(address[0], home, process.pid, printed)
        finally:
            process.terminate()


@pytest.fixture(scope="package")
def demo(tmp_path_factory):
    home = tmp_path_factory.mktemp("demo")
    try:
        with serving(home, "demo", "--firms=250") as explorer:
            yield explorer
    finally:
        LocalServer(home).stop()


@pytest.fixture(scope="package")
def demo_graph(demo):
    with kg.connect(demo.home) as graph:
        yield graph


@pytest.fixture(scope="package")
def watch(demo_graph):
    return reports.watchlist(demo_graph, train=False)


@pytest.fixture(scope="package")
def tied(demo_graph, watch):
    """The chains, three deep, of a scored firm whose chains go that far."""
    deep = (demo_graph.chains(name, depth=3, as_of=AS_OF) for name in watch.issuers["name"])
    return next(
        walk for walk in deep if walk.exposed and walk.exposed[-1].hops == 3 and len(walk.exposed) < 12
    )


@pytest.fixture
def serve():
    """``with serve(home, "ui", NAME=value)`` runs another explorer, with those environment variables."""
    return serving


@pytest.fixture(scope="package")
def browser_context():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        context = browser.new_context(
            viewport={"width": 1280, "height": 860}, locale="en-GB", ignore_https_errors=True
        )
        context.add_init_script(LISTEN)
        yield context
        browser.close()


@pytest.fixture
def page(browser_context):
    """A tab. The test fails if a script does, or if anything is asked of a host other than the explorer's."""
    tab, faults = browser_context.new_page(), []
    tab.set_default_timeout(PATIENCE)
    ours = ("http://127.0.0.1:", "https://127.0.0.1:", "blob:", "data:")
    tab.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
    tab.on(
        "console", lambda message: "Content Security Policy" in message.text and faults.append(message.text)
    )
    tab.on("pageerror", lambda error: faults.append(str(error)))
    yield tab
    tab.close()
    assert faults == []


@pytest.fixture
def visit(page, demo):
    """``visit("company", firm=...)`` opens a page of the demo."""

    def open_page(name="", /, **parameters):
        page.goto(f"{demo.url}/{name}?{urlencode(parameters, doseq=True)}")
        return page

    return open_page
