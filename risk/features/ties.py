"""The ties between firms, persons, state owners and agencies, as one list of directed edges."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kg.schema import EdgeType
from kg.snapshot import Snapshot

#: The labels that can be a neighbour. Firms come first, so a firm's row in the snapshot is its number.
PARTIES = ("Company", "Person", "Government", "Agency")

#: What the head is to the tail, and the tail to the head. The state and agencies hear nothing back.
_ROLES = {
    "GUARANTEES": ("guarantor", "guaranteed"),
    "OWNS": ("owner", "subsidiary"),
    "BRANCH_OF": ("branch", "head office"),
    "OFFICER_OF": ("officer", "employer"),
    "SUPPLIES": ("supplier", "customer"),
    "RELATED_TO": ("related", "related"),
    "UNDERWROTE": ("underwriter", None),
    "COVERS": ("agency", None),
}
_ONE_WAY = ("Government", "Agency")
_COMMON_OFFICES = ("director", "supervisor", "executive", "chair", "legal representative")


@dataclass(frozen=True)
class Ties:
    """Edges have ``target``, ``source`` and ``relation``, which says what the source is to the target."""

    #: ``uid`` and ``name``, by number.
    nodes: pd.DataFrame
    #: Among the nodes. Who stands behind or sells a bond is tied to its issuer.
    edges: pd.DataFrame
    #: From nodes to bonds, which are numbered by their rows in the snapshot.
    to_bonds: pd.DataFrame


def ties(snapshot: Snapshot, *, shuffle: np.random.Generator | None = None) -> Ties:
    """With ``shuffle``, every node keeps its number of ties of each kind, but to the wrong parties."""
    frames = [snapshot.nodes[label] for label in PARTIES]
    first = dict(zip(PARTIES, np.cumsum([0, *map(len, frames)]), strict=False))
    nodes = pd.concat(
        [
            pd.DataFrame({"uid": f"{label}:" + frame.index.astype(str), "name": frame["name"].array})
            for label, frame in zip(PARTIES, frames, strict=True)
        ],
        ignore_index=True,
    )
    issued = snapshot.edges[EdgeType("Company", "ISSUED", "Bond")]
    among, to_bonds = [_edges([], [], "")], [_edges([], [], "")]
    for kind, frame in snapshot.edges.items():
        if kind.relation not in _ROLES or frame.empty:
            continue
        forth, back = _ROLES[kind.relation]
        if kind.head != "Company" and kind.relation not in ("OFFICER_OF", "COVERS"):
            forth = f"{'state' if kind.head == 'Government' else 'person'} {forth}"
        if kind.tail == "Bond":
            to_bonds.append(_edges(frame["tail"], frame["head"] + first[kind.head], f"bond's {forth}"))
            frame = frame[["head", "tail"]].merge(issued[["head", "tail"]], on="tail", suffixes=("", "_firm"))
            frame = frame.assign(tail=frame["head_firm"])
        head = frame["head"] + first[kind.head]
        role = frame["role"].where(frame["role"].isin(_COMMON_OFFICES), forth) if "role" in frame else forth
        among.append(_edges(frame["tail"], head, role))
        if back and kind.head not in _ONE_WAY:
            among.append(_edges(head, frame["tail"], back))
    edges = _distinct(among, shuffle)
    return Ties(nodes, edges[edges["target"] != edges["source"]], _distinct(to_bonds, shuffle))


def _edges(target: ArrayLike, source: ArrayLike, relation: pd.Series | str) -> pd.DataFrame:
    ends = pd.DataFrame({"target": np.asarray(target, "int64"), "source": np.asarray(source, "int64")})
    return ends.assign(relation=relation if isinstance(relation, str) else relation.array).astype(
        {"relation": str}
    )


def _distinct(parts: list[pd.DataFrame], shuffle: np.random.Generator | None) -> pd.DataFrame:
    edges = pd.concat(parts, ignore_index=True).astype({"relation": "category"}).drop_duplicates()
    edges = edges.sort_values(["target", "relation", "source"], ignore_index=True)
    if shuffle:
        edges["source"] = edges.groupby("relation")["source"].transform(shuffle.permutation)
    return edges
