"""The grades that agencies gave: their record, the ones that stand now, and the downgrades."""

import pandas as pd

from kg.columns import among
from kg.readers.grades import SCALES
from kg.snapshot import Snapshot, remembered
from kg.views.special import special_issuers
from kg.views.tables import joined
from kg.views.ties import has_ended

#: The agencies' common long-term scale comes first; a firm graded only on another shows that one.
_SHOWN_SCALES = ("long", "chinabond")
#: The long-term scales, each with the grade of an ordinary issuer and the best that means distress.
LONG_SCALES = {
    "long": ("AA", "BB+"),
    "implied": ("AA", "BB+"),
    "chinabond": ("A+", "BB+"),
    "international": ("BBB-", "B-"),
    "moodys": ("Baa3", "B3"),
}
#: Each grade's place among the letters from AAA, which is 1, to D.
LETTERS = {
    **{grade: place for scale in ("moodys", "long") for place, grade in enumerate(SCALES[scale], 1)},
    **{"AAA+": 1, "AAA-": 1, "AA(2)": 4, "CC+": 20, "CC-": 20, "C+": 21, "C-": 21},
}
#: Every grade, for sorting: the letters, and then the grades of the other scales.
BEST_FIRST = list(
    dict.fromkeys(
        sorted(dict.fromkeys([*SCALES["implied"], *LETTERS]), key=LETTERS.__getitem__)
        + [grade for scale in SCALES.values() for grade in scale]
    )
)
#: An outlook counts as part of a notch, so that no change of it outweighs a downgrade.
_LEANINGS = {"negative": 0.75, "watch": 0.75, "positive": -0.2}
#: An agency's grade stands this long beside the newer grades of other agencies.
_STANDS = pd.DateOffset(years=2)
#: A grade on another scale that nobody has renewed for so long gives way to a domestic one.
_LAPSES = pd.DateOffset(years=5)


@remembered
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


@remembered
def worst_grades(snapshot: Snapshot, label: str = "Company") -> pd.DataFrame:
    """On each long-term scale, the worst of the current grade and of each agency's last in two years.

    So one agency's downgrade cannot hide another's lower grade. ``letter`` is its place in :data:`LETTERS`,
    ``below`` its notches below an ordinary grade, outlook included, and ``distress`` is whether it is that.
    A distress grade of a firm's running ``bond`` counts as its own.
    """
    rows = grades(snapshot, label)
    rows = rows[rows["scale"].isin(list(LONG_SCALES))]
    is_current = ~rows.duplicated(["head", "scale"], keep="last")
    is_agencys_last = ~rows.duplicated(["head", "scale", "agency"], keep="last")
    today, is_domestic = pd.Timestamp(snapshot.as_of), rows["scale"] == "long"
    gives_way = (
        ~is_domestic & (rows["date"] <= today - _LAPSES) & among(rows["head"], rows["head"][is_domestic])
    )
    rows = rows[(is_current & ~gives_way) | (is_agencys_last & (rows["date"] > today - _STANDS))]
    if label == "Company":
        rows = pd.concat([rows, _of_distressed_bonds(snapshot)], ignore_index=True)
    rows = rows.assign(leaning=rows["outlook"].map(_LEANINGS).astype(float).fillna(0))
    rows = rows.sort_values(["notch", "leaning"]).drop_duplicates(["head", "scale"], keep="last")
    letter = rows["grade"].map(LETTERS).astype(float)
    ordinary = rows["scale"].map({scale: LETTERS[grade] for scale, (grade, _) in LONG_SCALES.items()})
    distress = rows["scale"].map({scale: LETTERS[grade] for scale, (_, grade) in LONG_SCALES.items()})
    below = letter + rows.pop("leaning") - ordinary.astype(float)
    return rows.assign(letter=letter, below=below, distress=letter >= distress.astype(float))


def _of_distressed_bonds(snapshot: Snapshot) -> pd.DataFrame:
    """Not for a bank or a broker, which may be the issuer of a junior or a packaged note."""
    bonds = snapshot.nodes["Bond"]
    rows = worst_grades(snapshot, "Bond").query("distress").rename(columns={"head": "tail"})
    rows = rows[~among(rows["tail"], bonds.index[has_ended(snapshot)])]
    rows["bond"] = rows["tail"].map(bonds["name"]).astype("str").fillna(rows["tail"])
    if rows.empty:
        return rows.rename(columns={"tail": "head"})
    rows = rows.merge(joined(snapshot, "Company", "ISSUED", "Bond")[["head", "tail"]]).drop(columns="tail")
    return rows[~among(rows["head"], special_issuers(snapshot).index)]


@remembered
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
