"""What is known of a firm or bond itself, before looking at any other."""

import numpy as np
import pandas as pd

from kg.schema import EdgeType
from kg.snapshot import Snapshot
from risk.features.events import DAYS_A_MONTH, grades, latest
from risk.features.statements import statement_features

#: How long a downgrade, default or lawsuit counts as recent.
RECENT_MONTHS = 24

_COMMON_LAWSUIT_KINDS = 40


def company_features(snapshot: Snapshot, cases: pd.DataFrame, *, years: int = 1) -> pd.DataFrame:
    """A row for each case (``id``, ``date``), with the cases' index."""
    firms = snapshot.nodes["Company"].reindex(cases["id"]).set_axis(cases.index)
    parts = [
        firms.select_dtypes("number"),
        ((cases["date"] - firms["founded"]).dt.days / 365.25).rename("age"),
        statement_features(snapshot, cases, years=years),
        _categories(snapshot, "Company", cases),
        _ratings(snapshot, "Company", cases),
        _issuance(snapshot, cases),
        _lawsuits(snapshot, cases),
    ]
    return _joined(parts)


def bond_features(snapshot: Snapshot, cases: pd.DataFrame) -> pd.DataFrame:
    """A row for each case.

    ``balance`` is left out, as an export shows it only as it stood at the end. Terms are in whole months:
    a count of days would mark the bonds that ran over a leap day, and so smuggle in the vintage.
    """
    bonds = snapshot.nodes["Bond"].reindex(cases["id"]).set_axis(cases.index)
    parts = [
        bonds.select_dtypes("number").drop(columns="balance"),
        ((bonds["maturity"] - bonds["start"]).dt.days / DAYS_A_MONTH).round().rename("months"),
        ((bonds["maturity"] - cases["date"]).dt.days / DAYS_A_MONTH).round().rename("months_left"),
        bonds["start"].dt.year.rename("vintage"),
        _spread(snapshot).reindex(cases["id"]).set_axis(cases.index).rename("spread"),
        _categories(snapshot, "Bond", cases),
        _ratings(snapshot, "Bond", cases),
    ]
    return _joined(parts).rename(columns=lambda name: f"bond_{name.removeprefix('bond_')}")


def _joined(parts: list[pd.DataFrame | pd.Series]) -> pd.DataFrame:
    table = pd.concat(parts, axis=1).dropna(axis=1, how="all")
    table = table.loc[:, ~table.columns.duplicated()]
    return pd.concat(
        [table.select_dtypes("number").astype("float32"), table.select_dtypes(exclude="number")], axis=1
    )


