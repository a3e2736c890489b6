"""What a button has done, said once on the page that follows."""

import streamlit as st

from ui.explorer import blocks


def leave(text: str) -> None:
    st.session_state["receipt"] = text


def show() -> None:
    with st.container(key="receipt-box"):
        if text := st.session_state.pop("receipt", None):
            blocks.notice(text, "success")
