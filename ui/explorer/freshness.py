"""What a page says when its PDs are not those of its day's facts."""

from datetime import date

import streamlit as st

from kg.language import t
from risk.reports import Watchlist
from ui.explorer import address, blocks, jobs, workspace


def dated(heading: str, day: date | None) -> str:
    """The heading of a column of PDs, with the day that they are of."""
    return f"{heading}\n{day}" if day else heading


def warn(watch: Watchlist | None, day: date) -> None:
    """On any page that shows PDs: say so if they are out of date, and offer to score the day."""
    if watch and watch.warning and watch.obstacle:
        with st.container(horizontal=True, vertical_alignment="center"):
            blocks.notice(watch.warning, "warning")
            st.button(t("Train one"), on_click=address.go, args=("data",), kwargs={"tab": "train"})
    elif watch and not watch.is_up_to_date:
        text = t(
            "These PDs are of {scored_on}, and are out of date for {day}.", scored_on=watch.scored_on, day=day
        )
        if watch.scored_on == day:
            text = t("Files have been loaded or unloaded since these PDs were worked out.")
        _offer(text, t("Score again"), day)
    elif watch and watch.warning:
        blocks.notice(watch.warning, "warning")


def offer_list(watch: Watchlist | None, day: date) -> None:
    """On the watch-list: likewise, and offer to make what the list still lacks."""
    warn(watch, day)
    if watch is None:
        _offer(t("No model had scored the issuers by {day}.", day=day), t("Train and score"), day)
    elif watch.is_up_to_date and watch.reasons.empty and not watch.obstacle:
        _offer(t("The reasons have not been worked out yet."), t("Work them out"), day)


def _offer(text: str, label: str, day: date) -> None:
    """Scoring needs the model, so a command does it."""
    jobs.progress(quiet_when_done=True)
    dated = [f"--as-of={day}"] if workspace.named_day(day) else []
    with st.container(horizontal=True, vertical_alignment="center"):
        blocks.notice(text, "warning")
        command = ("kg", "watchlist", *dated)
        st.button(label, type="primary", on_click=jobs.start, args=command, disabled=jobs.running())
