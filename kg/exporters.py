"""A snapshot in the shapes that PyG, PyKEEN and networkx take.

Nodes are in order of id, so equal snapshots give equal indices. Labels to predict are left out: an
outcome must not travel with the inputs.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kg.schema import EdgeType
from kg.snapshot import Snapshot
from kg.workspace import house_pykeen

if TYPE_CHECKING:
    import networkx as nx
    from pykeen.triples import TriplesFactory
    from torch_geometric.data import HeteroData


@dataclass(frozen=True)
class Triples:
    """A snapshot as numbered triples."""

    #: Every node, as ``Label:id``.
    entities: pd.Index
    relations: list[str]
    #: Shape (n, 3): head, relation, tail. Parallel relationships give one triple.
    ids: np.ndarray
    #: Shape (n,): ``train``, ``valid`` or ``test`` where a triples folder gave a split, else None.
    split: np.ndarray | None


def triples(snapshot: Snapshot) -> Triples:
    nodes, edges = _inputs(snapshot)
    first = dict(zip(nodes, np.cumsum([0, *map(len, nodes.values())]), strict=False))
    names = {kind: frame.get("relation", kind.relation) for kind, frame in edges.items()}
    relations = pd.Index(sorted({name for given in names.values() for name in pd.Series(given).unique()}))
    parts = [
        pd.DataFrame(
            {
                "head": frame["head"] + first[kind.head],
                "relation": np.resize(relations.get_indexer(pd.Series(names[kind])), len(frame)),
                "tail": frame["tail"] + first[kind.tail],
                **({"split": frame["split"]} if "split" in frame else {}),
            }
        ).drop_duplicates()
        for kind, frame in edges.items()
    ]
    rows = pd.concat(parts or [pd.DataFrame(columns=["head", "relation", "tail"])])
    given = "split" in rows and rows["split"].notna().any()
    return Triples(
        entities=pd.Index([], dtype="str").append([_uids(label, frame) for label, frame in nodes.items()]),
        relations=list(relations),
        ids=np.array(rows[["head", "relation", "tail"]], dtype="int64", order="C"),
        split=rows["split"].fillna("train").to_numpy() if given else None,
    )


def to_pyg(snapshot: Snapshot) -> HeteroData:
    """Numbers and flags become ``x`` and ``edge_attr``, with NaN where unknown; ``columns`` names them."""
    import torch
    from torch_geometric.data import HeteroData

    def fill(store: Any, name: str, frame: pd.DataFrame) -> None:
        numbers = frame.select_dtypes(["float", "boolean"])
        store.columns = list(numbers.columns)
        store[name] = torch.tensor(numbers.to_numpy("float32", na_value=np.nan))

    data = HeteroData()
    nodes, edges = _inputs(snapshot)
    for label, frame in nodes.items():
        data[label].ids = frame.index.tolist()
        fill(data[label], "x", frame)
    for kind, frame in edges.items():
        data[tuple(kind)].edge_index = torch.from_numpy(np.stack([frame["head"], frame["tail"]]))
        fill(data[tuple(kind)], "edge_attr", frame)
    return data


def to_pykeen(snapshot: Snapshot) -> TriplesFactory:
    house_pykeen()
    import torch
    from pykeen.triples import TriplesFactory

    found = triples(snapshot)
    return TriplesFactory(
        mapped_triples=torch.from_numpy(found.ids),
        entity_to_id={name: at for at, name in enumerate(found.entities)},
        relation_to_id={name: at for at, name in enumerate(found.relations)},
    )


def to_networkx(snapshot: Snapshot) -> nx.MultiDiGraph:
    """Nodes have ``label`` and ``id``, and edges have ``type``, beside their known properties."""
    import networkx as nx

    graph = nx.MultiDiGraph(as_of=snapshot.as_of.isoformat())
    nodes, edges = _inputs(snapshot)
    uids = {label: _uids(label, frame) for label, frame in nodes.items()}
    for label, frame in nodes.items():
        graph.add_nodes_from(zip(uids[label], _known(frame.reset_index().assign(label=label)), strict=True))
    for kind, frame in edges.items():
        properties = _known(frame.drop(columns=["head", "tail"]).assign(type=kind.relation))
        graph.add_edges_from(
            zip(uids[kind.head][frame["head"]], uids[kind.tail][frame["tail"]], properties, strict=True)
        )
    return graph


def _inputs(snapshot: Snapshot) -> tuple[dict[str, pd.DataFrame], dict[EdgeType, pd.DataFrame]]:
    return (
        {label: frame for label, frame in snapshot.nodes.items() if len(frame) and label != "Label"},
        {kind: frame for kind, frame in snapshot.edges.items() if len(frame) and kind.tail != "Label"},
    )


def _uids(label: str, nodes: pd.DataFrame) -> pd.Index:
    return f"{label}:" + nodes.index.rename(None)


def _known(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Each row without its missing values, and with dates in ISO form, which graph file formats can hold."""
    dates = {name: column.dt.strftime("%Y-%m-%d") for name, column in frame.select_dtypes("datetime").items()}
    return [{k: v for k, v in row.items() if pd.notna(v)} for row in frame.assign(**dates).to_dict("records")]
