"""What the reports say about each firm besides its score, all read from one snapshot."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from kg.schema import EdgeType
from kg.snapshot import Snapshot
from risk.features.events import DAYS_A_MONTH

#: Past this age, last year's annual statement is overdue.
STALE_MONTHS = 16
#: The agencies' common long-term scale comes first; a firm graded only on another shows that one.
_SCALES = ["long", "chinabond"]


def profiles(snapshot: Snapshot) -> pd.DataFrame:
    """One row for each firm, indexed by id."""
    firms = snapshot.nodes["Company"]
    ownership = joined(snapshot, "Company", "HAS_CATEGORY", "Category").query("kind == 'ownership'")
    accounts = statements(snapshot, ["net_assets"])
    latest = accounts.groupby("head")["period_end"].last()
    columns = {
        "name": firms["name"].fillna(firms.index.to_series()),
        "ownership": ownership.groupby("head")["name"].last(),
        "industry": _broadest(joined(snapshot, "Company", "IN_INDUSTRY", "Industry")),
        "region": _broadest(joined(snapshot, "Company", "LOCATED_IN", "Region")),
        "statement": latest,
        "data_age_months": months_between(latest, snapshot.as_of).round(),
        "net_assets": accounts.groupby("head")["net_assets"].last(),
    }
    parts = [_ratings(snapshot), _next_maturities(snapshot), _first_defaults(snapshot)]
    return pd.DataFrame(columns, index=firms.index).join(parts).rename_axis("id")


def joined(snapshot: Snapshot, head: str, relation: str, tail: str) -> pd.DataFrame:
    """One type's relationships, with ids in ``head`` and ``tail``, beside the properties of their tails."""
    edges, tails = snapshot.edges[EdgeType(head, relation, tail)], snapshot.nodes[tail]
    properties = tails.drop(columns=edges.columns, errors="ignore").iloc[edges["tail"]].set_axis(edges.index)
    ends = {"head": snapshot.nodes[head].index[edges["head"]], "tail": tails.index[edges["tail"]]}
    return pd.concat([edges.assign(**ends), properties], axis=1)


def statements(snapshot: Snapshot, figures: Sequence[str] | None = None) -> pd.DataFrame:
    """Every statement, oldest first, with its firm's id in ``head``, and all figures or just these."""
    kind, nodes = EdgeType("Company", "REPORTED", "Statement"), snapshot.nodes["Statement"]
    edges = snapshot.edges[kind]
    edges = edges.iloc[np.argsort(nodes["period_end"].to_numpy()[edges["tail"]], kind="stable")]
    nodes = nodes if figures is None else nodes.reindex(columns=["period_end", *figures])
    return joined(replace(snapshot, nodes={**snapshot.nodes, "Statement": nodes}, edges={kind: edges}), *kind)


def months_between(earlier: pd.Series, later: pd.Series | date) -> pd.Series:
    return (pd.to_datetime(later) - pd.to_datetime(earlier)).dt.days / DAYS_A_MONTH


def _broadest(links: pd.DataFrame) -> pd.Series:
    return links.sort_values("level").groupby("head")["name"].first()


def _ratings(snapshot: Snapshot) -> pd.DataFrame:
    rated = joined(snapshot, "Company", "RATED", "Rating")
    rated = rated.assign(preference=rated["scale"].map(dict(zip(_SCALES, (1, 0), strict=True))))
    latest = rated.dropna(subset="preference").sort_values(["preference", "date", "notch"])
    latest = latest.drop_duplicates("head", keep="last").set_index("head")
    return latest[["name", "agency", "date"]].set_axis(["rating", "agency", "rated_on"], axis=1)


def _next_maturities(snapshot: Snapshot) -> pd.DataFrame:
    bonds = joined(snapshot, "Company", "ISSUED", "Bond")
    due = bonds[bonds["maturity"] >= pd.Timestamp(snapshot.as_of)]
    due = due[due["maturity"] == due.groupby("head")["maturity"].transform("min")]
    amounts = due["balance"].fillna(due["amount"]).where(in_yuan(due))
    return pd.DataFrame(
        {
            "next_maturity": due.groupby("head")["maturity"].first(),
            "next_amount": amounts.groupby(due["head"]).sum(min_count=1),
        }
    )


def _first_defaults(snapshot: Snapshot) -> pd.DataFrame:
    events = joined(snapshot, "Company", "DEFAULTED", "DefaultEvent").sort_values("date")
    first = events.drop_duplicates("head").set_index("head")
    return first[["date", "kind"]].set_axis(["defaulted", "default_kind"], axis=1)


def in_yuan(rows: pd.DataFrame) -> pd.Series:
    """Which rows' amounts may be added together. No exchange rate is ever assumed."""
    return rows["currency"].fillna("CNY") == "CNY"
