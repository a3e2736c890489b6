"""Choosing a firm: a search box, and the firm in the address."""

from datetime import date

import pandas as pd
import streamlit as st

from kg.errors import InputError
from kg.language import language, t
from kg.schema import NODES
from kg.search import Match, find
from ui.explorer import address, blocks, drawing, freshness, workspace
from ui.explorer.table import filled, table

_SUGGESTED = 12


def search_box() -> str:
    return address.search(t("Find a firm"), "find", placeholder=t("Name, former name or code"), width=320)


def chosen(day: date) -> Match | None:
    """The firm in the address. If there is no such firm, :func:`offer` says why."""
    found = _looked_up(workspace.state().version, address.get("firm"), day, language())
    return found if isinstance(found, Match) else None


def offer(text: str, day: date) -> None:
    """Firms to choose from: those that match ``text``, or without it the riskiest."""
    if text:
        found = [(m.uid, m.name, m.matched) for m in workspace.graph().search(text, _SUGGESTED, day)]
        title, empty = t("Matches"), t("Nothing is called that. Try part of the name, or a bond code.")
    else:
        if isinstance(
            why := _looked_up(workspace.state().version, address.get("firm"), day, language()), str
        ):
            blocks.notice(why, "error")
        riskiest = workspace.scores(day).nlargest(_SUGGESTED, "pd")["name"]
        found = [(f"Company:{firm}", name, name) for firm, name in riskiest.items()]
        title = t("Or start from one of the riskiest") if found else t("Find a firm")
        empty = t("Type a name or a code to begin.")
    standing = workspace.standing([uid for uid, _, _ in found], day)
    rows = pd.DataFrame(
        {"id": uid, "name": name, "label": uid.partition(":")[0]}
        | {"matched": None if matched.casefold() == name.casefold() else matched}
        | vars(standing.get(uid, workspace.Standing()))
        for uid, name, matched in found
    )
    watch = workspace.watchlist(day)
    columns = {
        "name": (t("Name"), "link"),
        "label": (t("Kind"), "phrase"),
        "matched": (t("Found by"), "text"),
        "defaulted": (t("Defaulted"), "day"),
        "pd": (freshness.dated(t("PD"), watch.scored_on if watch else None), "risk"),
        "held": (t("We hold"), "money"),
    }
    freshness.warn(watch, day)
    with st.card(title):
        table("matches", rows, filled(rows, columns), on_open=_choose, empty=empty)


@workspace.recent
def _looked_up(version: str, firm: str, day: date, reader: str) -> Match | str | None:
    """The party, or why there is none."""
    try:
        return find(workspace.graph().store, firm, day) if firm.strip() else None
    except InputError as error:
        if firm.partition(":")[0] in NODES:
            return t("This firm was not known on {day}. Choose a later date, or another firm.", day=day)
        return str(error)


def _choose(uid: str) -> None:
    address.choose(firm=uid, find=None, **dict.fromkeys(drawing.STATE))
