"""Headings, notices and figures.

Streamlit reads its own labels as Markdown, so anything that may hold a user's text is shown through these,
which escape it.
"""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from html import escape
from typing import Any, Literal

import streamlit as st

from kg.errors import CreditGraphError
from kg.language import language, speaking, t
from ui.explorer.advice import on_the_page
from ui.explorer.assets import asset
from ui.explorer.words import page_language
from ui.explorer.workspace import is_generated, look_again

log = logging.getLogger(__name__)


def heading(title: str, subtitle: str = "") -> None:
    """The page's title, which says so whenever the graph holds generated data."""
    tag = f'<span class="kg-tag">{t("Generated data")}</span>' if is_generated() else ""
    st.html(f'<div class="kg-heading"><h1>{escape(title)}</h1>{tag}<p>{escape(subtitle)}</p></div>')


def subject(text: str) -> None:
    st.html(f'<h3 class="kg-subject">{escape(text)}</h3>')


def small(*lines: str) -> None:
    if lines:
        st.html("".join(f'<p class="kg-small">{_with_code(line)}</p>' for line in lines))


def notice(text: str, tone: Literal["info", "warning", "error", "success"] = "info") -> None:
    """A sentence in a box, with `commands` set as code."""
    body = _with_code(text)
    st.html(f'<div class="kg-notice {tone}" role="{"alert" if tone == "error" else "status"}">{body}</div>')


@contextmanager
def guard() -> Iterator[None]:
    """Show an error within the block in its place, and go on with the rest of the page."""
    try:
        yield
    except Exception as error:
        notice(_explained(error), "error")


def attempt(action: Callable[..., object], *arguments: Any) -> None:
    """For a callback, which runs outside the page: its error waits for :func:`failure`."""
    look_again()
    with speaking(page_language()), on_the_page():
        try:
            action(*arguments)
        except Exception as error:
            st.session_state["failure"] = _explained(error)


def failure() -> None:
    """Why the last :func:`attempt` failed, until the next click."""
    if message := st.session_state.pop("failure", None):
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(message, "error")
            st.button(t("Dismiss"), key="dismiss-failure")


def confirm(label: str, question: str, action: Callable[[], object], key: str, **options: Any) -> None:
    """A button that asks ``question`` before it runs ``action``. ``options`` are the button's."""
    # A yes counts only for the question that was asked.
    asked = st.session_state.pop(f"{key}-asked", None) == question

    def ask() -> None:
        st.session_state[f"{key}-asked"] = question

    if not asked:
        st.button(label, key=key, on_click=ask, **options)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        notice(question, "warning")
        st.button(
            t("Yes, go ahead"), key=f"{key}-{question}", type="primary", on_click=attempt, args=(action,)
        )
        st.button(t("Cancel"), key=f"{key}-no")


def output(lines: Iterable[str]) -> None:
    """Text in a fixed width, such as a command's output."""
    st.html('<div class="kg-output">' + escape("\n".join(lines) or "…") + "</div>")


def tiles(figures: Iterable[tuple[str, str, str]]) -> None:
    """A row of headline figures, each a label, a value and a remark."""
    cells = (
        f"<div><dt>{escape(label)}</dt><dd>{escape(value or '–')}</dd><small>{escape(remark)}</small></div>"
        for label, value, remark in figures
    )
    st.html(f'<dl class="kg-tiles">{"".join(cells)}</dl>')


def details(values: Mapping[str, str]) -> None:
    """Labels beside values; empty ones are left out."""
    rows = (f"<dt>{escape(label)}</dt><dd>{escape(value)}</dd>" for label, value in values.items() if value)
    st.html(f'<dl class="kg-details">{"".join(rows)}</dl>')


def download(label: str, make: Callable[[], bytes | str], name: str, tip: str | None = None) -> None:
    """A button whose file is made only when it is clicked."""
    reader = language()

    def made() -> bytes | str:
        look_again()
        with speaking(reader):
            return make()

    st.download_button(label, made, name, help=tip, icon=":material/download:", on_click="ignore")


def component(name: str, key: str, data: Mapping[str, Any], on_pick: Callable[[Any], None]) -> None:
    """Mount ``static/<name>.js``. ``on_pick`` gets what it reports, before the page is drawn again."""

    def picked() -> None:
        attempt(on_pick, st.session_state[key]["picked"])

    _renderer(name)(key=key, data=data, on_picked_change=picked)


def _explained(error: Exception) -> str:
    if isinstance(error, CreditGraphError):
        return str(error)
    log.error("%s", type(error).__name__, exc_info=error)
    return t("This page failed. The terminal that runs `kg ui` has the details.")


def _with_code(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


@cache
def _renderer(name: str) -> Callable[..., Any]:
    html, css, js = (asset(f"{name}.{part}") for part in ("html", "css", "js"))
    return st.components.v2.component(name, html=html, css=css, js=js)
