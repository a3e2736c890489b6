"""How full each limit is, and the net assets that the limits are shares of."""

from pathlib import Path

import pandas as pd
import streamlit as st

from kg import formats
from kg.dates import as_date
from kg.language import t
from risk.portfolio.limits import kind_in_words
from risk.portfolio.settings import workspace_file
from risk.reports.fund_glance import Glance
from risk.reports.fund_words import on_limits
from risk.reports.limit_checks import set_net_assets
from ui.explorer import address, blocks
from ui.explorer.table import downloads, open_company, table
from ui.explorer.views import shared

_AMOUNT = "net-assets"


def show(quick: Glance) -> None:
    wide, narrow = st.columns([2.4, 1])
    with wide, blocks.guard():
        _usage(quick)
    with wide, st.card(t("The limits in force"), height="content"):
        blocks.small(*quick.rules())
        file = "/".join(workspace_file(Path()).parts)
        blocks.small(t("They are set in the workspace's file `{file}`, which opens in Notepad.", file=file))
    with narrow, st.card(t("Net assets"), height="content"):
        _net_assets(quick)


def _usage(quick: Glance) -> None:
    rows, notes = quick.limits()
    if rows.empty:
        blocks.notice(t("No limit is checked. Each is a share of a fund's net assets, so give those first."))
        return
    tools = st.container(horizontal=True, vertical_alignment="center")
    with tools:
        blocks.notice(on_limits(rows, None)[0], "error" if rows["breached"].any() else "success")
    rows = rows.assign(
        firm=rows["id"].where(rows["limit"] == "issuer"),
        limit=rows["limit"].map(kind_in_words),
        state=rows["breached"].map({True: t("Breached")}),
    )
    columns = {
        "subject": (t("Limit on"), "link"),
        "state": (t("State"), "chip"),
        **({"fund": (t("Fund"), "note")} if quick.rows["fund"].nunique() > 1 else {}),
        "limit": (t("Kind"), "text"),
        "amount": (t("Market value"), "money"),
        "share": (t("Of net assets"), "percent"),
        "most": (t("At most"), "percent"),
        "room": (t("Room left"), "money"),
    }
    rows = table("limits", rows, columns, key="firm", on_open=open_company)
    blocks.small(*shared.remarks(notes))
    with tools:
        saved = {**columns, "fund": (t("Fund"), "text")}
        downloads(rows, saved, f"limits-{quick.book.day}", title=t("Limits, the fullest first"), notes=notes)


def _net_assets(quick: Glance) -> None:
    known = pd.Series(dtype=float)
    with blocks.guard():
        known = quick.net_assets()
    blocks.details({str(fund): formats.money(amount) or t("not given") for fund, amount in known.items()})
    funds = {fund: fund for fund in sorted(quick.rows["fund"].unique())}
    fund = address.choice(st.selectbox, t("For the fund"), "assets_of", funds)
    st.text_input(t("Net assets in yuan"), key=_AMOUNT, placeholder="50亿", persist_state="session")
    address.text(t("From the day"), "assets_from", placeholder=str(quick.book.day))
    st.button(t("Save"), on_click=blocks.attempt, args=(_save, quick, fund))


def _save(quick: Glance, fund: str) -> None:
    day = as_date(address.get("assets_from").strip() or quick.book.day)
    set_net_assets(quick.book, fund, st.session_state[_AMOUNT], day)
    st.session_state[_AMOUNT] = ""
