"""Whom a firm is compared with."""

import pandas as pd

from kg.snapshot import Snapshot
from kg.views.tables import joined

#: The peer group of a firm whose industry is unknown or too small. Its peers are all firms.
MARKET = "(all firms)"
FEWEST_PEERS = 10


def industries(snapshot: Snapshot) -> pd.Series:
    """Each firm's broadest industry, by id."""
    return _broadest(snapshot, "IN_INDUSTRY", "Industry")


def regions(snapshot: Snapshot) -> pd.Series:
    """Each firm's broadest region, by id."""
    return _broadest(snapshot, "LOCATED_IN", "Region")


def peer_groups(snapshot: Snapshot) -> pd.Series:
    """Each firm's peer group, by id: its broadest industry if that has ten firms, else :data:`MARKET`."""
    industry = industries(snapshot)
    sizes = industry.map(industry.value_counts())
    return industry.where(sizes >= FEWEST_PEERS, MARKET).rename("peer_group")


def peers_of(group: str, groups: pd.Series) -> pd.Index:
    """The members of one of the peer ``groups``. A firm is among its own peers."""
    return groups.index if group == MARKET else groups.index[groups == group]


def reporting(groups: pd.Series, is_late: pd.Series) -> pd.Series:
    """Whose figures count for its peers: those that are not late, or all of a group that is late as one."""
    return ~is_late | is_late.groupby(groups).transform("all")


def peer_medians(figures: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """A row for each peer group: the median of ``figures``, which are indexed as ``groups`` is."""
    medians = figures.groupby(groups).median()
    medians.loc[MARKET] = figures.median()
    return medians


def _broadest(snapshot: Snapshot, relation: str, label: str) -> pd.Series:
    links = joined(snapshot, "Company", relation, label).sort_values("level", kind="stable")
    names = links.drop_duplicates("head").set_index("head")["name"]
    return names.reindex(snapshot.nodes["Company"].index)
