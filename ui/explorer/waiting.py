"""A page's slow part, which never holds up the rest."""

from concurrent.futures import Future, wait
from html import escape
from typing import Any, TypeVar

import streamlit as st

from ui.explorer import worker

T = TypeVar("T")

#: Seconds. An answer that comes so soon is drawn with the page.
_SOON = 0.15
_ASK_AGAIN = 0.3


def soon(asked: Future[T]) -> T | None:
    """The worker's answer, unless that would hold the page up."""
    return worker.answer(asked) if wait([asked], _SOON).done else None


def announce(asked: Future[Any], meanwhile: str) -> None:
    """Say ``meanwhile`` until there is an answer, and then draw the page again."""
    st.html(f'<div class="kg-notice" role="status" aria-busy="true">{escape(meanwhile)}</div>')
    _watch(asked)


def ready(asked: Future[T], meanwhile: str) -> T | None:
    """The answer if it comes :func:`soon`. Otherwise :func:`announce` it."""
    if (answer := soon(asked)) is None:
        announce(asked, meanwhile)
    return answer


@st.fragment(run_every=_ASK_AGAIN)
def _watch(asked: Future[Any]) -> None:
    if asked.done():
        st.rerun()
