"""What each firm's newest accounts say of it. A statement that is silent on a point changes nothing."""

import pandas as pd

from kg.columns import among
from kg.schema import NODES
from kg.snapshot import Snapshot, remembered
from kg.views.tables import statements


@remembered
def newest_periods(snapshot: Snapshot) -> pd.Series:
    """The last day of each firm's newest statement, by id. A fragment does not count."""
    rows = statements(snapshot, [])
    return rows[~among(rows["tail"], _fragments(snapshot))].groupby("head")["period_end"].max()


def _fragments(snapshot: Snapshot) -> pd.Index:
    """The statements with under a quarter of the usual number of figures, such as just an audit opinion."""
    nodes = snapshot.nodes["Statement"]
    figures = nodes.columns.difference(["known_from", *NODES["Statement"].properties])
    counts = sum((nodes[name].notna() for name in figures), pd.Series(0, nodes.index))
    return nodes.index[(counts == 0) | (counts < counts[counts > 0].median() / 4)]


@remembered
def newest_equity(snapshot: Snapshot) -> pd.DataFrame:
    """By id: ``period_end``, ``net_assets`` in ``currency``, and whether they are ``negative``.

    Where only the debt ratio shows that, the amount is unknown.
    """
    rows = statements(snapshot, ["net_assets", "total_assets", "total_debt", "debt_ratio", "currency"])
    rows["net_assets"] = rows["net_assets"].fillna(rows["total_assets"] - rows["total_debt"])
    rows["negative"] = rows["net_assets"].fillna(1 - rows["debt_ratio"]) < 0
    telling = rows.dropna(subset=["net_assets", "debt_ratio"], how="all")
    newest = telling.drop_duplicates("head", keep="last").set_index("head")
    return newest[["period_end", "net_assets", "currency", "negative"]]


@remembered
def newest_opinions(snapshot: Snapshot) -> pd.DataFrame:
    """By id: the newest ``audit_opinion``, and the ``period_end`` that it is on."""
    rows = statements(snapshot, ["audit_opinion"]).dropna(subset="audit_opinion")
    return rows.drop_duplicates("head", keep="last").set_index("head")[["period_end", "audit_opinion"]]
