"""Our notes and overrides on a firm, and the form that adds one.

What is typed is too private for the address. It is kept in the session, for each firm, until it is saved.
"""

import getpass
import os
from datetime import date
from typing import Any

import pandas as pd
import streamlit as st

from kg import formats
from kg.errors import InputError
from kg.language import t
from kg.notes.reading import STATUSES
from kg.notes.terms import LONGEST_TEXT, MONTHS_IN_FORCE
from kg.readers.grades import SCALES
from kg.search import Match
from ui.explorer import blocks, workspace
from ui.explorer.table import filled, table
from ui.explorer.views import shared

_AUTHOR, _SAVED, _OUTCOME = "note-author", "notes-saved", "note-outcome"


def show(firm: Match, day: date) -> None:
    rows = shared.notes(day).query("id == @firm.id")[::-1]
    wide, narrow = st.columns([1.7, 1])
    with wide, st.card(t("Notes and overrides"), height="content"):
        _listed(rows)
    with narrow, st.card(t("Add a note or an override"), height="content"):
        _form(firm, day, can_end=bool((rows["status"] == "in_force").any()))


def _listed(rows: pd.DataFrame) -> None:
    figures = zip(rows["pd"].map(formats.probability), rows["grade"].fillna(""), strict=True)
    rows = rows.assign(
        status=rows["status"].map(STATUSES),
        ours=[" ".join(filter(None, both)) or None for both in figures],
    )
    columns = {
        "date": (t("Date"), "day"),
        "author": (t("Author"), "text"),
        "text": (t("Note"), "prose"),
        "status": (t("Status"), "phrase"),
        "ours": (t("Our override"), "figure"),
        "until": (t("Until"), "day"),
    }
    table("notes", rows, filled(rows, columns), size=10, empty=t("There are no notes."))


def _form(firm: Match, day: date, *, can_end: bool) -> None:
    # A saved note leaves a new form, so a second click on the old button saves nothing.
    draft = f"note-{firm.id}-{_saved(firm)}"
    # Behind a password, the machine's login is not the reader's.
    st.session_state.setdefault(_AUTHOR, "" if os.environ.get("KG_UI_PASSWORD") else getpass.getuser())
    kept: dict[str, Any] = {"persist_state": "session"}
    st.text_area(t("Note, or reason for the override"), key=f"{draft}-text", max_chars=LONGEST_TEXT, **kept)
    with st.grid(2, min_column_width=130):
        st.text_input(t("Our 12-month PD"), key=f"{draft}-pd", placeholder=t("such as 5%"), **kept)
        grades = SCALES["internal"]
        st.selectbox(t("Or an internal grade"), grades, None, key=f"{draft}-grade", placeholder="", **kept)
        st.text_input(t("Until"), key=f"{draft}-until", placeholder=t("YYYY-MM-DD"), **kept)
        st.text_input(t("Author"), key=_AUTHOR, max_chars=100, **kept)
    with st.container(horizontal=True):
        save = _record, firm, draft, False
        st.button(t("Save"), key=f"{draft}-save", type="primary", on_click=blocks.attempt, args=save)
        if can_end:
            end = _record, firm, draft, True
            st.button(t("End the override"), key=f"{draft}-end", on_click=blocks.attempt, args=end)
    if outcome := st.session_state.pop(_OUTCOME, None):
        blocks.notice(*outcome)
    rule = t(
        "With a PD or a grade it counts in the portfolio in place of the model's, for {months} months "
        "unless you give its last day. A note is dated today, and cannot be deleted.",
        months=MONTHS_IN_FORCE,
    )
    is_past = workspace.seen_on(day) < date.today()
    blocks.small(rule, *[t("It will not show at this earlier date.")] * is_past)


def _saved(firm: Match) -> int:
    return st.session_state.setdefault(_SAVED, {}).get(firm.id, 0)


def _record(firm: Match, draft: str, ends: bool) -> None:
    if draft != f"note-{firm.id}-{_saved(firm)}":
        return
    typed = {name: (st.session_state[f"{draft}-{name}"] or "").strip() for name in ("pd", "grade", "until")}
    terms = {name: value or None for name, value in typed.items()}
    try:
        if not (author := st.session_state[_AUTHOR].strip()):
            raise InputError(t("Give the author's name."))
        row = workspace.graph().note(
            firm.uid, st.session_state[f"{draft}-text"], author=author, end=ends, **terms
        )
    except InputError as error:
        st.session_state[_OUTCOME] = str(error), "error"
        return
    st.session_state[_SAVED][firm.id] = _saved(firm) + 1
    st.session_state[_OUTCOME] = _confirmation(row), "success"


def _confirmation(row: dict[str, Any]) -> str:
    if row["status"] != "in_force":
        return t("The note is saved.")
    figure = formats.probability(row["pd"]) or row["grade"]
    return t("The override of {figure} is saved, until {day}.", figure=figure, day=formats.day(row["until"]))
