"""The search, the headline figures and the tabs."""

from datetime import date

import pandas as pd
import streamlit as st

from kg import formats
from kg.formats import money
from kg.language import t
from kg.search import Match
from risk.reports import Watchlist
from ui.explorer import address, blocks, drawing, finder, freshness, network, workspace
from ui.explorer.views.company import bonds, explanation, indicators, overview
from ui.explorer.words import amounts, titled


def show() -> None:
    day = address.as_of()
    firm = finder.chosen(day)
    title, tools = st.columns([3, 2], vertical_alignment="bottom")
    with tools, st.container(horizontal=True, horizontal_alignment="right", wrap=False):
        text = finder.search_box()
    if text or not firm:
        with title:
            blocks.heading(t("Company"), t("Search by any name, former name, credit code or bond code."))
        finder.offer(text, day)
        return
    if firm.label != "Company":
        with title:
            blocks.heading(firm.name, t(firm.label))
        _neighbourhood(firm, day)
        return
    with st.spinner(t("Reading the graph for this date…"), show_time=True):
        profile, watch = workspace.dossier(day).profiles.loc[firm.id], workspace.watchlist(day)
    with title:
        blocks.heading(firm.name, " · ".join(profile[["ownership", "industry", "region"]].dropna()))
    freshness.warn(watch, day)
    _totals(firm, day, profile, watch)
    views = {
        "overview": (t("Overview"), overview.show),
        "indicators": (t("Indicators"), indicators.show),
        "bonds": (t("Bonds"), bonds.show),
        "neighbourhood": (t("Neighbourhood"), _neighbourhood),
        "explanation": (t("Explanation"), explanation.show),
    }
    with address.view(views, resets=drawing.STATE) as view:
        view(firm, day)
    if watch and overview.listed(watch, firm):
        explanation.prepare(watch)


def _totals(firm: Match, day: date, profile: pd.Series, watch: Watchlist | None) -> None:
    standing, row = workspace.standing([firm.uid], day)[firm.uid], overview.listed(watch, firm)
    if standing.defaulted:
        scored = [(t("In default since"), formats.day(standing.defaulted), titled(profile["default_kind"]))]
    elif watch and row:
        before = formats.probability(row.previous_pd)
        among = (
            ""
            if formats.missing(row.peers)
            else t("{rank} of {count} among its peers", rank=row.peer_rank, count=row.peers)
        )
        scored = [
            (
                f"{t('PD')} · {row.grade} · {watch.scored_on}",
                formats.probability(row.pd),
                before and t("{pd} on {day}", pd=before, day=watch.since),
            ),
            (t("Risk rank"), f"{row.rank:,} / {len(watch.issuers):,}", among),
        ]
    else:
        scored = [(t("PD"), "", t("Not scored"))]
    known, foreign = profile.dropna(), workspace.dossier(day).foreign_held(firm.id).to_dict()
    blocks.tiles(
        [
            *scored,
            (t("Agency rating"), known.get("rating", ""), formats.day(known.get("rated_on"))),
            (t("Next maturity"), formats.day(known.get("next_maturity")), money(known.get("next_amount"))),
            (t("We hold"), money(standing.held) if standing.held else "", amounts(foreign)),
            (t("Latest statement"), formats.day(known.get("statement")), ""),
        ]
    )


def _neighbourhood(firm: Match, day: date) -> None:
    network.show([], day, around=firm.uid)
