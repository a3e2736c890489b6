"""Dated facts about firms and bonds as plain tables, and the latest of them on a given day."""

import numpy as np
import pandas as pd

from kg.schema import EdgeType
from kg.snapshot import Snapshot

DAYS_A_MONTH = 365.25 / 12


def default_events(snapshot: Snapshot) -> pd.DataFrame:
    """``head``, ``head_label``, ``date`` and ``kind`` of every default."""
    rows = snapshot.relation("DEFAULTED")[["head", "head_label", "tail"]]
    return rows.join(snapshot.nodes["DefaultEvent"][["date", "kind"]], on="tail")


def grades(snapshot: Snapshot, label: str) -> pd.DataFrame:
    """``head``, ``date``, ``agency``, ``scale``, ``outlook``, ``grade``, ``notch`` and ``move``.

    Oldest first. ``move`` is the notches lost since that agency's previous grade.
    Of one day's grades the worst is last.
    """
    edges = snapshot.edges[EdgeType(label, "RATED", "Rating")]
    rating = snapshot.nodes["Rating"].iloc[edges["tail"]].set_axis(edges.index)
    rows = edges[["agency", "outlook"]].assign(
        head=snapshot.nodes[label].index[edges["head"]],
        date=edges["date"].fillna(edges["known_from"]),
        scale=rating["scale"],
        grade=rating["name"],
        notch=rating["notch"],
    )
    rows = rows.dropna(subset="notch").sort_values(["date", "notch", "head", "agency"], ignore_index=True)
    return rows.assign(move=rows.groupby(["head", "agency", "scale"], dropna=False)["notch"].diff())


def downgrades(snapshot: Snapshot) -> pd.DataFrame:
    """The firms' grades that are worse than the same agency's previous one."""
    rows = grades(snapshot, "Company")
    return rows[rows["move"] > 0]


def latest(facts: pd.DataFrame, cases: pd.DataFrame, *, same_day: bool = True) -> pd.DataFrame:
    """For each case (``id``, ``date``), the last of the ``facts`` (``head``, ``date``) up to its date.

    The result has the cases' index, and ``months`` since the fact. It is NaN where there is none.
    """
    wanted = pd.DataFrame(
        {"head": cases["id"].astype(str), "day": cases["date"].astype("datetime64[s]")}
    ).reset_index(drop=True)
    wanted = wanted.sort_values("day", kind="stable")
    known = facts.dropna(subset="date").astype({"head": str, "date": "datetime64[s]"})
    found = pd.merge_asof(
        wanted,
        known.sort_values("date", kind="stable"),
        left_on="day",
        right_on="date",
        by="head",
        allow_exact_matches=same_day,
    )
    found["months"] = (found["day"] - found["date"]).dt.days / DAYS_A_MONTH
    return found.iloc[np.argsort(wanted.index)].set_axis(cases.index)
