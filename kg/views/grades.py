"""The grades that agencies gave: their record, the ones that stand now, and the downgrades."""

import pandas as pd

from kg.snapshot import Snapshot
from kg.views.tables import joined

#: The agencies' common long-term scale comes first; a firm graded only on another shows that one.
_SHOWN_SCALES = ("long", "chinabond")


def grades(snapshot: Snapshot, label: str = "Company") -> pd.DataFrame:
    """Every grade of the firms or bonds, oldest first. Of one day's grades, the worst is last.

    The columns are ``head`` (the id), ``date``, ``known_from``, ``agency``, ``kind``, ``outlook``, ``scale``,
    ``grade`` and ``notch``, which is 1 for the best. A "latest" column that only repeats the grade before it
    is no news, and is left out.
    """
    rated = joined(snapshot, label, "RATED", "Rating")
    rows = rated[["head", "known_from", "agency", "kind", "outlook", "notch"]].assign(
        date=rated["date"].fillna(rated["known_from"]),
        scale=rated["tail"].map(snapshot.nodes["Rating"]["scale"]).astype("str"),
        grade=rated["name"],
    )
    rows = rows.dropna(subset="notch").sort_values(["date", "notch", "head", "kind", "agency"])
    before = rows.groupby(["head", "scale"])[["grade", "outlook"]].shift()
    same_outlook = rows["outlook"].isna() | (rows["outlook"] == before["outlook"])
    repeats = (rows["kind"] == "latest") & (rows["grade"] == before["grade"]) & same_outlook
    return rows[~repeats].reset_index(drop=True)


def current_grades(snapshot: Snapshot, label: str = "Company") -> pd.DataFrame:
    """The newest of :func:`grades` on each scale, from any agency."""
    return grades(snapshot, label).drop_duplicates(["head", "scale"], keep="last").reset_index(drop=True)


def ratings(snapshot: Snapshot) -> pd.DataFrame:
    """The one current grade that is shown for a firm, by id: the domestic long-term one, else ChinaBond's."""
    current = current_grades(snapshot)
    by_preference = pd.concat([current[current["scale"] == scale] for scale in _SHOWN_SCALES])
    return by_preference.drop_duplicates("head").set_index("head")


def downgrades(snapshot: Snapshot, label: str = "Company") -> pd.DataFrame:
    """The :func:`grades` that are worse than the same agency's previous one, by ``move`` notches.

    Grades with no agency may be several agencies', and a "latest" column does not say when its grade was
    given, so neither is a downgrade or the grade before one.
    """
    rows = grades(snapshot, label)
    actions = rows[rows["agency"].notna() & (rows["kind"] != "latest")]
    track = ["head", "agency", "scale"]
    actions = actions.drop_duplicates([*track, "date"], keep="last")
    actions = actions.assign(move=actions.groupby(track)["notch"].diff())
    return actions[actions["move"] > 0].reset_index(drop=True)
