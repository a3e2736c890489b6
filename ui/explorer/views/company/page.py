"""The search, the memo and the tabs."""

from datetime import date

import streamlit as st

from kg.language import t
from kg.search import Match
from ui.explorer import address, blocks, drawing, explainer, finder, freshness, network, workspace
from ui.explorer.views import shared
from ui.explorer.views.company import (
    bonds,
    events,
    explanation,
    headline,
    indicators,
    notes,
    overview,
    reads,
    spread,
)


def show() -> None:
    day = address.as_of()
    title, tools = st.columns([3, 2], vertical_alignment="bottom")
    tools = tools.container(horizontal=True, horizontal_alignment="right", vertical_alignment="bottom")
    with tools:
        text = finder.search_box()
    firm = None if text else finder.chosen(day)
    if firm is None:
        with title:
            blocks.heading(t("Company"), t("Search by any name, former name, credit code or bond code."))
        with blocks.guard():
            finder.offer(text, day)
    elif firm.label != "Company":
        with title:
            blocks.heading(firm.name, t(firm.label))
        _neighbourhood(firm, day)
    else:
        with st.spinner(t("Reading the graph for this date…")):
            about = headline.subtitle(firm, day)
        with title:
            blocks.heading(firm.name, about)
        with tools:
            _memo(firm, day)
        _company(firm, day)


def _memo(firm: Match, day: date) -> None:
    about = firm.uid, workspace.named_day(day), explanation.version(day), shared.basis(day)
    name = shared.file_name(firm.name, day, "docx")
    blocks.download(t("Memo"), lambda: explainer.memo(*about), name, t("A credit memo for Word."))


def _company(firm: Match, day: date) -> None:
    watch = workspace.watchlist(day)
    freshness.warn(watch, day)
    headline.show(firm, day, watch)
    views = {
        "overview": (t("Overview"), overview.show),
        "indicators": (t("Indicators"), indicators.show),
        "bonds": (t("Bonds"), bonds.show),
        "spread": (t("Spread"), spread.show),
        "events": (t("Events"), events.show),
        "notes": (t("Our notes"), notes.show),
        "neighbourhood": (t("Neighbourhood"), _neighbourhood),
        "explanation": (t("Explanation"), explanation.show),
    }
    with address.view(views, resets=drawing.STATE) as view, blocks.guard():
        view(firm, day)
    if watch and reads.listed(watch, firm):
        explanation.prepare(firm, watch)


def _neighbourhood(firm: Match, day: date) -> None:
    network.show([], day, around=firm.uid)
