"""What the market charges a firm, now and over time."""

from datetime import date

import streamlit as st

from kg.language import joined, t
from kg.search import Match
from risk.reports import firm_charts
from risk.reports.firm_words import spread_words
from ui.explorer import blocks, canvas, workspace
from ui.explorer.table import filled, table


def show(firm: Match, day: date) -> None:
    dossier = workspace.dossier(day)
    history, valuations = dossier.spread_history(firm.id), dossier.valuations(firm.id)
    if history.empty and valuations.empty:
        blocks.notice(t("No valuation of its bonds was known by this date. Load some on the Data page."))
        return
    blocks.notice(joined(spread_words(dossier.spread(firm.id)), " "))
    if drawn := firm_charts.spread_history(history):
        chart, title = drawn
        with st.card(title):
            canvas.draw(chart, height=280)
    columns = {
        "name": (t("Bond"), "text"),
        "bond": (t("Code"), "text"),
        "date": (t("Valued on"), "day"),
        "price": (t("Clean price"), "number"),
        "yield": (t("Yield, %"), "number"),
        "grade": (t("Market-implied grade"), "grade"),
    }
    if len(valuations):
        with st.card(t("Each bond's last valuation")):
            table("valuations", valuations, filled(valuations, columns), size=10)
