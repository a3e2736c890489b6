"""Financial statements."""

import pandas as pd

from kg.columns import among
from kg.facts.claims import Claims
from kg.facts.companies import describe
from kg.facts.parties import firm, key
from kg.readers.table import Table

#: Months from a period's end to the legal deadline of its report: 30 April, 31 August, 31 October, 30 April.
_MONTHS_TO_DEADLINE = {3: 1, 6: 2, 9: 1, 12: 4}


def statements(claims: Claims, table: Table) -> pd.Series:
    table.require("company", "credit_code", "company_id")
    table.require("period_end")
    uid = firm(claims, table, publication(table))
    describe(claims, table, uid)
    report_figures(claims, table, uid)
    return uid


def publication(table: Table) -> pd.Series:
    """The day each row's report was published, or else was due."""
    months = table["period_end"].to_numpy().astype("datetime64[M]")
    wait = _months(table).map(_MONTHS_TO_DEADLINE).fillna(4).to_numpy("int64")
    due = pd.Series((months + wait + 1).astype("datetime64[s]"), index=table.values.index) - pd.Timedelta(
        days=1
    )
    # In a list of bonds, the announcement date is the bond's.
    return due if table.kind == "bonds" else table["published"].fillna(due)


def report_figures(claims: Claims, table: Table, uid: pd.Series) -> None:
    period, known = table["period_end"], publication(table)
    table.refuse(known < period, "published", "a report cannot be published before its period ends")
    statement = "Statement:" + key(uid) + "|" + period.dt.strftime("%Y-%m-%d")
    parent = (table["report_type"] == "parent") & among(
        statement, statement[table["report_type"] != "parent"]
    )
    if parent.any():
        claims.notes.append(
            f"{table.place}: {parent.sum():,} parent-only statements gave way to consolidated ones."
        )
    # A row with no figure is a vendor's placeholder for a report that does not exist.
    filled = table.figures.notna().any(axis="columns") | table["audit_opinion"].notna()
    statement = statement.where(filled & ~parent)
    if table.kind == "statements":
        rows = pd.concat([statement, known, table.figures], axis="columns", ignore_index=True).dropna(
            subset=0
        )
        twice = rows[rows.duplicated([0, 1], keep=False)].drop_duplicates().duplicated([0, 1])
        table.refuse(
            twice, "period_end", "an earlier row gives other figures for this firm and period. Remove one"
        )
    about = {"months": _months(table), "audited": table["audited"], "audit_opinion": table["audit_opinion"]}
    claims.node("Statement", statement, known, period_end=period, **about, **dict(table.figures.items()))
    claims.edge("REPORTED", uid, statement, known, weak=True)


def _months(table: Table) -> pd.Series:
    """Chinese reports run from 1 January.

    A period that ends in another month than a quarter's is a fiscal year.
    """
    month = table["period_end"].dt.month
    return table["months"].fillna(month.where(month.isin(_MONTHS_TO_DEADLINE), 12))
