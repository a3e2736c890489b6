"""Time the explorer in a real browser, from each click until its result is on the screen.

python benchmarks/explorer.py                  # a fresh `kg demo`, which is timed too
python benchmarks/explorer.py --data FOLDER    # the real market, loaded and scored first
python benchmarks/explorer.py --home FOLDER    # any workspace that has a watch-list
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

import kg

MARKET = ("issuers/*", "defaults/*", "ratings/agency-*", "ratings/downgrades-*")
EXPORTED = "--as-of=2019-05-01"
#: A connected network is the slowest kind to lay out.
THOUSAND_NODES = (
    "MATCH (firm:Company)-[:LOCATED_IN {{level: 1}}]->() WITH firm SKIP {skip} LIMIT 1000 "
    "MATCH path = (firm)-[:LOCATED_IN|IN_INDUSTRY {{level: 1}}]->() RETURN path"
)
#: Whether the page has stopped running, and it or one of its components has an element with the text.
SHOWN = """([selector, text]) => {
    const components = [...document.querySelectorAll('[data-testid^=stBidi]')].map(e => e.shadowRoot);
    const found = [document, ...components].flatMap(root => [...root?.querySelectorAll(selector) ?? []]);
    return document.querySelector('[data-test-script-state=notRunning]')
        && found.some(element => element.textContent.includes(text));
}"""

seconds: dict[str, list[float]] = defaultdict(list)


def command(program: str, *arguments: object) -> list[str]:
    return [str(Path(sys.executable).with_name(program)), *map(str, arguments)]


def run(program: str, *arguments: object) -> None:
    subprocess.run(command(program, *arguments), check=True, stdout=subprocess.DEVNULL)


@contextmanager
def timed(name: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    seconds[name].append(time.perf_counter() - began)


def prepare(data: Path | None) -> None:
    if data:
        run("kg", "load", *(path for pattern in MARKET for path in data.glob(pattern)), EXPORTED)
        run("kg-train", "transd", EXPORTED)
        run("kg", "watchlist", "--model=gbdt", EXPORTED)
    else:
        for name in ("kg demo --no-ui", "kg demo --no-ui, a second time"):
            with timed(name):
                run("kg", "demo", "--no-ui")


def walk(browser: Browser, url: str, turn: int) -> None:
    """One visit with an empty browser cache. Each turn takes another firm, so that no answer is kept."""
    page = browser.new_page(viewport={"width": 1366, "height": 860}, locale="en-GB")
    page.set_default_timeout(900_000)

    def step(name: str, action: Callable[[], object], selector: str, text: str = "") -> None:
        with timed(name):
            action()
            page.wait_for_function(SHOWN, arg=[selector, text])
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        # A reader looks before the next click.
        page.wait_for_timeout(500 if selector != "td.link" or turn else 3000)

    def click(name: str, selector: str, label: str, shows: str, text: str = "") -> None:
        step(name, _pointed_at(page, selector, label), shows, text)

    step("First page", lambda: page.goto(url, wait_until="commit"), "td.link")
    click("Watch-list: next page", "nav button", "›", "nav span", "21–40")
    firm = page.locator("td.link").nth(turn).inner_text()
    click("Open a company", "td.link", firm, ".vega-embed svg")
    click("Company: indicators", "[role=tab]", "Indicators", ".st-key-panel .vega-embed svg")
    click("Company: bonds", "[role=tab]", "Bonds", "th, .kg-notice", "")
    click("Company: neighbourhood", "[role=tab]", "Neighbourhood", "figure, .kg-small")
    click("Company: explanation", "[role=tab]", "Explanation", "th", "PD if like peers")
    click("Default chains", "a", "Default chains", "h1", "Default chains")
    click(
        "Default chains: a firm",
        "td.link",
        page.locator("td.link").nth(turn).inner_text(),
        "g.node, .kg-notice",
    )
    click("Models", "a", "Models", "th", "Brier")
    click("Models: curves", "[role=tab]", "Curves and calibration", ".vega-embed svg")
    click("Data", "a", "Data", "h1", "Data")
    click("Cypher", "a", "Cypher", "textarea")
    page.get_by_role("textbox", name="Cypher").fill(THOUSAND_NODES.format(skip=turn))
    click("Cypher: run and draw 1,000 nodes", "footer button", "Run", "g.node:nth-last-of-type(1000)")
    press = page.locator("g.node[data-id^='Company:']").last.dispatch_event
    step("Click a node in that drawing", lambda: press("click"), "g.node.selected")
    page.close()


def _pointed_at(page: Page, selector: str, label: str) -> Callable[[], None]:
    """Finding the element is not timed; the press of the mouse is."""
    page.locator(selector, has_text=label).first.hover()
    page.mouse.down()
    return page.mouse.up


def browse(turns: int) -> None:
    kg.connect().close()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with timed("kg ui, until it prints its address"):
            server = subprocess.Popen(
                command("kg", "ui", "--port=0", "--no-browser"), stdout=subprocess.PIPE, text=True
            )
            url = re.findall(r"http://\S+", server.stdout.readline())[0]
        try:
            for turn in range(turns):
                walk(browser, url, turn)
            process = psutil.Process(server.pid)
            torch = any("libtorch" in mapped.path for mapped in process.memory_maps())
            print(
                f"The explorer uses {process.memory_info().rss / 1e9:.2f} GB. It has loaded torch: {torch}.\n"
            )
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--turns", type=int, default=4)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KG_HOME"] = str(options.home or scratch)
        try:
            if not options.home:
                prepare(options.data)
            browse(options.turns)
        finally:
            if not options.home:
                run("kg", "db", "stop")
    print("| Seconds | First time | Later (median) |\n|---|--:|--:|")
    for name, (first, *later) in seconds.items():
        print(f"| {name} | {first:.2f} | {f'{statistics.median(later):.2f}' if later else ''} |")


if __name__ == "__main__":
    main()
