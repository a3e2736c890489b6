"""A snapshot in the shapes that PyG, PyKEEN and networkx take.

Nodes are in order of id, so equal snapshots give equal indices. Labels to predict are left out: an
outcome must not travel with the inputs.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kg.frames import Frames
from kg.schema import EdgeType
from kg.views.triples import triples
from kg.workspace import house_pykeen

if TYPE_CHECKING:
    import networkx as nx
    from pykeen.triples import TriplesFactory
    from torch_geometric.data import HeteroData

_NUMBERS = ["float", "boolean"]


def to_pyg(snapshot: Frames) -> HeteroData:
    """Numbers and flags become ``x`` and ``edge_attr``, and ``columns`` names them.

    Stock layers spread one NaN everywhere and fail on a type with no columns. So an unknown value is 0 and
    false in ``known``, and a node type with no numbers has one column of ones.
    """
    import torch
    from torch_geometric.data import HeteroData

    def fill(store: Any, name: str, numbers: pd.DataFrame) -> None:
        values = torch.tensor(numbers.to_numpy("float32", na_value=np.nan))
        store.columns, store.known = list(numbers.columns), values.isfinite()
        store[name] = values.where(store.known, 0)

    data = HeteroData()
    nodes, edges = _inputs(snapshot)
    for label, frame in nodes.items():
        data[label].ids = frame.index.tolist()
        numbers = frame.select_dtypes(_NUMBERS)
        fill(data[label], "x", numbers if len(numbers.columns) else numbers.assign(constant=1.0))
    for kind, frame in edges.items():
        data[tuple(kind)].edge_index = torch.from_numpy(np.stack([frame["head"], frame["tail"]]))
        fill(data[tuple(kind)], "edge_attr", frame.select_dtypes(_NUMBERS))
    return data


def to_pykeen(snapshot: Frames) -> TriplesFactory:
    house_pykeen()
    import torch
    from pykeen.triples import TriplesFactory

    found = triples(snapshot)
    return TriplesFactory(
        mapped_triples=torch.from_numpy(found.ids),
        entity_to_id={name: at for at, name in enumerate(found.entities)},
        relation_to_id={name: at for at, name in enumerate(found.relations)},
    )


def to_networkx(snapshot: Frames) -> nx.MultiDiGraph:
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


def _inputs(snapshot: Frames) -> tuple[dict[str, pd.DataFrame], dict[EdgeType, pd.DataFrame]]:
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
