"""How a portfolio's tables are headed, and their workbook."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

import pandas as pd

from kg.headings import Column, Columns, column
from kg.language import phrase, t
from risk.portfolio.limits import kind_in_words
from risk.reports.workbook import AMBER, GREY, PINK, RED, Shading, Sheet, Style, workbook

COLUMNS: Columns = {
    "fund": Column(phrase("fund"), "name", 28),
    "figure": Column(phrase("figure"), "name"),
    "sum": Column(phrase("amount"), "money"),
    "before": Column(phrase("base case"), "money"),
    "after": Column(phrase("this case"), "money"),
    "difference": Column(phrase("difference"), "money"),
    "error": Column(phrase("simulation error"), "money"),
    "amount": Column(phrase("holding"), "money"),
    "unscored": Column(phrase("of which has no PD"), "money"),
    "market_value": Column(phrase("market value held"), "money"),
    "var_99": Column(phrase("VaR 99%"), "money"),
    "es_99": Column(phrase("ES 99%"), "money"),
    "var_99_error": Column(phrase("VaR ±"), "money"),
    "es_99_error": Column(phrase("ES ±"), "money"),
    "es_99_share": Column(phrase("ES to net assets"), "share"),
    "base_pd": Column(phrase("base pd"), "pd"),
    "base_expected_loss": Column(phrase("base expected loss"), "money"),
    "base_var_99": Column(phrase("base VaR 99%"), "money"),
    "base_es_99": Column(phrase("base ES 99%"), "money"),
    "level": Column(phrase("confidence"), "share"),
    "var": Column(phrase("VaR"), "money"),
    "var_error": Column(phrase("VaR ±"), "money"),
    "es": Column(phrase("ES"), "money"),
    "es_error": Column(phrase("ES ±"), "money"),
    "stage": Column(phrase("stage"), "whole", 7),
    "rule_text": Column(phrase("why this stage"), "prose", 36),
    "lifetime_loss": Column(phrase("loss for life"), "money"),
    "provision": Column(phrase("provision"), "money"),
    "security": Column(phrase("bond"), "name"),
    "code": Column(phrase("bond code")),
    "maturity": Column(phrase("matures on"), "date"),
    "seniority": Column(phrase("seniority"), "term", 13),
    "loss_rate": Column(phrase("loss rate"), "share", 8),
    "guarantor": Column(phrase("guarantor"), "name"),
    "cover": Column(phrase("share guaranteed"), "share"),
    "basis": Column(phrase("pd from"), "term"),
    "model_pd": Column(phrase("pd by the model"), "pd"),
    "first_held": Column(phrase("first held"), "date"),
    "currency": Column(phrase("currency"), "grade"),
    "foreign_amount": Column(phrase("not in the totals"), "whole", 14),
    "limit": Column(phrase("limit by"), "term", words=kind_in_words),
    "subject": Column(phrase("limit on"), "name"),
    "most": Column(phrase("at most"), "share"),
    "room": Column(phrase("room left"), "money"),
    "breached": Column(phrase("breached"), "yes"),
    "brings_down": Column(phrase("issuers brought down"), "whole"),
    "through_ties": Column(phrase("pd by ties alone"), "pd"),
}
LIMIT_COLUMNS: Columns = {
    **COLUMNS,
    "amount": Column(phrase("market value held"), "money"),
    "base_share": Column(phrase("share before"), "pd"),
    "share": Column(phrase("share of net assets"), "pd"),
}
#: Each table's sheet and title. One with no rows is left out.
TITLES = {
    "funds": (phrase("By fund"), phrase("Each fund by itself")),
    "issuers": (phrase("By issuer"), phrase("Each issuer's share of the losses")),
    "groups": (phrase("By group"), phrase("Each group's share of the losses")),
    "stages": (phrase("Stages"), phrase("Expected credit loss by stage")),
    "positions": (phrase("Positions"), phrase("Each position, with its stage")),
    "limits": (phrase("Limits"), phrase("Limits, the fullest first")),
    "costliest": (phrase("Costliest defaults"), phrase("The single defaults that would cost us most")),
    "underrated": (phrase("Weak through ties"), phrase("Firms that their ties make riskier than their PD")),
    "unjudged": (phrase("Not judged"), phrase("Holdings that have no PD")),
}
_LEFT_OUT = ["flags", "rule", "entry", "text"]
_STYLES: Mapping[str, Style] = {
    "es_99": {"bold": True},
    "id": {"font_color": GREY},
    "breached": {"font_color": RED, "bold": True},
}
_SHADINGS = (Shading("share", "breached"), Shading("unscored", "unscored", ">0", AMBER))


def fund_workbook(
    title: str,
    headlines: Sequence[str],
    notes: Sequence[str],
    overview: pd.DataFrame,
    tables: Mapping[str, pd.DataFrame],
) -> bytes:
    sheets = [_sheet(name, tables[name]) for name in TITLES if len(tables[name])]
    totals = [
        Sheet(
            "", t("In all"), overview, COLUMNS, {"figure": {"indent": 0, "text_wrap": False, "shrink": True}}
        ),
        Sheet("", t("The loss distribution"), tables["distribution"], COLUMNS),
    ]
    return workbook(title, sheets, headlines, notes, totals=totals, summary_first=True)


def costliest_workbook(table: pd.DataFrame, fund: str | None, day: date, notes: Sequence[str]) -> bytes:
    """Of what ``costliest`` gives."""
    scope = t("{funds}, as of {day}.", funds=fund or t("All funds"), day=day)
    return workbook(t(TITLES["costliest"][1]), [_sheet("costliest", table)], [scope], notes)


def _sheet(name: str, table: pd.DataFrame) -> Sheet:
    styles = {**_STYLES, **{key: {"font_color": GREY} for key in table if key.startswith("base_")}}
    own = LIMIT_COLUMNS if name == "limits" else COLUMNS
    columns = {key: column(key, own) for key in table}
    # A heading in Chinese, with its unit, needs more room than the amount.
    wider = {key: replace(about, width=15) for key, about in columns.items() if about.kind == "money"}
    return Sheet(
        t(TITLES[name][0]),
        t(TITLES[name][1]),
        table.drop(columns=["id", *_LEFT_OUT], errors="ignore"),
        columns=columns | wider,
        styles=styles,
        fills={"stage": {2: AMBER, 3: PINK}},
        shadings=_SHADINGS,
        unprinted=["var_99"] if name == "positions" else [],
    )
