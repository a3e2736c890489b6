"""Which claims to an amount are different things, once names and codes have been joined."""

import pandas as pd

from kg.columns import tidy
from kg.schema import RelationType


def numbered(claims: pd.DataFrame) -> pd.DataFrame:
    """Guarantees with a ``serial`` that is the same for one guarantee in every file that tells of it.

    Each row of a list is a guarantee of its own. Two files tell of the same one if they give the same
    parties, dates and amount. Claims that have a ``serial`` keep it.
    """
    place = ["head", "tail", "start"]
    rows = claims[claims["serial"].isna()]
    rows = rows[rows.duplicated(place, keep=False)].sort_values(["end", "kind"])
    # Two months' additions that look alike and have no date are still two guarantees.
    undated = rows["start"].isna() & rows["since"].isna()
    rows = rows.assign(
        apart=_apart(rows).mask((rows["edition"] == "addition") & undated, rows["rank"].astype("str"))
    )
    looks = [*place, "since", "amount", "currency", "apart"]
    rows["twin"] = rows.groupby([*looks, "rank", "period", "known_from"], dropna=False).cumcount()
    rows["guarantee"] = rows.groupby([*looks, "twin"], dropna=False).ngroup()
    # Later files take later numbers, so that they change nothing in earlier snapshots.
    firsts = rows.sort_values(
        ["exported", "known_from", "amount", "guarantee"], ascending=[True, True, False, True]
    )
    firsts = firsts.drop_duplicates("guarantee").set_index("guarantee")
    serials = firsts.groupby(place, dropna=False).cumcount() + 1
    return claims.assign(serial=claims["serial"].fillna(rows["guarantee"].map(serials)).fillna(1))


def summed(claims: pd.DataFrame, relation: RelationType) -> pd.DataFrame:
    """Dealings between two firms, each with the total of its day. A row that two files have counts once."""
    if claims["amount"].isna().all():
        return claims
    day = ["head", *relation.key, "known_from", "exported", "currency"]
    rows = claims[claims["amount"].notna()]
    rows = rows[rows.duplicated(day, keep=False)]
    rows = rows.assign(
        apart=_apart(rows), twin=rows.groupby([*day, "amount", "rank"], dropna=False).cumcount()
    )
    once = rows["amount"].mask(rows.duplicated([*day, "amount", "twin", "apart"]), 0)
    totals = tidy(once.groupby([rows[name] for name in day], dropna=False).transform("sum"))
    return claims.assign(amount=totals.reindex(claims.index).fillna(claims["amount"]))


def _apart(rows: pd.DataFrame) -> pd.Series:
    """What one part of a list has is never what another part has."""
    return rows["series"].where(rows["edition"] == "part", "")
