"""What the pages about our own holdings and views have in common."""

import re
from collections.abc import Hashable, Iterable
from datetime import date

import pandas as pd
import streamlit as st

from kg.language import t
from kg.notes.reading import notes as read_notes
from kg.sample import PREFIX
from risk.portfolio.settings import workspace_file
from risk.reports.memos.report import file_stem
from risk.reports.provenance import GENERATED
from ui.explorer import address, blocks, workspace

#: A run's id is its time, its model and four digits.
_RUN_ID = re.compile(r"\d{8}-\d{6}-([\w-]+)-[0-9a-f]{4}", re.ASCII)


def notes(day: date) -> pd.DataFrame:
    """All that a page about ``day`` sees. They are read anew, since a note changes no fact."""
    return read_notes(workspace.graph().store, workspace.seen_on(day))


def basis(day: date) -> Hashable:
    """Changes whenever a report on ``day`` could: with the facts, the runs, the notes and the settings."""
    settings = workspace_file(workspace.graph().home)
    return workspace.state(), tuple(notes(day)["note"]), settings.exists() and settings.stat().st_mtime_ns


def fund_choice(day: date) -> str | None:
    """The fund that is chosen, or None for all. With no holdings there is no control."""
    funds = sorted(workspace.holdings(day)["fund"].unique())
    if not funds:
        return None
    choices = {"": t("All funds")} | {fund: fund for fund in funds}
    return address.choice(st.selectbox, t("Fund"), "fund", choices, width=260) or None


def file_name(subject: str, day: date, ending: str) -> str:
    return f"{PREFIX * workspace.is_generated()}{file_stem(subject, day)}.{ending}"


def plainly(text: str) -> str:
    """A report's sentence, with the model's name in place of a run's id."""
    return _RUN_ID.sub(r"\1", text)


def remarks(lines: Iterable[str]) -> list[str]:
    """A report's notes, without the one that the heading's tag already gives."""
    return [plainly(line) for line in lines if line != t(GENERATED)]


def offer_data(text: str, label: str, **place: str) -> None:
    """Say what is missing, beside the way to the Data page."""
    with st.container(horizontal=True, vertical_alignment="center"):
        blocks.notice(text)
        st.button(label, on_click=address.go, args=("data",), kwargs=place)
