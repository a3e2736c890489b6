"""The generated market, which must not be mixed with real firms by accident."""

import streamlit as st

from kg.language import t
from ui.explorer import address, blocks, jobs, workspace


def offer() -> None:
    blocks.notice(
        t("Nothing is loaded yet. Drop your files above, or look around a market of invented firms first.")
    )
    command = ("kg", "demo", "--no-ui")
    st.button(t("Load the generated market"), on_click=jobs.start, args=command, disabled=jobs.running())


def may_load() -> bool:
    """Real and invented firms share a graph only when that is asked for."""
    if not workspace.is_generated():
        return True
    blocks.notice(
        t("This workspace holds the generated market. Models would learn from its invented firms too."),
        "warning",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        removal()
        return address.flag(t("Load beside it anyway"), "beside")


def removal() -> None:
    blocks.confirm(
        t("Remove the generated market and its runs"),
        t("Unload all generated files, and delete every run and back-test? Your own files stay."),
        lambda: jobs.start("kg", "demo", "--remove"),
        "remove-generated",
        disabled=jobs.running(),
    )
