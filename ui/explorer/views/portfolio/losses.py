"""The loss distribution, and who has what share of it."""

import pandas as pd
import streamlit as st

from kg.formats import money
from kg.language import t
from risk.reports import Portfolio
from risk.reports.fund_charts import loss_distribution
from ui.explorer import address, blocks, canvas, freshness
from ui.explorer.table import Columns, downloads, filled, open_company, table
from ui.explorer.views import shared


def overview(result: Portfolio) -> None:
    wide, narrow = st.columns([1.7, 1])
    with wide, st.card(t("The loss distribution")):
        if result.bands.empty:
            blocks.small(t("No holding has a PD and is not in default, so there is no distribution."))
        else:
            canvas.draw(loss_distribution(result), height=320)
    with narrow, st.card(t("In words")):
        for line in result.headlines():
            blocks.small(line)
    if len(result.funds) > 1:
        with st.card(t("Each fund by itself"), caption=t("Their tails do not add up.")):
            _funds(result)
    with st.grid(2, min_column_width=420):
        with st.card(t("Expected credit loss by stage")):
            _stages(result)
        with st.card(t("Holdings that have no PD")):
            _unjudged(result)
    with st.expander(t("What these figures assume")):
        blocks.small(*shared.remarks(result.notes))


def issuers(result: Portfolio) -> None:
    rows = result.of_shortfall(result.issuers)
    tools = st.container(horizontal=True, vertical_alignment="center")
    failed = rows["pd"] == 1
    with tools:
        if failed.any() and address.flag(t("Leave out those in default"), "living"):
            rows = rows[~failed]
    columns = {
        "name": (t("Issuer"), "link"),
        "amount": (t("We hold"), "money"),
        "pd": (freshness.dated(t("PD that counts"), result.scored_on), "risk"),
        **_shares(),
    }
    _listed(result, "issuers", rows, columns, tools, t("Each issuer's share of the losses"))


def groups(result: Portfolio) -> None:
    rows = result.of_shortfall(result.groups)
    tools = st.container(horizontal=True, vertical_alignment="center")
    columns = {
        "name": (t("Head of the group"), "link"),
        "issuers": (t("Issuers held"), "count"),
        "amount": (t("We hold"), "money"),
        **_shares(),
    }
    _listed(result, "groups", rows, columns, tools, t("Each group's share of the losses"))


def _shares() -> Columns:
    return {
        "expected_loss": (t("Expected loss"), "money"),
        "var_99": (t("99% value at risk"), "money"),
        "es_99": (t("99% expected shortfall"), "money"),
        "share": (t("Share of the shortfall"), "percent"),
    }


def _listed(
    result: Portfolio,
    name: str,
    rows: pd.DataFrame,
    columns: Columns,
    tools: st.delta_generator.DeltaGenerator,
    title: str,
) -> None:
    advice = t(
        "A share is the mean loss in the years that make the figure. Those of the value at risk rest on few "
        "years, so steer by the shortfall."
    )
    on_open = open_company if name == "issuers" else lambda uid: address.go("company", firm=uid)
    rows = table(name, rows, columns, on_open=on_open, size=20)
    blocks.small(advice)
    with tools:
        st.space("stretch")
        downloads(rows, columns, f"{name}-{result.as_of}", title=title, notes=[result.title, advice])


def _funds(result: Portfolio) -> None:
    columns = {
        "fund": (t("Fund"), "link"),
        "amount": (t("We hold"), "money"),
        "unscored": (t("With no PD"), "money"),
        "expected_loss": (t("Expected loss"), "money"),
        "var_99": (t("99% value at risk"), "money"),
        "es_99": (t("99% expected shortfall"), "money"),
        "es_99_share": (t("ES to net assets"), "percent"),
        "provision": (t("Provision"), "money"),
    }
    rows = result.funds
    table("funds", rows, filled(rows, columns), key="fund", on_open=lambda fund: address.choose(fund=fund))


def _stages(result: Portfolio) -> None:
    names = {1: t("1: no rise in risk"), 2: t("2: the risk has risen"), 3: t("3: in default")}
    rows = result.stages.assign(stage=result.stages["stage"].map(names))
    columns = {
        "stage": (t("Stage"), "text"),
        "amount": (t("We hold"), "money"),
        "expected_loss": (t("Expected loss"), "money"),
        "provision": (t("Provision"), "money"),
    }
    table("stages", rows, columns)


def _unjudged(result: Portfolio) -> None:
    columns = {"issuer": (t("Issuer"), "link"), "why": (t("Why"), "why"), "amount": (t("We hold"), "money")}
    table("unjudged", result.unjudged, columns, on_open=open_company, size=3)
    if result.unscored:
        text = t("These {amount} are in no loss. An override on a firm's page gives it a PD.")
        blocks.small(text.format(amount=money(result.unscored)))
