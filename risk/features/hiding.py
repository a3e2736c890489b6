"""Keeping facts from the models."""

from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches

import pandas as pd

from kg.errors import InputError
from kg.history import History
from kg.language import joined, t
from kg.leaks import parts_of
from kg.schema import RELATIONS
from kg.snapshot import Snapshot
from risk.features.bonds import bond_name
from risk.features.feature import DECLARED
from risk.features.items import share_name
from risk.features.market import NEWS, PRICES

#: The properties of ties that a model sees.
_SIZES = ("stake", "amount")
#: Parts that a relation type may have, whether or not the graph has them today.
_PARTS = {
    "RATED": ("action", "at_issue", "latest"),
    "IN_INDUSTRY": ("1", "2", "3", "4"),
    "LOCATED_IN": ("1", "2"),
}


def without(snapshot: Snapshot, hidden: Collection[str]) -> Snapshot:
    """``snapshot`` less the properties, the relation types and the parts of one that are ``hidden``."""
    parts = {*RELATIONS, *_SIZES, *(column for frame in snapshot.nodes.values() for column in frame)}
    if not any(name in parts or name.partition(".")[0] in RELATIONS for name in hidden):
        return snapshot
    edges = {}
    for edge_type, frame in snapshot.edges.items():
        if edge_type.relation in hidden:
            frame = frame[:0]
        elif any(name.startswith(f"{edge_type.relation}.") for name in hidden):
            frame = frame[~parts_of(edge_type.relation, frame).isin(hidden)]
        edges[edge_type] = _blanked(frame, [name for name in _SIZES if name in hidden])
    nodes = {label: _blanked(frame, hidden) for label, frame in snapshot.nodes.items()}
    shown = replace(snapshot, nodes=nodes, edges=edges)
    shown.share_views(snapshot, (without, frozenset(hidden)))
    return shown


def require_known(hidden: Collection[str], history: History) -> None:
    """Refuse a name that would hide nothing on any date, as a misspelt one would."""
    known = _names(history) if hidden else set()
    for name in hidden:
        if name in known:
            continue
        if like := joined(map(repr, _like(name, known)), " or "):
            raise InputError(
                t("There is no {name} to hide. Did you mean {like}?", name=repr(name), like=like)
            )
        raise InputError(
            t("There is no {name} to hide. Name a feature, a property or a relation type.", name=repr(name))
        )


def _like(name: str, known: Collection[str]) -> list[str]:
    """The relation types and features that have this word in their names, or else the nearest spelling."""
    word = name.casefold()
    relations = [each for each in RELATIONS if word in each.casefold()]
    features = [each.name for each in DECLARED.values() if word in (each.en.casefold(), each.zh)]
    return [*relations, *features][:3] or get_close_matches(name, sorted(known), n=1)


def _names(history: History) -> set[str]:
    names = {*DECLARED, *RELATIONS, *_SIZES, PRICES, NEWS}
    names |= {f"{relation}.{part}" for relation, parts in _PARTS.items() for part in parts}
    for frame in history.nodes.values():
        names |= set(frame.columns.drop("known_from"))
    for edge_type, frame in history.edges.items():
        names |= set(parts_of(edge_type.relation, frame).unique())
    kinds = set(history.nodes["Category"]["kind"].dropna())
    names |= kinds | set(map(bond_name, [*kinds, *history.nodes["Bond"].columns]))
    return names | set(map(share_name, history.nodes["Statement"].columns))


def _blanked(frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    present = frame.columns.intersection(list(names))
    return frame.assign(**{name: frame[name][:0].reindex(frame.index) for name in present})
