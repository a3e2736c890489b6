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
from playwright.sync_api import Browser, Locator, Page, sync_playwright

import kg

MARKET = ("issuers/*", "defaults/*", "ratings/agency-*", "ratings/downgrades-*")
EXPORTED = "--as-of=2019-05-01"
#: A connected network is the slowest kind to lay out.
THOUSAND_NODES = (
    "MATCH (firm:Company)-[:LOCATED_IN {{level: 1}}]->() WITH firm SKIP {skip} LIMIT 1000 "
    "MATCH path = (firm)-[:LOCATED_IN|IN_INDUSTRY {{level: 1}}]->() RETURN path"
)
#: Whether a later run of the page than ``before`` has ended, and all that it sent is drawn.
ANSWERED = """before => window.kgBar && window.kgBar.run !== before
    && document.querySelector('[data-test-script-state=notRunning] h1')
    && !document.querySelector(`[data-stale=true], [data-testid=stSkeleton],
        [data-testid=stVegaLiteChart]:not(:has(svg, canvas))`)"""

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


def step(page: Page, name: str, action: Callable[[], object], heading: str = "") -> None:
    """Time ``action`` until its result is on the screen, under a page's ``heading`` if one is given."""
    before = page.evaluate("window.kgBar?.run")
    with timed(name):
        action()
        if heading:
            page.wait_for_function("text => document.querySelector('h1')?.textContent === text", arg=heading)
        page.wait_for_function(ANSWERED, arg=before)
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    if (waiting := page.locator(".kg-notice[aria-busy=true]")).count():
        with timed(f"{name}, until the second process has answered"):
            waiting.first.wait_for(state="detached")
    # A reader looks before the next click.
    page.wait_for_timeout(3000 if name == "First page" and len(seconds[name]) == 1 else 500)


def click(name: str, target: Locator, heading: str = "") -> None:
    """Finding the element is not timed; the press of the mouse is. What a workspace lacks is passed over."""
    if target.count():
        target.hover()
        # A tab opens as the button goes down.
        step(target.page, name, lambda: (target.page.mouse.down(), target.page.mouse.up()), heading)


def open_tabs(page: Page, title: str) -> None:
    """Each tab after the first, which is then opened again."""
    tabs = page.get_by_role("tablist").first.get_by_role("tab")
    for tab in tabs.all()[1:]:
        click(f"{title}: {tab.inner_text()}", tab)
    if tabs.count() > 1:
        click(f"{title}: {tabs.first.inner_text()}", tabs.first)


def walk(browser: Browser, url: str, turn: int) -> None:
    """One visit with an empty browser cache. Each turn takes another firm, so that no answer is kept."""
    page = browser.new_page(viewport={"width": 1280, "height": 860}, locale="en-GB")
    page.set_default_timeout(900_000)
    step(page, "First page", lambda: page.goto(url, wait_until="commit"))
    for link in page.locator(".st-key-bar nav a").all():
        title = link.inner_text()
        if not link.get_attribute("aria-current"):
            click(title, link)
        if title in CLICKS:
            CLICKS[title](page, turn)
        open_tabs(page, title)
    page.close()


def on_the_watchlist(page: Page, turn: int) -> None:
    click("Watch-list: next page", page.get_by_label("Next page"))
    click("Watch-list: sort", page.get_by_role("button", name="Issuer", exact=True))
    step(page, "Watch-list: another language", page.get_by_role("radio", name="中文").click)
    step(page, "Back", page.go_back)
    if (fund := page.get_by_role("combobox", name="Fund")).count():
        fund.click()
        click("Watch-list: one fund", page.get_by_role("option").last)
    firm = page.locator("td.link").nth(turn)
    click("Watch-list: open a company", firm, firm.inner_text())
    step(page, "Back to the list", page.go_back, "Watch-list")


def on_the_company_page(page: Page, turn: int) -> None:
    click("Company: choose a firm", page.locator("td.link").nth(turn))


def on_the_chains(page: Page, turn: int) -> None:
    click("Default chains: a firm", page.locator("td.link").nth(turn))


def in_the_editor(page: Page, turn: int) -> None:
    page.get_by_role("textbox", name="Cypher").fill(THOUSAND_NODES.format(skip=turn))
    click("Cypher: run and draw 1,000 nodes", page.locator("footer button", has_text="Run"))
    node = page.locator("g.node[data-id^='Company:']").last
    step(page, "Click a node in that drawing", lambda: node.dispatch_event("click"))


#: What is done on a page, besides opening its tabs.
CLICKS = {
    "Watch-list": on_the_watchlist,
    "Company": on_the_company_page,
    "Default chains": on_the_chains,
    "Cypher": in_the_editor,
}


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
