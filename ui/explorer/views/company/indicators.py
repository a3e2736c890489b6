"""A firm's figures against its peers."""

from datetime import date
from functools import partial

import streamlit as st

from kg import formats
from kg.formats import money
from kg.language import t
from kg.search import Match
from risk.features import declared
from risk.reports import charts
from risk.reports.reasons import in_units
from ui.explorer import address, blocks, canvas, workspace
from ui.explorer.table import table
from ui.explorer.words import factor

_FIRST = "debt_ratio"


def show(firm: Match, day: date) -> None:
    dossier = workspace.dossier(day)
    rows = dossier.indicators(firm.id)
    if rows.empty:
        blocks.notice(t("No statement of it was known by this date. Load its accounts on the Data page."))
        return
    names = list(rows["id"])
    chosen = next(name for name in (address.get("indicator"), _FIRST, names[0]) if name in names)
    figure = partial(_figure, dossier.currency)
    figures = {column: list(map(figure, names, rows[column])) for column in ("value", "median")}
    columns = {
        "label": (t("Indicator"), "link"),
        "period_end": (t("Accounts of"), "day"),
        "value": (t("This firm"), "figure"),
        "median": (t("Peers' median"), "figure"),
        "below": (t("Peers below it"), "share"),
    }
    left, right = st.columns([1.15, 1])
    with left, st.card(t("Against its peers"), caption=t("Click an indicator to see its history.")):
        shown = rows.assign(label=rows["id"].map(factor), **figures)
        table("indicators", shown, columns, on_open=_choose, selected=chosen, size=40)
    with right, st.container(border=True, key="panel", gap="xsmall"):
        blocks.subject(factor(chosen))
        blocks.small(t("The line is this firm; the band holds the middle half of its peers."))
        trend, is_rate = dossier.trend(firm.id, chosen), declared(chosen).unit == "percent"
        canvas.draw(charts.among_peers(trend, charts.days("period_end"), percent=is_rate), height=340)


def _choose(indicator: str) -> None:
    address.put(indicator=indicator)


def _figure(currency: str, indicator: str, value: float) -> str:
    if formats.missing(value):
        return ""
    unit = declared(indicator).unit
    return money(value, currency) if unit == "money" else in_units(unit, value)
