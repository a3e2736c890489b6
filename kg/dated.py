"""Many firms or bonds, each as it was known on a day of its own, in one snapshot.

Cutting the whole graph anew for each of ten thousand days would take an hour.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from kg.history import History
from kg.schema import VALUE_LABELS, EdgeType
from kg.snapshot import Snapshot

_DIGITS = 10


def each_at(history: History, label: str, cases: pd.DataFrame, relations: Collection[str]) -> Snapshot:
    """Row k of ``label`` is a copy of the node ``cases.id[k]`` as it was known on ``cases.date[k]``.

    It has its ``relations`` that were in force that day, each to a copy of the other end, also as it was
    then. Only value nodes are shared. A copy's id is a number and then its :func:`original_ids`.
    """
    rows = history.nodes[label].index.get_indexer(cases["id"])
    days = cases["date"].to_numpy("datetime64[s]")
    subjects = pd.DataFrame({"case": np.arange(len(cases)), "row": rows, "day": days})
    copies = {name: [nodes[:0]] for name, nodes in history.nodes.items()}
    copies[label].append(nodes_on(history, label, rows, days))
    edges = {}
    for edge_type, frame in history.edges.items():
        parts = [frame[:0].drop(columns="until")]
        for own, other in (("head", "tail"), ("tail", "head")):
            if getattr(edge_type, own) != label or edge_type.relation not in relations:
                continue
            found, far = _in_force(history, edge_type, subjects, own, other), getattr(edge_type, other)
            if far not in VALUE_LABELS:
                first = sum(map(len, copies[far]))
                copies[far].append(nodes_on(history, far, found[other].to_numpy(), found["day"].to_numpy()))
                found[other] = first + np.arange(len(found))
            parts.append(found.assign(**{own: found["case"]})[parts[0].columns])
        edges[edge_type] = pd.concat(parts, ignore_index=True)
    nodes = {
        name: history.nodes[name] if name in VALUE_LABELS else _numbered(pd.concat(frames))
        for name, frames in copies.items()
    }
    return Snapshot(as_of=cases["date"].max().date(), nodes=nodes, edges=edges)


def nodes_on(history: History, label: str, rows: np.ndarray, days: np.ndarray) -> pd.DataFrame:
    """These ``rows`` of the history's nodes, each on its day. One not yet known, or -1, is all unknown."""
    newest = history.nodes[label]
    frame = newest.reset_index().reindex(rows).reset_index(drop=True)
    wanted = pd.DataFrame({"row": rows, "day": days}).reset_index(names="copy")
    for name, versions in history.earlier[label].items():
        found = wanted.merge(versions, on="row")
        then = found[(found["start"] <= found["day"]) & (found["day"] < found["until"])]
        frame.iloc[then["copy"], frame.columns.get_loc(name)] = then["value"].array
    known = frame[frame["known_from"] <= days].reindex(frame.index)
    return known.drop(columns="id").set_axis(pd.Index(frame["id"].fillna(""), name="id"))


def original_ids(ids: pd.Index) -> pd.Index:
    """The ids of the nodes that these are copies of."""
    return ids.str[_DIGITS:]


def _in_force(
    history: History, edge_type: EdgeType, subjects: pd.DataFrame, own: str, other: str
) -> pd.DataFrame:
    found = subjects.rename(columns={"row": own}).merge(history.edges[edge_type], on=own)
    known_from = {
        end: history.nodes[getattr(edge_type, end)]["known_from"].to_numpy()[found[end]]
        for end in (own, other)
    }
    day = found["day"]
    ends_known = (known_from[own] <= day) & (known_from[other] <= day)
    found = found[ends_known & (found["known_from"] <= day) & ~(found["until"] <= day)]
    if "end" in found and edge_type.relation != "GUARANTEES":
        # As in a snapshot, only a guarantee's end is known before it comes.
        found = found.assign(end=found["end"].where(found["end"] <= found["day"]))
    return found.reset_index(drop=True)


def _numbered(copies: pd.DataFrame) -> pd.DataFrame:
    numbers = pd.RangeIndex(len(copies)).astype("str").str.zfill(_DIGITS)
    return copies.set_axis((numbers + copies.index.astype("str")).rename("id"))
