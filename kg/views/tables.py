"""Relationships beside the nodes at their ends, as plain tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kg.schema import EdgeType
from kg.snapshot import Snapshot


def joined(snapshot: Snapshot, head: str, relation: str, tail: str) -> pd.DataFrame:
    """One type's relationships, with ids in ``head`` and ``tail``, beside the properties of their tails."""
    edges = snapshot.edges[EdgeType(head, relation, tail)]
    return _beside(edges, snapshot.nodes[head].index, snapshot.nodes[tail])


def statements(snapshot: Snapshot, figures: Sequence[str] | None = None) -> pd.DataFrame:
    """Every statement, oldest first, with its firm's id in ``head``, and all figures or just these."""
    edges, nodes = snapshot.edges[EdgeType("Company", "REPORTED", "Statement")], snapshot.nodes["Statement"]
    period_ends = nodes["period_end"].to_numpy()[edges["tail"]]
    oldest_first = edges.iloc[np.argsort(period_ends, kind="stable")]
    if figures is not None:
        nodes = nodes.reindex(columns=["period_end", *figures])
    return _beside(oldest_first, snapshot.nodes["Company"].index, nodes)


def in_yuan(rows: pd.DataFrame) -> pd.Series:
    """Which rows' amounts may be added together. No exchange rate is ever assumed."""
    return rows["currency"].fillna("CNY") == "CNY"


def main_currency(snapshot: Snapshot) -> str:
    """The currency of most statements. Amounts in any other do not compare with theirs."""
    currencies = snapshot.nodes["Statement"]["currency"].fillna("CNY")
    return str(currencies.mode().iloc[0]) if len(currencies) else "CNY"


def in_main_currency(rows: pd.DataFrame, snapshot: Snapshot) -> pd.Series:
    return rows["currency"].fillna("CNY") == main_currency(snapshot)


def _beside(edges: pd.DataFrame, head_ids: pd.Index, tails: pd.DataFrame) -> pd.DataFrame:
    properties = tails.drop(columns=edges.columns, errors="ignore").iloc[edges["tail"]].set_axis(edges.index)
    named = edges.assign(head=head_ids[edges["head"]], tail=tails.index[edges["tail"]])
    return pd.concat([named, properties], axis=1)
