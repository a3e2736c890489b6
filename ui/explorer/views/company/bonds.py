"""A firm's bonds, and when they fall due."""

from datetime import date

import streamlit as st

from kg.formats import money
from kg.language import t
from kg.search import Match
from kg.totals import side_by_side
from ui.explorer import blocks, canvas, workspace
from ui.explorer.table import filled, table


def show(firm: Match, day: date) -> None:
    bonds = workspace.dossier(day).bonds(firm.id)
    if bonds.empty:
        blocks.notice(t("No bond of it was known by this date. Load a list of bonds on the Data page."))
        return
    rows = bonds.assign(size=list(map(money, bonds["amount"], bonds["currency"].fillna("CNY"))))
    rows["held_foreign"] = [side_by_side(held) or None for held in bonds["held_foreign"]]
    columns = {
        "code": (t("Code"), "text"),
        "name": (t("Name"), "text"),
        "state": (t("State"), "term"),
        "start": (t("Start"), "day"),
        "maturity": (t("Maturity"), "day"),
        "defaulted": (t("Defaulted"), "day"),
        "size": (t("Amount"), "figure"),
        "coupon": (t("Coupon, %"), "number"),
        "held": (t("We hold"), "money"),
        "held_foreign": (t("Held, not in yuan"), "figure"),
    }
    ladder = workspace.dossier(day).falling_due(firm.id)
    left, right = st.columns([2.7, 1])
    with left, st.card(t("Bonds")):
        table("bonds", rows, filled(rows, columns))
    with right, st.card(t("Falling due, by year"), height="content"):
        if ladder.empty:
            blocks.small(t("No bond with a known maturity is outstanding."))
        else:
            canvas.bars(ladder, list(map(money, ladder)))
