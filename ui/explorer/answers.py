"""The last query's answer or error, kept so that a click in the page does not run it again."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from kg.errors import CreditGraphError, ServerError
from kg.language import language, t
from ui.explorer import workspace

T = TypeVar("T")


def kept(question: object, ask: Callable[[], T]) -> T:
    key = question, workspace.state(), language()
    if st.session_state.get("answer", [None])[0] != key:
        try:
            with st.spinner(t("Running the query…")):
                st.session_state["answer"] = key, ask()
        except ServerError:
            # The server may be back by the next click.
            raise
        except CreditGraphError as error:
            st.session_state["answer"] = key, error
    if isinstance(found := st.session_state["answer"][1], CreditGraphError):
        raise found
    return found


def failure(question: object) -> str:
    """The message, if this question was the last and failed."""
    (asked, *_), found = st.session_state.get("answer", ([None], None))
    return str(found) if asked == question and isinstance(found, CreditGraphError) else ""


def forget() -> None:
    st.session_state.pop("answer", None)
