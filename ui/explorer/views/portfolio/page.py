"""The fund, the headline figures and the tabs. What needs no simulation is drawn first."""

from collections.abc import Hashable
from datetime import date

import streamlit as st

from kg import formats
from kg.formats import money
from kg.language import language, t
from kg.totals import side_by_side
from risk import reports
from risk.reports import Portfolio
from risk.reports.fund_glance import Glance, glance
from ui.explorer import address, blocks, freshness, waiting, worker, workspace
from ui.explorer.views import shared
from ui.explorer.views.portfolio import limits, losses, maturities, scenarios


def show() -> None:
    day = address.as_of()
    title, tools = st.columns([1, 1], vertical_alignment="bottom")
    with title:
        blocks.heading(t("Portfolio"), t("What defaults can cost the funds within 12 months."))
    if workspace.holdings(day).empty:
        shared.offer_data(t("No holdings were known on {day}.", day=day), t("Go to Data"))
        return
    tools = tools.container(horizontal=True, horizontal_alignment="right", vertical_alignment="bottom")
    with tools:
        fund = shared.fund_choice(day)
    with blocks.guard():
        basis = shared.basis(day)
        with st.spinner(t("Reading the holdings…")):
            quick = _glance(basis, day, fund, language())
        _cautions(quick, day)
        result, pending = None, None
        if not quick.awaits_scoring:
            with blocks.guard():
                asked = worker.start(basis, reports.portfolio, workspace.named_day(day), fund=fund)
                result = waiting.soon(asked)
                pending = None if result else asked
        _totals(quick, result)
        if result:
            with tools:
                blocks.download(
                    t("Whole workbook"), result.to_xlsx, shared.file_name(result.title, day, "xlsx")
                )
        _tabs(quick, result, day, fund)
        if pending:
            waiting.announce(pending, t("Simulating the year's defaults…"))


def _cautions(quick: Glance, day: date) -> None:
    if (scoring := quick.book.scoring) is None:
        text = t("No model had scored the issuers by {day}.", day=day)
        shared.offer_data(text, t("Train one"), tab="train")
    elif quick.awaits_scoring or scoring.warning:
        freshness.warn(workspace.watchlist(day), day)


def _totals(quick: Glance, result: Portfolio | None) -> None:
    foreign = t("and {amount}", amount=side_by_side(quick.foreign)) if quick.foreign else ""
    held = " ".join(filter(None, [formats.count(quick.issuers, "issuer"), foreign]))
    left_out = t("{amount} held has no PD", amount=money(quick.unscored)) if quick.unscored else ""
    totals = result.totals if result else {}
    dated = f" · {quick.book.scoring.scored_on}" if quick.book.scoring and not quick.awaits_scoring else ""

    def simulated(name: str) -> tuple[str, str]:
        error = money(totals.get(f"{name}_error"))
        return money(totals.get(name)), error and f"± {error}"

    blocks.tiles(
        [
            (t("Held, at face value"), money(quick.total), held),
            (t("Expected loss") + dated, money(quick.expected_loss), left_out),
            (t("99% value at risk"), *simulated("var_99")),
            (t("99% expected shortfall"), *simulated("es_99")),
            (t("Provision"), money(totals.get("provision")), ""),
        ]
    )


def _tabs(quick: Glance, result: Portfolio | None, day: date, fund: str | None) -> None:
    simulated = {
        "losses": (t("Losses"), losses.overview),
        "issuers": (t("By issuer"), losses.issuers),
        "groups": (t("By group"), losses.groups),
    }
    titles = {name: title for name, (title, _) in simulated.items()}
    titles |= {"limits": t("Limits"), "maturities": t("Maturities"), "scenarios": t("Scenarios")}
    chosen, tab = address.tabs("tab", titles)
    with tab, blocks.guard():
        if chosen == "limits":
            limits.show(quick)
        elif chosen == "maturities":
            maturities.show(quick)
        elif quick.awaits_scoring:
            blocks.small(t("The losses need the day's PDs. Limits and maturities do not."))
        elif chosen == "scenarios":
            scenarios.show(quick, day, fund, result)
        elif result:
            simulated[chosen][1](result)


@st.cache_resource(max_entries=16, show_spinner=False)
def _glance(basis: Hashable, day: date, fund: str | None, reader: str) -> Glance:
    return glance(workspace.graph(), workspace.named_day(day), fund=fund)
