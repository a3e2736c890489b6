"""What a model sees: a table of cases, their links, and the graph behind those links."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from kg.schema import ALWAYS
from kg.snapshot import Snapshot
from risk.features import factor_of, from_graph
from risk.features.neighbours import Surroundings, signals
from risk.features.own import bond_features, company_features
from risk.features.ties import ties
from risk.tasks.base import issuers

Links = Literal["real", "none", "shuffled"]


@dataclass(frozen=True)
class Inputs:
    """Cases and nodes are numbered by position. Edges have ``target``, ``source`` and ``relation``."""

    #: A row of features per case.
    table: pd.DataFrame
    #: Edges from nodes to cases.
    links: pd.DataFrame
    #: A row per node: ``uid``, ``name``, ``defaulted``, ``degree``, and a firm's main figures.
    nodes: pd.DataFrame
    #: Edges among the nodes.
    edges: pd.DataFrame
    #: Whether the graph may be used at all.
    linked: bool = True

    def take(self, rows: np.ndarray) -> Inputs:
        """These cases, which may repeat, over the same graph."""
        return replace(
            self, table=self.table.iloc[rows].reset_index(drop=True), links=links_into(rows, self.links)
        )

    def within(self, hops: int) -> Inputs:
        """Only as much of the graph as can reach a case in so many steps."""
        reached, edges = np.zeros(len(self.nodes), bool), self.edges[:0]
        reached[self.links["source"]] = True
        for _ in range(hops - 1):
            edges = self.edges[reached[self.edges["target"]]]
            reached[edges["source"]] = True
        number = np.cumsum(reached) - 1
        return replace(
            self,
            links=self.links.assign(source=number[self.links["source"]]),
            nodes=self.nodes[reached].reset_index(drop=True),
            edges=edges.assign(source=number[edges["source"]], target=number[edges["target"]]),
        )

    def without_graph(self) -> Inputs:
        """Each case's own features alone."""
        own = [column for column in self.table if not from_graph(column)]
        return Inputs(self.table[own], self.links[:0], self.nodes[:0], self.edges[:0], linked=False)

    @staticmethod
    def concat(parts: Sequence[Inputs]) -> Inputs:
        """Several cohorts side by side, each over its own copy of the graph."""
        cases = np.cumsum([0, *(len(part.table) for part in parts)])
        nodes = np.cumsum([0, *(len(part.nodes) for part in parts)])

        def joined(frames: list[pd.DataFrame], targets: np.ndarray) -> pd.DataFrame:
            moved = [
                frame.assign(target=frame["target"] + targets[i], source=frame["source"] + nodes[i])
                for i, frame in enumerate(frames)
            ]
            return pd.concat(moved, ignore_index=True).astype({"relation": "category"})

        return Inputs(
            table=pd.concat([part.table for part in parts], ignore_index=True),
            links=joined([part.links for part in parts], cases),
            nodes=pd.concat([part.nodes for part in parts], ignore_index=True),
            edges=joined([part.edges for part in parts], nodes),
            linked=parts[0].linked,
        )


@dataclass(frozen=True)
class View:
    """How a run looks at any snapshot."""

    node: str
    #: What is left out: factors, properties, relation types, or parts of one such as ``RATED.latest``.
    hidden: tuple[str, ...] = ()
    links: Links = "real"
    #: The years of statements to keep as separate columns.
    years: int = 1
    #: How far into the graph the model looks.
    hops: int = 1
    #: Seeds the shuffling of links.
    seed: int = 0
    #: Whether cases are described on their own dates. Other firms then show no dated fact, as the
    #: snapshot's would lie in those cases' future.
    dated: bool = False


