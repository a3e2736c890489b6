"""The Checks tab: what in the data would spoil a model."""

from dataclasses import asdict

import pandas as pd
import streamlit as st

from kg.language import t
from kg.schema_words import in_words
from ui.explorer import address, blocks, workspace
from ui.explorer.table import table


def show() -> None:
    if workspace.named_day(address.as_of()):
        blocks.notice(
            t("The checks look at all that is loaded, so they are shown for the latest date alone.")
        )
        st.button(t("Go to the latest date"), on_click=address.choose, kwargs={"as_of": None})
        return
    with st.spinner(t("Checking the graph…")):
        findings = pd.DataFrame(map(asdict, workspace.findings()))
    if findings.empty:
        blocks.notice(t("The checks found nothing that would spoil a model."), "success")
        return
    columns = {
        "kind": (t("Kind"), "term"),
        "subject": (t("About"), "text"),
        "message": (t("Finding"), "prose"),
    }
    table("findings", findings.assign(subject=findings["subject"].map(in_words)), columns)
