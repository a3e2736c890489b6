"""The graph as it was known on one date. Every model and exporter starts from here."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

import pandas as pd

from kg.coverage import Coverage
from kg.daily.prices import Prices
from kg.daily.series import MarketSeries
from kg.errors import InputError
from kg.findings import Finding
from kg.language import joined, t
from kg.schema import ALWAYS, NODES, RELATIONS, EdgeType

if TYPE_CHECKING:
    import networkx as nx
    from pykeen.triples import TriplesFactory
    from torch_geometric.data import HeteroData

_Made = TypeVar("_Made")
_View = TypeVar("_View", bound=Callable[..., Any])

#: While these are empty they are in no digest, so that a run stored before they came still matches its facts.
_SINCE_FORMAT_3 = ("put_date", "seniority", "collateral", "market_value", "at_market")


@dataclass(frozen=True)
class Snapshot:
    """What was known at the end of the day ``as_of``.

    Every declared label and edge type has a frame, perhaps empty, with all its declared columns.
    Dates are ``datetime64[s]``, numbers ``float64``, text ``str`` and flags ``boolean``.
    """

    as_of: date
    #: Per label: a frame indexed by ``id`` in sorted order, with ``known_from`` and the properties.
    nodes: Mapping[str, pd.DataFrame]
    #: Per edge type: ``head`` and ``tail`` as row positions in ``nodes``, ``known_from`` and the properties.
    edges: Mapping[EdgeType, pd.DataFrame]
    #: The periods, up to ``as_of``, for which defaults are on record.
    coverage: Coverage = field(default_factory=Coverage)
    #: What the loader saw in the files that would spoil a model.
    findings: tuple[Finding, ...] = ()
    #: The valuations of its bonds, and market series such as yield curves. Each is read only when asked.
    prices: Prices = field(default_factory=Prices, repr=False)
    series: MarketSeries = field(default_factory=MarketSeries, repr=False)
    #: The results of the views that are :func:`remembered`. An altered copy starts with none.
    _views: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def defaults_until(self) -> date | None:
        """The last day, at most ``as_of``, for which defaults are on record. None without default data."""
        return self.coverage.until

    def relation(self, name: str) -> pd.DataFrame:
        """One type's relationships: ids in ``head`` and ``tail``, with ``head_label`` and ``tail_label``."""
        return pd.concat(
            [
                frame.assign(
                    head=self.nodes[kind.head].index[frame["head"]],
                    tail=self.nodes[kind.tail].index[frame["tail"]],
                    head_label=kind.head,
                    tail_label=kind.tail,
                )
                for kind, frame in self.edges.items()
                if kind.relation == name
            ],
            ignore_index=True,
        )

    def select(
        self, node_types: Collection[str] | None = None, relation_types: Collection[str] | None = None
    ) -> Snapshot:
        """The typed subgraph: other frames are emptied, and so are edges that lose an end."""
        labels = _chosen(node_types, NODES, t("node type"))
        relations = _chosen(relation_types, RELATIONS, t("relation type"))
        return replace(
            self,
            prices=self.prices if "Bond" in labels else Prices(),
            nodes={label: frame if label in labels else frame[:0] for label, frame in self.nodes.items()},
            edges={
                kind: frame if kind.relation in relations and {kind.head, kind.tail} <= labels else frame[:0]
                for kind, frame in self.edges.items()
            },
        )

    def share_views(self, other: Snapshot, alteration: Hashable = None) -> None:
        """Use and add to the :func:`remembered` views of ``other``, which is equal in all that they read.

        If it is equal only after some ``alteration``, they are shared with its other copies so altered.
        """
        views = other._views if alteration is None else other.kept(alteration, dict)
        object.__setattr__(self, "_views", views)

    def kept(self, key: Hashable, make: Callable[[], _Made]) -> _Made:
        """``make()``, once for each ``key`` while this snapshot lives. The caller must not change it."""
        if key not in self._views:
            self._views[key] = make()
        return self._views[key]

    def undated(self) -> list[str]:
        """The relation types that hold undated descriptions, which count as always known."""
        always = pd.Timestamp(ALWAYS)
        return sorted(
            {k.relation for k, frame in self.edges.items() if (frame["known_from"] == always).any()}
        )

    def fingerprint(self) -> str:
        """A digest of the contents, equal for equal snapshots whatever the order of loading."""
        daily = [figures.fingerprint() for figures in (self.prices, self.series) if figures]
        return digest([*self.nodes.items(), *self.edges.items(), ("daily", pd.DataFrame(daily))])

    def to_pyg(self) -> HeteroData:
        """A PyG graph: ``ids``, ``x`` and ``columns`` per label, and ``edge_index`` per edge type."""
        from kg.exporters import to_pyg

        return to_pyg(self)

    def to_pykeen(self) -> TriplesFactory:
        """A PyKEEN triples factory whose entities are named ``Label:id``."""
        from kg.exporters import to_pykeen

        return to_pykeen(self)

    def to_networkx(self) -> nx.MultiDiGraph:
        """A networkx graph whose nodes are named ``Label:id``, with all properties."""
        from kg.exporters import to_networkx

        return to_networkx(self)


def digest(named_frames: Iterable[tuple[object, pd.DataFrame]]) -> str:
    found = hashlib.sha256()
    for name, frame in named_frames:
        frame = frame.drop(columns=[c for c in _SINCE_FORMAT_3 if c in frame and frame[c].isna().all()])
        if len(frame):
            found.update(repr((name, list(frame.columns))).encode())
            found.update(pd.util.hash_pandas_object(frame).to_numpy().tobytes())
    return found.hexdigest()[:16]


def remembered(view: _View) -> _View:
    """Work a small table out once for each snapshot, however many other views and features ask for it."""

    signature = inspect.signature(view)

    @wraps(view)
    def once(snapshot: Snapshot, *arguments: Any, **options: Any) -> Any:
        given = signature.bind(snapshot, *arguments, **options)
        given.apply_defaults()
        return snapshot.kept((view, given.args[1:]), lambda: view(*given.args)).copy(deep=False)

    return cast(_View, once)


def _chosen(names: Collection[str] | None, declared: Collection[str], what: str) -> set[str]:
    if names is None:
        return set(declared)
    if unknown := sorted(set(names) - set(declared)):
        raise InputError(
            t(
                "Unknown {what} {name!r}. Choose from {choices}.",
                what=what,
                name=unknown[0],
                choices=joined(declared),
            )
        )
    return set(names)