class Describer:
    """Turns the cases of one snapshot into inputs."""

    def __init__(self, snapshot: Snapshot, view: View) -> None:
        self._snapshot, self._view = _without(snapshot, view.hidden), view
        self._ids = snapshot.nodes["Company"].index
        self._today = pd.Timestamp(snapshot.as_of)
        self._firms = self._firms_on(pd.Timestamp(ALWAYS) if view.dated else self._today)
        self._ties = ties(self._snapshot, shuffle=self._shuffler())
        self._categories = self._firms.select_dtypes(exclude="number").filter(regex="^[^:]*$")
        if shuffle := self._shuffler():
            self._categories = self._categories.sample(frac=1, random_state=shuffle, ignore_index=True)
        self.surroundings = Surroundings(
            signals(self._snapshot, self._firms, self._ties), self._ties.edges, len(self._ties.nodes)
        )
        figures = self._firms.select_dtypes("number").filter(
            regex="^(?!(uid|name|degree|defaulted)$)[^:]*$|count$"
        )
        degree = np.bincount(self._ties.edges["source"], minlength=len(self._ties.nodes))
        self._nodes = pd.concat(
            [self._ties.nodes.assign(degree=degree), self.surroundings.signals["defaulted"], figures], axis=1
        )

    def firm_numbers(self, ids: pd.Series | pd.Index) -> np.ndarray:
        """The number of each case's own firm, or of its issuer; -1 if it has none."""
        return self._ids.get_indexer(
            issuers(self._snapshot).reindex(ids) if self._view.node == "Bond" else ids
        )

    def today(self, ids: pd.Index) -> Inputs:
        """For these nodes, on the snapshot's date."""
        return self.inputs(pd.DataFrame({"id": ids, "date": self._today}))

    def inputs(self, cases: pd.DataFrame) -> Inputs:
        """For ``cases`` with an ``id`` and a ``date``: the snapshot's own, unless the view is dated."""
        cases = cases[["id", "date"]].reset_index(drop=True)
        firm = self.firm_numbers(cases["id"])
        if not self._view.dated:
            table = self._firms.reindex(firm).reset_index(drop=True)
        else:
            firms = cases.assign(
                id=self._ids.to_series().reset_index(drop=True).reindex(firm).fillna("").array
            )
            table = company_features(self._snapshot, firms, years=self._view.years)
        links = links_into(firm, self._ties.edges)
        if self._view.node == "Bond":
            table = table.join(
                bond_features(self._snapshot, cases).drop(columns=table.columns, errors="ignore")
            )
            bond = self._snapshot.nodes["Bond"].index.get_indexer(cases["id"])
            # Which banks and guarantors the issuer's other bonds have may lie in this bond's future.
            inherited = links[~links["relation"].str.endswith(("underwriter", "agency", "guarantor"))]
            links = pd.concat([inherited, links_into(bond, self._ties.to_bonds)], ignore_index=True)
        table = pd.concat(
            [table, self._peers(cases, firm), self.surroundings.tie_features(links, firm)], axis=1
        )
        inputs = Inputs(
            table=table[[column for column in table if factor_of(column) not in self._view.hidden]],
            links=links.astype({"relation": "category"}),
            nodes=self._nodes,
            edges=self._ties.edges,
        )
        return inputs.without_graph() if self._view.links == "none" else inputs

    def _firms_on(self, day: pd.Timestamp) -> pd.DataFrame:
        everyone = pd.DataFrame({"id": self._ids, "date": day})
        return company_features(self._snapshot, everyone, years=self._view.years)

    def _peers(self, cases: pd.DataFrame, firm: np.ndarray) -> pd.DataFrame:
        """A dated case is compared with its peers as they all stood at the last year's end."""

        def looked_up(firms: pd.DataFrame, rows: pd.Index) -> pd.DataFrame:
            return self.surroundings.peer_features(firms, self._categories).reindex(firm[rows]).set_axis(rows)

        if not self._view.dated or self._categories.empty or cases.empty:
            return looked_up(self._firms, cases.index)
        years = cases.groupby((cases["date"] + pd.Timedelta(days=1)).dt.year - 1).groups
        parts = [looked_up(self._firms_on(pd.Timestamp(year, 12, 31)), rows) for year, rows in years.items()]
        return pd.concat(parts).sort_index()

    def _shuffler(self) -> np.random.Generator | None:
        return np.random.default_rng(self._view.seed) if self._view.links == "shuffled" else None


def links_into(targets: np.ndarray, edges: pd.DataFrame) -> pd.DataFrame:
    """The ``edges`` into each of ``targets``, renumbered by its position there."""
    chosen = pd.DataFrame({"target": targets, "new": np.arange(len(targets))})
    return chosen.merge(edges, on="target").drop(columns="target").rename(columns={"new": "target"})


def _without(snapshot: Snapshot, hidden: Collection[str]) -> Snapshot:
    def blanked(frame: pd.DataFrame) -> pd.DataFrame:
        names = frame.columns.intersection(list(hidden))
        return frame.assign(**{name: frame[name][:0] for name in names})

    edges = {}
    for kind, frame in snapshot.edges.items():
        parts = [name.partition(".")[2] for name in hidden if name.startswith(f"{kind.relation}.")]
        if kind.relation in hidden:
            frame = frame[:0]
        elif parts and (key := frame.columns.intersection(["kind", "level"])).size:
            frame = frame[~frame[key[0]].astype(str).str.removesuffix(".0").isin(parts)]
        edges[kind] = frame
    return replace(snapshot, nodes={label: blanked(f) for label, f in snapshot.nodes.items()}, edges=edges)
