"""A firm's score, taken apart by theme, and then figure by figure and tie by tie."""

from datetime import date

import pandas as pd
import streamlit as st

from kg import formats
from kg.language import t
from kg.roles import roles
from kg.search import Match
from risk.reports import Explanation, Watchlist
from risk.reports.reason_words import points
from ui.explorer import address, blocks, explainer, waiting, workspace
from ui.explorer.table import open_company, table
from ui.explorer.views import shared
from ui.explorer.views.company import overview, reads
from ui.explorer.words import factor

_PARTIES = ("Company:", "Person:", "Government:")


def show(firm: Match, day: date) -> None:
    watch = workspace.watchlist(day)
    if not watch or not reads.listed(watch, firm):
        overview.unscored(watch, day)
        return
    asked = explainer.explain(firm.uid, *_model(watch))
    if not (found := waiting.ready(asked, t("Loading the model and trying each figure and tie…"))):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        dated = t("PD {pd} on {day}", pd=formats.probability(found.pd), day=found.scored_on)
        warnings = [found.warning] if found.warning and found.warning != watch.warning else []
        blocks.small(dated, *shared.remarks(warnings), found.thinness, found.precedent)
        blocks.download(t("Printable page"), found.to_html, shared.file_name(firm.name, day, "html"))
    if len(found.themes):
        wide, narrow = st.columns([3, 1])
        with wide, st.card(t("From its peers' PD to its own")):
            _themes(found)
        with narrow:
            _outlook(found)
    elif found.figures.empty:
        blocks.small(*found.reasons)
    left, right = st.columns(2)
    with left, st.card(t("Its own figures")):
        _figures(found.figures)
    with right:
        # What an old run recorded may name no tie, though the firm has some.
        if len(found.neighbours) or found.pd_without_reasons is not None:
            with st.card(t("Its ties"), height="content"):
                _ties(found.neighbours)
        with st.card(t("Past cases like it")):
            _cases(found.similar)


def prepare(firm: Match, watch: Watchlist) -> None:
    explainer.explain(firm.uid, *_model(watch))


def version(day: date) -> str:
    """Changes with the facts, and with the run that answers for ``day``."""
    watch = workspace.watchlist(day)
    return f"{watch and watch.run.id} {workspace.state().version}"


def _model(watch: Watchlist) -> tuple[date | None, str]:
    return workspace.named_day(watch.as_of), version(watch.as_of)


def _themes(found: Explanation) -> None:
    steps = [
        (t("Peers' median"), formats.probability(found.peers_pd), None),
        *(
            (row["label"], points(row["contribution"], "+"), row["facts"])
            for row in found.themes.to_dict("records")
        ),
        (t("This firm"), formats.probability(found.pd), None),
    ]
    columns = {
        "theme": (t("Theme"), "text"),
        "points": (t("Points of PD"), "figure"),
        "facts": (t("What stands out"), "prose"),
    }
    table("themes", pd.DataFrame(steps, columns=list(columns)), columns)


def _outlook(found: Explanation) -> None:
    if len(found.curve):
        with st.card(t("PD by horizon"), height="content"):
            marks = found.curve["extrapolated"].map({True: "*", False: ""})
            rows = found.curve.assign(pd=found.curve["pd"].map(formats.probability) + marks)
            table("curve", rows, {"months": (t("Months ahead"), "count"), "pd": (t("PD"), "figure")})
            if found.curve["extrapolated"].any():
                blocks.small(t("* Extrapolated: the record of defaults is shorter than this horizon."))
            if found.implied_rating:
                blocks.small(t("Its PD implies a rating of {grade}.", grade=found.implied_rating))
    if len(found.flags):
        with st.card(t("On watch whatever its rank"), height="content"):
            blocks.small(*found.flags["text"])


def _figures(rows: pd.DataFrame) -> None:
    columns = {
        "label": (t("Indicator"), "text"),
        "value": (t("This firm"), "figure"),
        "period": (t("Accounts of"), "day"),
        "peers": (t("Peers' median"), "figure"),
        "pd_without": (t("PD if like peers"), "risk"),
    }
    table("figures", rows.assign(label=rows["factor"].map(factor)), columns, size=16)


def _ties(rows: pd.DataFrame) -> None:
    rows = rows.assign(
        id=rows["uid"].where(rows["uid"].str.startswith(_PARTIES)),
        relation=rows["relation"].map(roles).mask(rows["in_default"], t("In default")),
    )
    columns = {
        "name": (t("Name"), "link"),
        "relation": (t("Link"), "note"),
        "pd": (t("PD"), "risk"),
        "pd_without": (t("PD without it"), "risk"),
    }
    empty = t("It has no ties on this date.")
    table("ties", rows, columns, on_open=lambda uid: address.go("company", firm=uid), size=6, empty=empty)


def _cases(rows: pd.DataFrame) -> None:
    columns = {
        "name": (t("Name"), "link"),
        "period_end": (t("Accounts of"), "day"),
        "defaulted": (t("Defaulted"), "day"),
    }
    table("cases", rows, columns, on_open=open_company)
