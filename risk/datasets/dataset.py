"""What every model trains on and scores."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kg.findings import Finding
from risk.datasets.encoder import Encoder
from risk.datasets.neighbourhood import Neighbourhood
from risk.datasets.pyg import MASKS, GraphEncoder
from risk.features.feature import Feature, with_zeros
from risk.survival.follow_up import known_on
from risk.tasks import ForwardTask, Task

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData


@dataclass(frozen=True)
class Dataset:
    """A task's cases, each a firm or a bond on one day, as it was known then."""

    task: Task
    #: ``id``, ``date`` and ``group``, which is the issuer. Cases to learn from also have ``y``, the number of
    #: their class, ``split`` (``train``, ``valid`` or ``test``), ``given``, the split that a file gave, and
    #: ``warned``, when a near miss became known. In a forward task they have the ``event_date`` of a default,
    #: when it was ``published``, and the day ``until`` which they were watched.
    cases: pd.DataFrame
    #: A column for each of the ``features``, row for row with the cases.
    table: pd.DataFrame
    features: Mapping[str, Feature]
    #: None if the graph may not be used.
    graph: Neighbourhood | None
    #: What was kept from the models, by the task or as a leak.
    hidden: tuple[str, ...] = ()
    #: The inputs that give the outcome away. One that only the test cohort shows is not hidden.
    leaks: tuple[Finding, ...] = ()

    def __len__(self) -> int:
        return len(self.cases)

    def __repr__(self) -> str:
        return f"Dataset({self.task.name}: {len(self):,} cases, {len(self.features):,} features)"

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    @property
    def y(self) -> np.ndarray:
        return self.cases["y"].to_numpy(copy=True)

    def to_frame(self) -> pd.DataFrame:
        """A row for each case: ``id``, ``date``, ``y``, ``split``, then the features in their own units."""
        cases = self.cases.filter(["id", "date", "y", "split"])
        return cases.join(self.table.rename(columns={name: f"{name} (feature)" for name in cases}))

    def to_pyg(self, encoder: GraphEncoder | None = None) -> HeteroData:
        """The cases are the nodes of the task's type, with ``x``, ``y`` and the three masks.

        Every ``x`` is finite. Unless a trained model's ``encoder`` is given, features are scaled by the
        cases outside the test.
        """
        import torch

        if encoder is None:
            split = self.cases.reindex(columns=["split"])["split"]
            encoder = self.take(np.flatnonzero(split != "test")).graph_encoder()
        data = encoder.encode(self.table, self.graph)
        store = data[self.task.node]
        store.ids = self.cases["id"].tolist()
        if "y" in self.cases:
            store.y = torch.from_numpy(self.y)
            for name, mask in MASKS.items():
                store[mask] = torch.tensor((self.cases["split"] == name).to_numpy())
        return data

    def memory(self) -> int:
        """In bytes."""
        frames = [self.cases, self.table, *(vars(self.graph).values() if self.graph else ())]
        return sum(int(frame.memory_usage().sum()) for frame in frames)

    def known_on(self, day: pd.Timestamp) -> Dataset:
        """A forward task's cohorts up to ``day``, with only the outcomes that had come to light by then."""
        assert isinstance(self.task, ForwardTask)
        then = self.take(np.flatnonzero(self.cases["date"] <= day))
        return replace(then, cases=known_on(then.cases, day, self.task.horizon_months))

    def tables(self) -> dict[str, pd.DataFrame]:
        """What :meth:`from_tables` needs, in a form that can be stored."""
        return {
            "cases": self.cases,
            "table": self.table,
            "features": pd.DataFrame([vars(feature) for feature in self.features.values()]),
            **(vars(self.graph) if self.graph else {}),
        }

    @staticmethod
    def from_tables(task: Task, tables: Mapping[str, pd.DataFrame]) -> Dataset:
        declared = tables["features"].to_dict("records")
        features = {row["name"]: Feature(**row | {"reads": tuple(row["reads"])}) for row in declared}
        parts = [tables[part.name] for part in fields(Neighbourhood) if part.name in tables]
        return Dataset(
            task, tables["cases"], tables["table"], features, Neighbourhood(*parts) if parts else None
        )

    def encoder(self) -> Encoder:
        """How to turn features into a matrix, learnt from these cases."""
        return Encoder.fit(self.table, self.features)

    def graph_encoder(self) -> GraphEncoder:
        """How to turn features and ties into PyG's data, learnt from these cases."""
        return GraphEncoder.fit(self.task.node, self.encoder(), self.table, self.graph)

    def take(self, rows: np.ndarray) -> Dataset:
        """These cases, which may repeat, over the same parties."""
        return replace(
            self,
            cases=self.cases.iloc[rows].reset_index(drop=True),
            table=self.table.iloc[rows].reset_index(drop=True),
            graph=self.graph and self.graph.take(rows),
        )

    def within(self, hops: int) -> Dataset:
        """With only as much of the graph as can reach a case in so many steps."""
        return replace(self, graph=self.graph and self.graph.within(hops))

    def only(self, names: Sequence[str]) -> Dataset:
        """With just these features."""
        return replace(
            self, table=self.table[list(names)], features={name: self.features[name] for name in names}
        )

    def without_graph(self) -> Dataset:
        """Each case's own features alone."""
        own = [name for name, feature in self.features.items() if not feature.others]
        return replace(self.only(own), graph=None)

    @staticmethod
    def concat(parts: Sequence[Dataset]) -> Dataset:
        """The cases of several days, each over its own copy of the graph."""
        features = {name: feature for part in parts for name, feature in part.features.items()}
        graphs = [part.graph for part in parts if part.graph]
        return replace(
            parts[0],
            cases=pd.concat([part.cases for part in parts], ignore_index=True),
            table=with_zeros(pd.concat([part.table for part in parts], ignore_index=True), features),
            features=features,
            graph=Neighbourhood.concat(graphs, [len(part) for part in parts]) if graphs else None,
        )
