"""Every version of every fact, and the one function that cuts it off at a date."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd

from kg.coverage import Coverage
from kg.daily.prices import Prices
from kg.daily.series import MarketSeries
from kg.dates import day_of
from kg.errors import StoreError
from kg.findings import Finding
from kg.language import t
from kg.schema import NODES, SERIES, VALUATIONS, VALUE_LABELS, WRITTEN_BACK, EdgeType, ValueType
from kg.snapshot import Snapshot, digest
from kg.store import ledger
from kg.store.connection import Store
from kg.store.shelf import Bonds, Shelf
from kg.store.size import require_room_for_graph
from kg.store.tables import read_tables

_BYTES = {"relationships": 150, "statements": 800}


@dataclass(frozen=True)
class History:
    """The graph in memory. Read it once, and take as many snapshots as are needed."""

    #: Per label, sorted by id: ``known_from`` and the newest value of each property.
    nodes: Mapping[str, pd.DataFrame]
    #: Per label and property: the ``value`` that node number ``row`` had from ``start`` and before ``until``.
    earlier: Mapping[str, Mapping[str, pd.DataFrame]]
    #: Per edge type: ``head`` and ``tail`` as row positions, ``known_from``, ``until`` and the properties.
    edges: Mapping[EdgeType, pd.DataFrame]
    sources: Sequence[ledger.Source]
    #: With every restatement. A snapshot has them as they were known on its day.
    prices: Prices = field(default_factory=Prices, repr=False)
    series: MarketSeries = field(default_factory=MarketSeries, repr=False)

    @property
    def coverage(self) -> Coverage:
        """The periods for which defaults are on record."""
        spans = ((source.defaults_from, source.defaults_until) for source in self.sources)
        return Coverage.of((first, last) for first, last in spans if first and last)

    def fingerprint(self) -> str:
        """A digest of all that any snapshot of it could hold."""
        frames: list[tuple[object, pd.DataFrame]] = [*self.nodes.items(), *self.edges.items()]
        for label, changes in self.earlier.items():
            frames += [((label, name), versions) for name, versions in changes.items()]
        findings = [repr((source.exported, source.findings)) for source in self.sources if source.findings]
        daily = [f"{piece.digest} {piece.exported}" for piece in (*self.prices.pieces, *self.series.pieces)]
        return digest([*frames, ("sources", pd.DataFrame([str(self.coverage), *findings, *daily]))])

    def at(self, as_of: date | str | None = None) -> Snapshot:
        """What was known at the end of the day ``as_of`` (default today), and had not ended by then."""
        as_of = day_of(as_of)
        day = pd.Timestamp(as_of)
        known = {label: (frame["known_from"] <= day).to_numpy() for label, frame in self.nodes.items()}
        edges = {kind: self._in_force(kind, day, known) for kind in self.edges}
        for label in VALUE_LABELS:
            # An industry that only later firms belong to must not show that they are coming.
            known[label] = np.zeros(len(known[label]), dtype=bool)
            for kind, frame in edges.items():
                if kind.tail == label:
                    known[label][frame["tail"]] = True
        position = {label: np.cumsum(mask) - 1 for label, mask in known.items()}
        nodes = {label: self._nodes_at(label, day, known[label]) for label in self.nodes}
        return Snapshot(
            as_of=as_of,
            nodes=nodes,
            prices=self.prices.at(as_of, nodes["Bond"].index),
            series=self.series.at(as_of),
            edges={
                kind: frame.assign(
                    head=position[kind.head][frame["head"]], tail=position[kind.tail][frame["tail"]]
                )
                if len(frame)
                else frame
                for kind, frame in edges.items()
            },
            coverage=self.coverage.by(as_of),
            findings=tuple(Finding(**f) for s in self.sources if s.exported <= as_of for f in s.findings),  # type: ignore[arg-type]
        )

    def _in_force(self, kind: EdgeType, day: pd.Timestamp, known: Mapping[str, np.ndarray]) -> pd.DataFrame:
        frame = self.edges[kind]
        if frame.empty:
            return frame.drop(columns="until")
        head, tail, since, until = (
            frame[name].to_numpy() for name in ("head", "tail", "known_from", "until")
        )
        current = (since <= day.to_datetime64()) & ~(until <= day.to_datetime64())
        frame = frame[current & known[kind.head][head] & known[kind.tail][tail]]
        if "end" in frame and kind.relation != "GUARANTEES":
            # A guarantee's term is in its contract. When a director will leave was not known beforehand.
            frame = frame.assign(end=frame["end"].where(frame["end"] <= day))
        return frame.drop(columns="until").reset_index(drop=True)

    def _nodes_at(self, label: str, day: pd.Timestamp, known: np.ndarray) -> pd.DataFrame:
        frame = self.nodes[label].copy(deep=False)
        for name, versions in self.earlier[label].items():
            then = versions[(versions["start"] <= day) & (day < versions["until"])]
            frame.iloc[then["row"], frame.columns.get_loc(name)] = then["value"].array
        frame = frame[known]
        later = [
            c for c in frame if c not in ("known_from", *NODES[label].properties) and frame[c].isna().all()
        ]
        return frame.drop(columns=later)


def read_history(store: Store) -> History:
    """Read every fact, but nothing that training wrote back, and never half a load."""
    revision = ledger.revision(store)
    sources = [source for source in ledger.sources(store) if source.state != "staged"]
    if unfinished := [source.name for source in sources if source.state != "loaded"]:
        raise StoreError(
            t(
                "The load of {file} is not finished. Wait for it; if it was interrupted, run `kg load` "
                "again.",
                file=unfinished[0],
            )
        )
    sources = ledger.in_force(sources)
    require_room_for_graph(store, "Reading the graph", _BYTES)
    nodes, earlier, edges = read_tables(store, {label: _properties(label, sources) for label in NODES})
    prices, series = _daily(store, sources, nodes["Bond"].index)
    if ledger.revision(store) != revision:
        raise StoreError(
            t("A load changed the graph while it was being read. Run this again when it has finished.")
        )
    of_facts = [source for source in sources if set(source.columns) != {"Note"}]
    return History(nodes, earlier, edges, of_facts, prices, series)


def _daily(store: Store, sources: Sequence[ledger.Source], bonds: pd.Index) -> tuple[Prices, MarketSeries]:
    shelf = Shelf(store)
    series, pieces = MarketSeries(shelf.pieces(sources, SERIES)), shelf.pieces(sources, VALUATIONS)
    if not pieces:
        return Prices(), series
    return Prices(pieces, codes=Bonds.read(store).codes, bonds=bonds), series


def _properties(label: str, sources: Sequence[ledger.Source]) -> dict[str, ValueType]:
    """The declared properties, less the lists of other names, then the numbers that files have added."""
    declared = NODES[label].properties
    added = {name for source in sources for name in source.columns.get(label, ())}
    added -= {*declared, *WRITTEN_BACK}
    numbers: dict[str, ValueType] = dict.fromkeys(sorted(added), "number")
    return {name: kind for name, kind in declared.items() if kind != "texts"} | numbers