def _categories(snapshot: Snapshot, label: str, cases: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for kind, edges in snapshot.edges.items():
        if kind.head == label and kind.tail in ("Industry", "Region", "Category"):
            values = snapshot.nodes[kind.tail]["name"]
            for key, rows in edges.groupby("kind" if kind.tail == "Category" else edges.get("level", 1)):
                name = key if kind.tail == "Category" else f"{kind.tail.lower()}_{key:.0f}"
                facts = pd.DataFrame(
                    {
                        "head": snapshot.nodes[label].index[rows["head"]],
                        "date": rows["known_from"],
                        "value": values.array[rows["tail"]],
                    }
                )
                columns[name] = latest(facts, cases)["value"]
    return pd.DataFrame(columns, index=cases.index)


def _ratings(snapshot: Snapshot, label: str, cases: pd.DataFrame) -> pd.DataFrame:
    history, columns = grades(snapshot, label), {}
    if history.empty:
        return pd.DataFrame(index=cases.index)
    for scale, rows in history.groupby("scale"):
        last = latest(rows, cases)
        columns["rating" if scale == "long" else f"rating_{scale}"] = last["notch"]
        if scale == "long":
            columns["rating:grade"] = last["grade"]
            columns["outlook"] = (
                last["outlook"].map({"positive": -1, "stable": 0, "negative": 1}).astype(float)
            )
    cuts = history[history["move"] > 0]
    cut = latest(cuts.assign(lost=cuts.groupby("head")["move"].cumsum()), cases)
    columns["downgrades"] = (1 - cut["months"] / RECENT_MONTHS).clip(lower=0).fillna(0)
    columns["downgrades:notches"] = cut["lost"].fillna(0)
    return pd.DataFrame(columns)


def _spread(snapshot: Snapshot) -> pd.Series:
    """Each coupon less the median of the year's issues before it, among short or among long bonds."""
    bonds = snapshot.nodes["Bond"].dropna(subset=["start", "coupon"]).sort_values("start", kind="stable")
    short = (bonds["maturity"] - bonds["start"]).dt.days <= 366
    spreads = [
        rows["coupon"] - rows.rolling("365D", on="start")["coupon"].median()
        for _, rows in bonds.groupby(short)
    ]
    return pd.concat(spreads) if spreads else bonds["coupon"]


def _issuance(snapshot: Snapshot, cases: pd.DataFrame) -> pd.DataFrame:
    """The firm's bonds, as running totals over the days on which they start and mature."""
    issued = snapshot.edges[EdgeType("Company", "ISSUED", "Bond")]
    if issued.empty:
        return pd.DataFrame(index=cases.index)
    bonds = (
        snapshot.nodes["Bond"].assign(spread=_spread(snapshot)).iloc[issued["tail"]].reset_index(drop=True)
    )
    bonds["head"] = snapshot.nodes["Company"].index[issued["head"]]
    start = bonds["start"].fillna(bonds["known_from"])
    due = np.maximum(start, bonds["maturity"] - pd.DateOffset(months=12))

    def running(since: pd.Series, size: pd.Series | int) -> pd.Series:
        steps = pd.concat(
            [bonds.assign(date=since, step=size), bonds.assign(date=bonds["maturity"], step=-size)]
        )
        steps = steps[["head", "date", "step"]].dropna().sort_values("date", kind="stable", ignore_index=True)
        return latest(steps.assign(total=steps.groupby("head")["step"].cumsum()), cases)["total"].fillna(0)

    amount = bonds["amount"].round()
    last = latest(bonds[["head", "spread"]].assign(date=start), cases, same_day=False)
    return pd.DataFrame(
        {
            "bonds": running(start, amount),
            "bonds:count": running(start, 1),
            "bonds_due": running(due, amount),
            "last_issue": last["months"],
            "last_spread": last["spread"],
        }
    )


def _lawsuits(snapshot: Snapshot, cases: pd.DataFrame) -> pd.DataFrame:
    """Counts up to each case's date: in all, recent, and by side and result, cause and court."""
    parties = snapshot.edges[EdgeType("Company", "PARTY_TO", "Lawsuit")]
    if parties.empty:
        return pd.DataFrame(index=cases.index)
    suits = snapshot.nodes["Lawsuit"].iloc[parties["tail"]].set_axis(parties.index)
    suits = suits.assign(
        id=snapshot.nodes["Company"].index[parties["head"]], role=parties["role"], result=parties["result"]
    ).merge(cases[["id", "date"]].rename(columns={"date": "day"}).reset_index(names="case"), on="id")
    suits = suits[~(suits["date"] > suits["day"])]
    months = suits["months_ago"].fillna((suits["day"] - suits["date"]).dt.days / DAYS_A_MONTH)
    side = (suits["role"].fillna("party") + " " + suits["result"].fillna("")).str.strip()
    kinds = pd.concat([side, suits["cause"], suits["court"], side + " " + suits["cause"]])
    kinds = kinds[kinds.isin(kinds.value_counts().sort_index().nlargest(_COMMON_LAWSUIT_KINDS).index)]
    counts = pd.DataFrame({"case": suits["case"][kinds.index].array, "kind": kinds.array}).value_counts()
    totals = pd.DataFrame(
        {
            "count": 1,
            "defendant count": suits["role"] == "defendant",
            "recent count": months <= RECENT_MONTHS,
            "last year's count": months <= 12,
            "amount": suits["amount"],
        }
    )
    totals = (
        totals.groupby(suits["case"]).sum().assign(recency=(1 / (1 + months)).groupby(suits["case"]).max())
    )
    table = totals.join(counts.unstack().sort_index(axis=1).add_suffix(" count"))
    return table.reindex(cases.index).astype(float).fillna(0).add_prefix("lawsuits:")
