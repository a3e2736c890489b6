"""Firms, persons, state owners and agencies as one list of parties, and their ties as directed edges.

A table of ties has ``target``, ``source``, ``stake``, ``amount`` in yuan, and ``relation``, which says what
the source is to the target.
"""

import numpy as np
import pandas as pd

from kg.snapshot import Snapshot
from kg.views.tables import in_yuan
from kg.views.ties import ties_in_force

#: Firms come first, so a firm's row in the snapshot is its number.
PARTIES = ("Company", "Person", "Government", "Agency")

#: What the head is to the tail, and the tail to the head. Banks and agencies hear nothing back.
ROLES = {
    "GUARANTEES": ("guarantor", "guaranteed"),
    "OWNS": ("owner", "subsidiary"),
    "BRANCH_OF": ("branch", "head office"),
    "OFFICER_OF": ("officer", "employer"),
    "SUPPLIES": ("supplier", "customer"),
    "RELATED_TO": ("related", "related"),
    "UNDERWROTE": ("underwriter", None),
    "COVERS": ("agency", None),
}
#: Those that serve a firm without sharing its fate, as the state does too.
_SERVICES = ("UNDERWROTE", "COVERS")
_COMMON_OFFICES = ("director", "supervisor", "executive", "chair", "legal representative")
#: The commonest kinds of related party are relations of their own. Free text could make thousands.
_MOST_KINDS = 20

_NO_TIES = pd.DataFrame(
    {name: pd.Series(dtype=dtype) for name, dtype in (("target", "int64"), ("source", "int64"))}
).assign(relation="", close=False, stake=np.nan, amount=np.nan)


def parties(snapshot: Snapshot) -> pd.DataFrame:
    """``uid`` and ``name``, by number."""
    frames = [
        pd.DataFrame({"uid": f"{label}:" + nodes.index.astype(str), "name": nodes["name"].array})
        for label in PARTIES
        for nodes in [snapshot.nodes[label]]
    ]
    return pd.concat(frames, ignore_index=True)


def party_ties(snapshot: Snapshot) -> pd.DataFrame:
    """The ties in force among the :func:`parties`. Who stands behind or sells a bond is tied to its issuer.

    ``close`` is false for a bank, an agency or the state, which hundreds of firms have in common.
    """
    sizes = [len(snapshot.nodes[label]) for label in PARTIES]
    first = dict(zip(PARTIES, np.cumsum([0, *sizes]), strict=False))
    ties = ties_in_force(snapshot, ROLES)
    ties = ties.assign(amount=ties["amount"].where(in_yuan(ties)))
    kinds = ties.loc[ties["relation"] == "RELATED_TO", "kind"].value_counts().sort_index()
    common_kinds = kinds.nlargest(_MOST_KINDS).index
    parts = []
    for (relation, label), rows in ties.groupby(["relation", "head_label"], observed=True):
        role, reverse = _role(str(relation), str(label)), ROLES[relation][1]
        if relation == "OFFICER_OF":
            role = rows["kind"].where(rows["kind"].isin(_COMMON_OFFICES), role)
        if relation == "RELATED_TO":
            kind = rows["kind"].where(rows["kind"].isin(common_kinds))
            role, reverse = (f"{role} as " + kind).fillna(role), ("related by " + kind).fillna(reverse)
        party, sizes = rows["head"] + first[label], rows[["stake", "amount"]]
        sizes = sizes.assign(close=_is_close(str(relation), str(label)))
        parts.append(sizes.assign(target=rows["tail"], source=party, relation=role))
        if reverse is not None and label != "Government":
            parts.append(sizes.assign(target=party, source=rows["tail"], relation=reverse))
    return distinct(parts)


def bond_ties(snapshot: Snapshot) -> pd.DataFrame:
    """The ties from parties to bonds. ``target`` is a bond's row, and ``uid`` stands for the source."""
    parts = [_NO_TIES.drop(columns="source").assign(uid="")]
    for edge_type, edges in snapshot.edges.items():
        if edge_type.tail == "Bond" and edge_type.relation in ROLES:
            ties = {
                "target": edges["tail"],
                "uid": f"{edge_type.head}:" + snapshot.nodes[edge_type.head].index[edges["head"]],
                "relation": f"bond's {_role(edge_type.relation, edge_type.head)}",
                "close": _is_close(edge_type.relation, edge_type.head),
                "amount": edges["amount"].where(in_yuan(edges)) if "amount" in edges else np.nan,
            }
            parts.append(pd.DataFrame(ties))
    return pd.concat(parts, ignore_index=True)


def distinct(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """One tie of each relation between two parties, with the sum of their amounts."""
    ties = pd.concat([_NO_TIES, *parts], ignore_index=True).astype({"relation": "category"})
    grouped = ties.groupby(["target", "relation", "source"], observed=True)
    sizes = {"close": grouped["close"].any(), "stake": grouped["stake"].max()}
    merged = pd.DataFrame(sizes | {"amount": grouped["amount"].sum(min_count=1)}).reset_index()
    return merged.astype({"stake": "float32", "amount": "float32"})


def shuffled(ties: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Every target keeps its number of ties of each relation, but to the wrong parties."""
    sources = ties.groupby("relation")["source"].transform(random.permutation)
    return ties.assign(source=sources.astype("int64"))


def ties_into(targets: np.ndarray, ties: pd.DataFrame) -> pd.DataFrame:
    """The ``ties`` into each of ``targets``, renumbered by its position there."""
    chosen = pd.DataFrame({"target": targets, "new": np.arange(len(targets))})
    return chosen.merge(ties, on="target").drop(columns="target").rename(columns={"new": "target"})


def _role(relation: str, label: str) -> str:
    role = ROLES[relation][0]
    if label == "Company" or relation in ("OFFICER_OF", "COVERS"):
        return role
    return f"{'state' if label == 'Government' else 'person'} {role}"


def _is_close(relation: str, label: str) -> bool:
    return relation not in _SERVICES and label != "Government"
