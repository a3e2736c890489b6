"""Choosing a firm: a search box, and the firm in the address."""

from datetime import date

import pandas as pd
import streamlit as st

from kg.search import Match, find, search
from ui.explorer import address, drawing, workspace
from ui.explorer.table import table
from ui.explorer.words import t

_SUGGESTED = 8


def search_box() -> str:
    options = {"type": "search", "live": True, "max_chars": 200, "width": 320}
    return address.text(t("Find a firm"), "find", placeholder=t("Name, former name or code"), **options)


def chosen(day: date) -> Match | None:
    """The firm in the address."""
    return find(workspace.graph(), address.get("firm"), day) if address.get("firm") else None


def offer(text: str, day: date) -> None:
    """Firms to choose from: those that match ``text``, or without it the riskiest."""
    if text:
        matches = search(workspace.graph(), text, 12, day)
        rows = pd.DataFrame(
            [(m.uid, m.name, None if m.matched in (m.name, m.id) else m.matched) for m in matches],
            columns=["uid", "name", "matched"],
        )
        rows["pd"] = rows["uid"].str.removeprefix("Company:").map(workspace.scores(day)["pd"])
        empty = t("Nothing is called that. Try part of the name, or a bond code.")
    else:
        rows = workspace.scores(day).nlargest(_SUGGESTED, "pd")
        rows = rows.assign(uid="Company:" + rows.index.astype(str), matched=None)
        empty = t("Type a name or a code to begin.")
    columns = {"name": (t("Name"), "link"), "pd": (t("PD"), "risk")}
    if rows["matched"].notna().any():
        columns["matched"] = t("Found by"), "text"
    with st.card(t("Matches") if text or rows.empty else t("Or start from one of the riskiest"), width=640):
        table("matches", rows, columns, on_open=_choose, key="uid", empty=empty)


def _choose(uid: str) -> None:
    address.put(firm=uid, find=None, **dict.fromkeys(drawing.STATE))
