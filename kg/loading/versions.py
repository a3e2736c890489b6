"""Which of several claims about one fact holds on which day.

The result depends on the set of claims alone, never on the order of files or rows:

- A value holds from the day it was known until a later one replaces it.
- When two exports disagree about the same day, the later export is a restatement, known from its own date.
- A weak claim (a mere mention, or a description in a default report) fills a gap and replaces nothing.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from kg.columns import among_rows
from kg.schema import RelationType
from kg.values import plain

#: The columns that describe a claim and not its subject. ``rank`` is the source's place in a fixed order.
ABOUT = ("known_from", "weak", "exported", "rank", "source")
_ORDER = ["fact", "known_from", "weak", "exported", "rank"]
_NO_END = pd.Timestamp("9999-12-31")


def settle_edges(claims: pd.DataFrame, relation: RelationType) -> pd.DataFrame:
    """A relationship for each version of each fact, in force from ``known_from`` and before ``until``.

    A claim that a fact is ``absent`` ends it, until one says that it is no longer so.
    """
    if "controls" in claims:
        claims = _with_successions(claims)
    if {"start", "end"} <= set(claims.columns):
        # A new spell with no end must not inherit the end of the spell before it.
        endless = claims["end"].isna() & claims["start"].notna()
        claims = claims.assign(end=claims["end"].mask(endless, _NO_END))
    edges = _versions(claims, [name for name in ("head", *relation.key) if name in claims])
    if "absent" in edges:
        edges = edges[~edges["absent"].fillna(False).astype(bool)].drop(columns="absent")
    if "end" in edges:
        edges["end"] = edges["end"].mask(edges["end"] == _NO_END)
        edges["until"] = np.fmin(edges["until"], np.maximum(edges["end"], edges["known_from"]))
    return edges


def _with_successions(claims: pd.DataFrame) -> pd.DataFrame:
    """``claims``, and the end of each controller or largest shareholder whom a later export names no more."""
    named, pair = claims["controls"].notna(), ["head", "tail"]
    seats = _with_next_day(claims[named], ["tail", "controls"]).dropna(subset="next")
    seats = seats.assign(
        known_from=seats.pop("next"), exported=lambda rows: rows["known_from"], controls=False
    )
    gone = seats[~among_rows(seats, claims[named], [*pair, "known_from"])]
    # One who has a stake on record keeps it.
    gone = gone.assign(end=gone["known_from"].mask(among_rows(gone, claims[~named], pair)))
    ends = claims.get("end", pd.Series(index=claims.index, dtype="datetime64[s]")).mask(named, _NO_END)
    return pd.concat([claims.assign(end=ends), gone], ignore_index=True).astype({"controls": "boolean"})


def _with_next_day(claims: pd.DataFrame, owner: list[str]) -> pd.DataFrame:
    """``claims`` with ``next``, the day of the following list of the same ``owner``."""
    days = claims[[*owner, "known_from"]].drop_duplicates().sort_values("known_from")
    return claims.merge(days.assign(next=days.groupby(owner)["known_from"].shift(-1)))


def in_force_on(edges: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    return edges[(edges["known_from"] <= day) & ~(edges["until"] <= day)]


def settle_nodes(claims: pd.DataFrame) -> pd.DataFrame:
    """A node for each ``uid`` with its newest values; ``history`` holds the earlier ones that differ."""
    versions = _versions(claims, ["uid"])
    if versions["until"].isna().all():
        return versions.drop(columns="until").assign(history=pd.Series(dtype="str"))
    nodes = versions[versions["until"].isna()].drop(columns="until").set_index("uid")
    earlier = versions[versions["until"].notna()].set_index("uid")
    first = earlier[~earlier.index.duplicated()]
    nodes.loc[first.index, ["known_from", "source"]] = first[["known_from", "source"]]
    changes: list[dict[str, Any]] = [{} for _ in range(len(earlier))]
    newest = nodes.loc[earlier.index]
    for name in sorted(set(nodes.columns) - set(ABOUT)):
        rows = np.flatnonzero(~same(earlier[name], newest[name]))
        for row, value in zip(rows, earlier[name].iloc[rows].tolist(), strict=True):
            changes[row][name] = plain(value)
    history: dict[str, list[Any]] = {}
    spans = (earlier[name].dt.strftime("%Y-%m-%d") for name in ("known_from", "until"))
    for uid, *version in zip(earlier.index, *spans, changes, strict=True):
        history.setdefault(uid, []).append(version)
    texts = {uid: json.dumps(found, ensure_ascii=False) for uid, found in history.items()}
    return nodes.assign(history=pd.Series(texts, dtype="str")).rename_axis("uid").reset_index()


def same(left: pd.Series, right: pd.Series) -> np.ndarray:
    """Row by row, whether two values are equal or both missing."""
    equal = pd.array(left.array == right.array, dtype="boolean").to_numpy(dtype=bool, na_value=False)
    return equal | (left.isna().to_numpy() & right.isna().to_numpy())


def _versions(claims: pd.DataFrame, key: Sequence[str]) -> pd.DataFrame:
    """A row for each state of each fact, in order of time, with ``until`` the day that the next began."""
    fields = [name for name in claims if name not in (*key, *ABOUT)]
    columns = [*key, *fields, "known_from", "source"]
    fact = claims.groupby(list(key), dropna=False, sort=False).ngroup().to_numpy()
    repeated = np.bincount(fact)[fact] > 1
    lone = claims.loc[~repeated, columns]
    if not repeated.any():
        return lone.assign(until=pd.Series(index=lone.index, dtype="datetime64[s]")).reset_index(drop=True)
    rivals = claims[repeated].assign(fact=fact[repeated]).sort_values(_ORDER)
    origins = rivals.drop_duplicates("fact")

    step = ["fact", "known_from"]
    timelines = {name: _timeline(rivals, name) for name in fields}
    states = pd.concat(told[[*step, "source"]] for told in (origins, *timelines.values()))
    states = (
        states.sort_values([*step, "source"]).drop_duplicates(step).merge(origins[["fact", *key]], on="fact")
    )
    for name, told in timelines.items():
        states[name] = states[step].merge(told, on=step, how="left").groupby("fact")[name].ffill()
    states["until"] = states.groupby("fact")["known_from"].shift(-1)
    return pd.concat([lone, states[[*columns, "until"]]], ignore_index=True)


def _timeline(rivals: pd.DataFrame, name: str) -> pd.DataFrame:
    """The days on which one field of each fact took a new value."""
    told = rivals.loc[rivals[name].notna(), [*_ORDER, "source", name]].sort_values([*_ORDER, name])
    told = told[~(told["weak"] & told["fact"].duplicated())]
    told = told.drop_duplicates(["fact", "known_from", "exported"], keep="last")
    restated = told.duplicated(["fact", "known_from"])
    told["known_from"] = told["known_from"].mask(
        restated, told[["known_from", "exported"]].max(axis="columns")
    )
    # A restatement of an old value does not displace a newer value that was known before it.
    soonest = told[::-1].groupby("fact")["known_from"].cummin()[::-1]
    told = told[told["known_from"] == soonest].drop_duplicates(["fact", "known_from"], keep="last")
    return told[~(told["fact"].duplicated().to_numpy() & same(told[name], told[name].shift()))]
