"""When the holdings fall due."""

import streamlit as st

from kg.formats import money
from kg.language import t
from risk.reports.fund_glance import Glance
from ui.explorer import address, canvas, freshness
from ui.explorer.table import downloads, filled, open_company, table


def show(quick: Glance) -> None:
    tools, with_puts = st.container(horizontal=True, vertical_alignment="center"), False
    with tools:
        if quick.falling_due()["put_date"].notna().any():
            with_puts = address.flag(t("If every put is exercised"), "puts")
    ladder, rows = quick.ladder(with_puts=with_puts), quick.falling_due(with_puts=with_puts)
    scoring = quick.book.scoring
    columns = {
        "due": (t("Falls due"), "day"),
        "issuer": (t("Issuer"), "link"),
        "security": (t("Bond"), "note"),
        **({"fund": (t("Fund"), "text")} if rows["fund"].nunique() > 1 else {}),
        "amount": (t("We hold"), "money"),
        "pd": (freshness.dated(t("PD that counts"), scoring.scored_on if scoring else None), "risk"),
    }
    columns = dict(filled(rows, columns))
    narrow, wide = st.columns([1, 2.6])
    with narrow, st.card(t("Face value, by when it falls due"), height="content"):
        canvas.bars(ladder, [money(amount) if amount else "" for amount in ladder])
    with wide, st.card(t("The next to fall due")):
        empty = t("No bond with a known maturity is outstanding.")
        rows = table("due", rows, columns, on_open=open_company, empty=empty)
    with tools:
        st.space("stretch")
        downloads(rows, columns, f"maturities-{quick.book.day}", title=t("The next to fall due"))
