"""The frame around every page: the bar, and errors as a sentence."""

import streamlit as st

from kg.language import speaking, t
from ui.explorer import address, advice, bar, blocks, workspace
from ui.explorer.assets import asset
from ui.explorer.views import chains, company, cypher, data, models, portfolio, today, watchlist
from ui.explorer.words import page_language

#: The menu. Its first page is the one that opens.
_PAGES = {
    "today": ("Today", today.show),
    "watchlist": ("Watch-list", watchlist.show),
    "portfolio": ("Portfolio", portfolio.show),
    "company": ("Company", company.show),
    "chains": ("Default chains", chains.show),
    "cypher": ("Cypher", cypher.show),
    "models": ("Models", models.show),
    "data": ("Data", data.show),
}


def main() -> None:
    with speaking(page_language()), advice.on_the_page():
        _frame()


def _frame() -> None:
    workspace.look_again()
    first = next(iter(_PAGES))
    # A page gets no icon, since Streamlit would fetch it from Google for the browser's tab.
    pages = {
        name: st.Page(show, title=t(title), url_path=name, default=name == first)
        for name, (title, show) in _PAGES.items()
    }
    page = st.navigation(list(pages.values()), position="hidden")
    st.set_page_config(f"{page.title} · creditgraph", asset("icon.svg"), layout="wide")
    st.html(f"<style>{asset('page.css')}</style>")
    going = address.going()
    bar.show(pages, page, going)
    if going:
        return
    with st.container():
        blocks.failure()
    drawn = False
    with blocks.guard():
        if page is pages["data"] or not workspace.sources().empty:
            page.run()
        else:
            _welcome(page.title)
        drawn = True
    if not drawn:
        _ways_on()
    workspace.look_ahead()


def _welcome(title: str) -> None:
    blocks.heading(title)
    blocks.notice(t("The graph is empty. Load your files, or try the explorer on a generated market."))
    st.button(t("Go to Data"), type="primary", on_click=address.go, args=("data",))


def _ways_on() -> None:
    with st.container(horizontal=True):
        st.button(t("Try again"))
        st.button(t("Start this page again"), on_click=address.clear)
