"""What all kinds of task share."""

from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from kg.schema import ALWAYS, EdgeType
from kg.snapshot import Snapshot

_UNKNOWN_TERM = pd.DateOffset(years=5)


class BaseTask(BaseModel):
    """A question about each firm or each bond."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    node: Literal["Company", "Bond"] = "Company"
    #: Features, properties, relation types and parts of one that no model may see.
    hide: tuple[str, ...] = ()
    #: What would show the answer for any task of this kind.
    gives_away: ClassVar[tuple[str, ...]] = ()

    def scored(self, snapshot: Snapshot) -> pd.Index:
        """The nodes that a run writes a result to."""
        return snapshot.nodes[self.node].index

    def groups(self, snapshot: Snapshot, ids: pd.Index) -> pd.Index:
        """The issuer behind each node. A split never puts one issuer on both sides."""
        if self.node == "Company":
            return ids
        return pd.Index(issuers(snapshot).reindex(ids).fillna(ids.to_series()))


def issuers(snapshot: Snapshot) -> pd.Series:
    """Each bond's issuer; of joint issuers, the first by id."""
    issued = snapshot.relation("ISSUED").sort_values("head").drop_duplicates("tail")
    return issued.set_index("tail")["head"]


def outstanding(snapshot: Snapshot) -> pd.Index:
    """The bonds that have started and not matured.

    One with no known maturity counts for ``_UNKNOWN_TERM`` from its start or first mention, and for as long
    as a fund holds it.
    """
    bonds, today = snapshot.nodes["Bond"], pd.Timestamp(snapshot.as_of)
    since = bonds["start"].fillna(bonds["known_from"].mask(bonds["known_from"] == pd.Timestamp(ALWAYS)))
    held = np.isin(np.arange(len(bonds)), snapshot.edges[EdgeType("Portfolio", "HOLDS", "Bond")]["tail"])
    end = bonds["maturity"].fillna(since.mask(held) + _UNKNOWN_TERM)
    return bonds.index[~(bonds["start"] > today) & ~(end <= today)]
