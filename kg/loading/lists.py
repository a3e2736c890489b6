"""Standing lists of guarantees, holders and officers: what a later list leaves out has ended."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kg.columns import labels_of
from kg.schema import RelationType

#: The relationships that come as standing lists, each with a word for one of them.
LISTED = {"GUARANTEES": "guarantee", "OWNS": "stake", "OFFICER_OF": "office"}
#: Whose list a row is on. A list of guarantees for firms says nothing of those for bonds.
_SUBJECT = ["subject", "listed_by", "tail_label"]


def subjects(claims: pd.DataFrame) -> pd.Series:
    """The firm whose list each claim is on."""
    return claims["head"].where(claims["listed_by"] == "head", claims["tail"])


def with_endings(claims: pd.DataFrame, relation: RelationType) -> pd.DataFrame:
    """``claims``, and claims that a fact is ``absent`` from the day of a list that leaves it out.

    Each claim has its source's ``series``, ``edition`` and ``format``.
    """
    days = claims.loc[claims["listed_by"].notna(), ["exported", "period"]]
    if days["exported"].nunique() < 2 and days["period"].isna().all():
        return claims
    key = ["head", *relation.key]
    rows = claims.assign(
        fact=claims.groupby(key, dropna=False, sort=False).ngroup(),
        subject=subjects(claims),
        tail_label=labels_of(claims["tail"]).array,
    )
    # A list that gives its day is known from its report, and any other from its export.
    by_day = rows.assign(
        day=rows["period"].fillna(rows["exported"]),
        known=rows["known_from"].where(rows["period"].notna(), rows["exported"]),
    )
    by_export = rows.assign(
        day=rows["exported"], known=rows["exported"], period=rows["period"].astype("str").fillna("")
    )
    listed = rows["listed_by"].notna()
    standing = listed & (rows["edition"] != "addition")
    whole = standing & (rows["format"] > 1)
    ends_all = (
        whole & (rows["edition"] != "part") & (rows["period"].notna() | (rows["edition"] == "complete"))
    )
    gaps = pd.concat(
        [
            _gaps(by_export, standing, whole, [*_SUBJECT, "series", "period"]),
            _gaps(by_day, listed, ends_all, _SUBJECT),
        ]
    )
    if gaps.empty:
        return claims
    facts = rows.drop_duplicates("fact").set_index("fact")[key]
    if "serial" in key:
        claims = _restated(by_day, gaps.join(facts, on="fact"))[claims.columns]
    changes = [
        gaps.assign(absent=True, known_from=gaps["known"]),
        gaps.assign(absent=False, known_from=gaps["back"], source=gaps["back_source"]).dropna(subset="back"),
    ]
    told = (
        pd.concat(changes)
        .join(facts, on="fact")
        .assign(weak=False, exported=lambda found: found["known_from"])
    )
    told = told[[*key, "absent", "known_from", "exported", "weak", "rank", "source"]]
    return pd.concat([claims, told.astype({"absent": "boolean"})], ignore_index=True)


def _gaps(rows: pd.DataFrame, ended: pd.Series, ending: pd.Series, scope: Sequence[str]) -> pd.DataFrame:
    """Each fact of the ``ended`` rows that the next ``ending`` list lacks, and when it is ``back``."""
    lists = rows.loc[ending, [*scope, "day", "known", "rank", "source"]].sort_values(["day", "known", "rank"])
    lists = lists.drop_duplicates([*scope, "day"]).assign(next=lambda found: found["day"])
    told = rows.loc[ended, [*scope, "day", "fact"]].sort_values("day")
    found = pd.merge_asof(
        told, lists, on="day", by=list(scope), direction="forward", allow_exact_matches=False
    )
    found = found.dropna(subset="next").assign(day=lambda gaps: gaps["next"])
    # An investor's list and a firm's list of holders may both lack one stake. The first to be known ends it.
    found = found.sort_values(["known", "rank"]).drop_duplicates(["fact", "day"])

    again = rows.sort_values(["day", "known", "exported", "source"])[["fact", "day", "known", "source"]]
    again = again.set_axis(["fact", "day", "back", "back_source"], axis="columns").assign(
        back_day=again["day"]
    )
    found = pd.merge_asof(found.sort_values("day"), again, on="day", by="fact", direction="forward")
    found = found[(found["back_day"] != found["day"]) & ~(found["back"] <= found["known"])]
    return found[["fact", "day", "known", "back", "back_source", "rank", "source"]].astype({"rank": "int64"})


def _restated(rows: pd.DataFrame, gaps: pd.DataFrame) -> pd.DataFrame:
    """A guarantee that takes another's place in a later list is known from that list, not from its start."""
    place = ["head", "tail", "start"]
    firsts = (
        rows[["fact", *place]]
        .assign(day=rows.groupby("fact")["day"].transform("min"))
        .drop_duplicates("fact")
    )
    successors = firsts.merge(gaps[[*place, "day", "known"]], on=[*place, "day"])
    since = successors.groupby("fact")["known"].min().reindex(rows["fact"]).set_axis(rows.index)
    return rows.assign(known_from=np.fmax(rows["known_from"], since))
