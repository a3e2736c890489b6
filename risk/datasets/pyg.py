"""From features and ties to PyG's ``HeteroData``, by rules fitted on training cases alone."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kg.columns import labels_of, positions
from risk.datasets.encoder import Encoder, identifiers
from risk.datasets.neighbourhood import Neighbourhood
from risk.features.parties import PARTIES

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

#: The node types besides that of the cases.
PARTY, CATEGORY = "Party", "Category"
#: The relation from each node to itself. Stock layers drop a node type that nothing points to.
SELF = "self"
EDGE_COLUMNS = ["stake", "log amount"]
MASKS = {"train": "train_mask", "valid": "val_mask", "test": "test_mask"}

#: The leading columns of a party's ``x``. The degree is there because attention cannot count.
_ABOUT_PARTIES = ("defaulted", "log degree", *(f"is {label}" for label in PARTIES))
#: A party or a category's value gets a token if this many training cases are tied to it.
_LEAST_CASES = 20
_MOST_TOKENS = 5000
#: Ten billion yuan counts as much as a whole stake.
_LOG_AMOUNT = np.log(1e10)


@dataclass(frozen=True)
class GraphEncoder:
    """Node types, edge types and widths are fixed, so a network fits the data of any day."""

    node: str
    figures: Encoder
    #: The features that parties have too.
    party_figures: list[str]
    #: The source's type, the relation in words and the target's type.
    edge_types: list[list[str]]
    #: The uids of well-connected parties, whose tokens count from 1.
    shared_parties: list[str]
    #: ``category=value`` for provinces, industries and the like, whose tokens follow.
    shared_values: list[str]
    #: Whether a party shows that it is in default.
    shows_defaults: bool = False

    @classmethod
    def fit(
        cls, node: str, figures: Encoder, table: pd.DataFrame, graph: Neighbourhood | None
    ) -> GraphEncoder:
        if graph is None:
            return cls(node, figures, [], [], [], [])
        values = category_ties(table)
        shared_values = _common(values["uid"])
        values = values[positions(values["uid"], shared_values) >= 0]
        ends = ((PARTY, graph.ties, node), (PARTY, graph.party_ties, PARTY), (CATEGORY, values, node))
        return cls(
            node=node,
            figures=figures,
            party_figures=[name for name in figures.knots if name in graph.parties],
            edge_types=[
                [source, relation, target]
                for source, ties, target in ends
                for relation in sorted(ties["relation"].unique())
            ],
            shared_parties=_common(graph.parties["uid"].iloc[graph.ties["source"]]),
            shared_values=shared_values,
            shows_defaults="defaulted" in graph.parties,
        )

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> GraphEncoder:
        """The reverse of ``dataclasses.asdict``."""
        return replace(cls(**fields), figures=Encoder(**fields["figures"]))

    @property
    def tokens(self) -> list[str]:
        return [*self.shared_parties, *self.shared_values]

    @property
    def relations(self) -> dict[str, str]:
        """Each relation's name in PyG's edge types, by its words."""
        words = sorted({relation for _, relation, _ in self.edge_types})
        return dict(zip(words, identifiers([SELF, *words])[1:], strict=True))

    @property
    def widths(self) -> dict[str, int]:
        """The width of each node type's ``x``."""
        party = len(_ABOUT_PARTIES) + len(self.figures.only(self.party_figures).titles)
        sources = {source for source, _, _ in self.edge_types}
        others = {PARTY: party, CATEGORY: len(self.shared_values)}
        return {self.node: len(self.figures.titles)} | {
            name: others[name] for name in others if name in sources
        }

    def stand_in(self, classes: int) -> HeteroData:
        """Data of the right shape with one blank case of each class, for building a network to load."""
        import torch

        data = self.encode(pd.DataFrame(index=range(classes)), None)
        data[self.node].y = torch.arange(classes)
        for mask in MASKS.values():
            data[self.node][mask] = torch.ones(classes, dtype=torch.bool)
        return data

    def encode(self, table: pd.DataFrame, graph: Neighbourhood | None) -> HeteroData:
        """Relations and values that training never saw are passed over."""
        import torch
        from torch_geometric.data import HeteroData

        data = HeteroData()
        data[self.node].x = torch.from_numpy(self.figures.matrix(table))
        data[self.node].columns = self.figures.titles
        graph = graph or Neighbourhood.empty()
        ties = {(PARTY, self.node): graph.ties, (PARTY, PARTY): graph.party_ties}
        if PARTY in self.widths:
            x, data[PARTY].columns = self._party_x(graph.parties)
            data[PARTY].x, data[PARTY].ids = torch.from_numpy(x), graph.parties["uid"].tolist()
            data[PARTY].token = torch.from_numpy(positions(graph.parties["uid"], self.shared_parties) + 1)
        if CATEGORY in self.widths:
            count = len(self.shared_values)
            data[CATEGORY].x = torch.eye(count)
            data[CATEGORY].ids = data[CATEGORY].columns = self.shared_values
            data[CATEGORY].token = torch.arange(count) + len(self.shared_parties) + 1
            values = category_ties(table)
            values = values.assign(source=positions(values["uid"], self.shared_values))
            ties[CATEGORY, self.node] = values[values["source"] >= 0]

        names = self.relations
        rows_of = {ends: frame.groupby("relation", observed=True).indices for ends, frame in ties.items()}
        for source, relation, target in self.edge_types:
            rows = ties[source, target].iloc[rows_of[source, target].get(relation, [])]
            store = data[source, names[relation], target]
            store.edge_index = torch.from_numpy(np.stack([rows["source"], rows["target"]], dtype="int64"))
            store.edge_attr = torch.from_numpy(_sizes(rows))
        for name, nodes in data.node_items():
            store = data[name, SELF, name]
            store.edge_index = torch.arange(len(nodes.x)).repeat(2, 1)
            store.edge_attr = torch.zeros(len(nodes.x), len(EDGE_COLUMNS))
        return data

    def _party_x(self, parties: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
        label = positions(labels_of(parties["uid"]), PARTIES)
        defaulted = parties["defaulted"].fillna(0) if self.shows_defaults else np.zeros(len(parties))
        about = [3 * defaulted, np.log1p(parties["degree"].fillna(0))]
        figures = self.figures.only(self.party_figures)
        x = np.column_stack([*about, np.eye(len(PARTIES))[label]])
        return np.hstack([x, figures.matrix(parties)], dtype="float32"), [*_ABOUT_PARTIES, *figures.titles]


def category_ties(table: pd.DataFrame) -> pd.DataFrame:
    """``target``, ``relation`` and ``uid`` of the edges from shared values to cases.

    Values only send: a province must not carry one firm's troubles to five hundred others.
    """
    parts = [pd.DataFrame({"target": np.zeros(0, int), "relation": "", "uid": ""})]
    for name, values in table.select_dtypes(exclude="number").items():
        known = values.dropna().astype(str)
        parts.append(
            pd.DataFrame({"target": known.index, "relation": name, "uid": (f"{name}=" + known).array})
        )
    return pd.concat(parts, ignore_index=True)


def _common(uids: pd.Series) -> list[str]:
    counts = uids.value_counts()
    return list(counts[counts >= _LEAST_CASES].sort_index().nlargest(_MOST_TOKENS).index)


def _sizes(ties: pd.DataFrame) -> np.ndarray:
    sizes = ties.reindex(columns=["stake", "amount"]).fillna(0)
    return np.column_stack([sizes["stake"], np.log1p(sizes["amount"].abs()) / _LOG_AMOUNT]).astype("float32")
