"""What the browser tests do to a page."""

HOSTILE = '<img src=x onerror="document.title=1"> **样例** [a](b) :red[c] $d$ Ltd'

#: For every tab, from its start: whether the page has said something that the explorer has not yet answered.
LISTEN = """{
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (message) {
        window.isUnanswered = true;
        this.addEventListener("message", () => (window.isUnanswered = false), { once: true });
        send.call(this, message);
    };
}"""
#: True once the page has been at rest for a moment, with every part of it drawn.
_AT_REST = """() => {
    const app = document.querySelector('[data-test-script-state="notRunning"] .st-key-bar');
    const undrawn = document.querySelector(`[data-stale="true"], [data-testid="stSkeleton"],
        .kg-notice[aria-busy="true"], [data-testid="stVegaLiteChart"]:not(:has(svg, canvas))`);
    const isEmpty = ({ shadowRoot: root }) =>
        !root?.querySelector("section, figure, header, .editor") ||
        root.querySelector(":is(section, .scene):not(:has(*))");
    const components = [...document.querySelectorAll('[data-testid="stBidiComponentIsolated"]')];
    const isBusy = !app || undrawn || components.some(isEmpty) || window.isUnanswered;
    if (isBusy || !window.restingSince) window.restingSince = performance.now();
    return performance.now() - window.restingSince > 150;
}"""


def idle(page):
    """Wait until the page has answered the last click."""
    page.evaluate("window.restingSince = null")
    page.wait_for_function(_AT_REST, polling=25)
    return page


def links(page):
    return page.locator("td.link")


def menu(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def button(page, name):
    return page.get_by_role("button", name=name).filter(visible=True)


def node(page, name):
    return page.locator("g.node").and_(page.get_by_label(name, exact=True))


def day_box(page):
    return page.locator("input[name=day]")


def set_day(page, day):
    day_box(page).fill(str(day))
    page.keyboard.press("Enter")


def download(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.path()


def run(page, cypher):
    page.get_by_role("textbox", name="Cypher").fill(cypher)
    page.keyboard.press("Control+Enter")
