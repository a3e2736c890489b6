"""Reading every page and tab, which are found from the menu and the pages themselves."""

from urllib.parse import urlencode, urlsplit

from tests.ui.explorer.browsing import idle

#: Each piece of text and each tip, components and folded sections included, and whether it is set as code.
_TEXTS = """() => {
    const found = [];
    const read = (node, isCode, isFolded) => {
        if (node.nodeType === Node.TEXT_NODE && node.data.trim()) found.push([node.data.trim(), isCode]);
        if (node.nodeType !== Node.ELEMENT_NODE) return;
        if (node.matches("style, script, [data-testid=stIconMaterial]")) return;
        if (!isFolded && getComputedStyle(node).display === "none") return;
        isCode ||= node.matches("code, pre, textarea, .kg-output");
        for (const text of [node.placeholder, node.matches("input[type=text]") && node.value]) {
            if (text) found.push([text, isCode]);
        }
        for (const child of (node.shadowRoot ?? node).childNodes) {
            read(child, isCode, isFolded || node.matches("details"));
        }
    };
    read(document.querySelector("[data-testid=stMain]"), false, false);
    return found;
}"""
_OPEN = "url => { history.pushState({}, '', url); dispatchEvent(new PopStateEvent('popstate')) }"


def paths(page):
    """Those of the menu's pages."""
    links = idle(page).locator(".st-key-bar nav a").all()
    return [urlsplit(link.get_attribute("href")).path for link in links]


def read(page, path, **parameters):
    """By the names of the open tabs, the texts of each view of one page."""
    page.evaluate(_OPEN, f"{path}?{urlencode(parameters)}")
    return dict(_views(idle(page), (path,)))


def _views(page, opened):
    row = page.locator("[role=tablist]").nth(len(opened) - 1)
    if not row.count():
        yield opened, page.evaluate(_TEXTS)
        return
    tabs = row.locator("[role=tab]")
    for place, name in enumerate(tabs.all_inner_texts()):
        if tabs.nth(place).get_attribute("aria-selected") != "true":
            tabs.nth(place).click()
            idle(page)
        yield from _views(page, (*opened, name))
