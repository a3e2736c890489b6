"""The funds under a shipped scenario, or under one that is put together on the page."""

from datetime import date
from typing import Any

import streamlit as st

from kg.language import t
from risk import reports
from risk.portfolio.accounts import POSTINGS
from risk.portfolio.scenario import TITLES
from risk.reports import Portfolio
from risk.reports.fund_glance import Glance
from ui.explorer import address, blocks, freshness, waiting, worker, workspace
from ui.explorer.table import open_company, table
from ui.explorer.views import shared
from ui.explorer.words import factor, titled

_OWN, _COSTLIEST = "own", "costliest"
#: In the address while her own scenario stands as it was run. Any change takes it out.
_RUN = "run"


def show(quick: Glance, day: date, fund: str | None, base: Portfolio | None) -> None:
    choices = {
        _COSTLIEST: t("The single defaults that would cost us most"),
        **{name: t(title) for name, title in TITLES.items()},
        _OWN: t("Our own scenario"),
    }
    tools = st.container(horizontal=True, vertical_alignment="bottom")
    with tools:
        chosen = address.choice(st.selectbox, t("Scenario"), "scenario", choices, width=380)
    if chosen == _COSTLIEST:
        if base:
            _costliest(base)
        return
    if scenario := _own(quick) if chosen == _OWN else chosen:
        asked = worker.start(shared.basis(day), reports.stress, scenario, workspace.named_day(day), fund=fund)
        if result := waiting.ready(asked, t("Working the scenario through…")):
            _compared(result)
            with tools:
                name = shared.file_name(result.title, day, "xlsx")
                blocks.download(t("This scenario in Excel"), result.to_xlsx, name)


def _own(quick: Glance) -> dict[str, Any] | None:
    """The entries of a scenario's file, once she has asked to run it."""
    with st.container(border=True):
        with st.grid(4):
            who = _who(quick)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            kind, terms = _what()
            options: dict[str, Any] = {
                "min_value": 0.0,
                "max_value": 100.0,
                "step": 5.0,
                "format": "%g",
                "width": 190,
            }
            options |= {"placeholder": t("as it is"), "resets": [_RUN]}
            rate = address.number(t("Senior bonds lose, %"), "loss_rate", **options)
            st.button(t("Run"), type="primary", on_click=address.put, kwargs={_RUN: "true"})
        blocks.small(t("The firms must fit every box that is filled in. With none, it is all firms."))
    if not address.get(_RUN):
        return None
    if kind == "default" and not who:
        blocks.notice(t("Say who defaults."), "warning")
        return None
    if kind == "figures" and not any(terms["change"].values()):
        blocks.notice(t("Give a change other than zero."), "warning")
        return None
    return {kind: who | terms} | ({} if rate is None else {"loss_rates": {"senior": f"{rate}%"}})


def _who(quick: Glance) -> dict[str, Any]:
    who: dict[str, Any] = {}
    with st.container(gap="xsmall"):
        name = address.text(t("Firm"), "who", resets=[_RUN], placeholder=t("Name, former name or code"))
        if name:
            is_group = address.flag(t("With its whole group"), "whole_group", resets=[_RUN])
            who["groups" if is_group else "firms"] = [name]
    for trait, names in quick.traits().items():
        choices = {name: name for name in names}
        if choices and (wanted := address.several(titled(trait), trait, choices, resets=[_RUN])):
            who[trait] = wanted
    return who


def _what() -> tuple[str, dict[str, Any]]:
    kinds = {"worsen": t("Riskier"), "figures": t("Worse accounts"), "default": t("Default today")}
    kind = address.choice(st.segmented_control, t("What befalls them"), "shock", kinds, resets=[_RUN])
    box: dict[str, Any] = {"resets": [_RUN], "format": "%g", "width": 170}
    if kind == "worsen":
        bounds: dict[str, Any] = {"default": 2.0, "min_value": 1.0, "max_value": 1000.0, "step": 1.0}
        return kind, {"times": address.number(t("Times the rate of default"), "times", **bounds, **box)}
    if kind == "figures":
        items = {name: factor(name) for name in POSTINGS}
        item = address.choice(st.selectbox, t("Indicator"), "item", items, resets=[_RUN], width=220)
        bounds = {"default": -30.0, "min_value": -100.0, "max_value": 300.0, "step": 10.0}
        by = address.number(t("Changes by, %"), "by", **bounds, **box)
        return kind, {"change": {item: by and f"{by}%"}}
    return kind, {}


def _compared(result: Portfolio) -> None:
    with st.grid(2, min_column_width=420):
        with st.card(t("Beside the base case")):
            columns = {
                "figure": ("", "text"),
                "before": (t("Base case"), "money"),
                "after": (t("This scenario"), "money"),
                "difference": (t("Difference"), "money"),
            }
            table("compared", result.overview(), columns)
        with st.card(t("What the scenario does")):
            for line in shared.remarks(result.effects):
                blocks.small(line)
    with st.card(t("The issuers that it hits hardest")):
        columns = {
            "name": (t("Issuer"), "link"),
            "amount": (t("We hold"), "money"),
            "base_pd": (freshness.dated(t("PD that counts"), result.scored_on), "risk"),
            "pd": (t("PD in the scenario"), "risk"),
            "expected_loss": (t("Expected loss"), "money"),
            "rise": (t("Of which new"), "money"),
            "es_99": (t("99% expected shortfall"), "money"),
        }
        table("hit", result.hardest_hit(), columns, on_open=open_company, size=10)


def _costliest(result: Portfolio) -> None:
    columns = {
        "name": (t("If this firm defaults"), "link"),
        "loss": (t("We lose"), "money"),
        "holding": (t("We hold of the firm itself"), "money"),
        "brings_down": (t("Other issuers of ours that fall"), "count"),
        "pd": (freshness.dated(t("PD that counts"), result.scored_on), "risk"),
    }
    empty = t("No single default would cost us anything.")
    table("costliest", result.costliest, columns, on_open=open_company, empty=empty)
