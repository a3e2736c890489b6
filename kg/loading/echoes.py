"""Claims that only say again what is on record. Leaving them out changes nothing that is settled.

So a monthly export is settled from its first edition and what has changed since, however many there were.
Each function takes rows in the order of their exports, and then of their sources' ranks.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from kg.loading.keys import DAY_BITS, day_number, mixed
from kg.loading.rows import Rows
from kg.loading.settling import has_editions
from kg.store.cache import digest
from kg.store.ledger import Source

#: Of these kinds, a later mention can count: it has a day of its own, or shows that a tie goes on.
_MENTIONS_COUNT = ("Statement", "REPORTED", "Event", "RATED")
#: Here one claim's day may be given to another, so a day is never merely that of the export.
_DAYS_COUNT = ("Statement", "REPORTED")


def earliest(chosen: Sequence[Rows], *, only_mentions: bool = False) -> list[Rows]:
    """Of claims that differ only in the day on which they were known, the first."""
    if len(chosen) < 2:
        return list(chosen)
    rivals = [rows["mention"] if only_mentions else np.ones(len(rows), bool) for rows in chosen]
    words, days = (
        np.concatenate([rows[key][some] for rows, some in zip(chosen, rivals, strict=True)])
        for key in ("words", "day")
    )
    alike, found = pd.factorize(words)
    places = days.astype("int64") << 40 | np.arange(len(days))
    first = np.full(len(found), np.iinfo("int64").max)
    np.minimum.at(first, alike, places)
    firsts = np.split(first[alike] == places, np.cumsum([some.sum() for some in rivals])[:-1])
    kept = []
    for rows, some, is_first in zip(chosen, rivals, firsts, strict=True):
        stays = ~some
        stays[some] = is_first
        kept.append(rows.where(stays))
    return kept


class Echoes:
    """Finds the exports that say of a unit exactly what the export before them did.

    That is no news, unless some claim of the unit is dated between the two: the second may then put back what
    that claim changed.
    """

    def __init__(self, kind: str, everything: Sequence[Rows]) -> None:
        """``everything`` has the rows of all sources, before the change and after."""
        self._kind = kind
        self._mentions_count = kind in _MENTIONS_COUNT or has_editions(kind)
        self._units = 1 + max((int(rows.unit.max()) for rows in everything if len(rows)), default=0)
        self._pinned, self._marks = self._pins(everything), self._dated_days(everything)

    def without(self, chosen: Sequence[Rows]) -> list[Rows]:
        chosen = list(chosen) if self._mentions_count else earliest(chosen, only_mentions=True)
        if len({_exported(rows) for rows in chosen}) < 2:
            return chosen
        said, last_said = np.zeros((2, self._units), "uint64")
        last_day, kept = np.zeros(self._units, "int32"), []
        for day, of_day in groupby(chosen, _exported):
            export = list(of_day)
            places = {key: at for at, key in enumerate(dict.fromkeys(rows.part.source.id for rows in export))}
            export = list(filter(len, export))
            telling = [rows.where(~self._is_mention(rows)) for rows in export]
            for rows in telling:
                np.add.at(said, rows.unit, self._digests(rows, places[rows.part.source.id]))
            for rows in export:
                unit = rows.unit
                echo = (said[unit] == last_said[unit]) & ~self._pinned[unit] & ~self._is_mention(rows)
                echo[echo] = ~self._is_marked(unit[echo], last_day[unit[echo]], day)
                kept.append(rows.where(~echo))
            units = np.concatenate([np.zeros(0, "int32"), *(rows.unit for rows in telling)])
            last_said[units], last_day[units] = said[units], day
            said[units] = 0
        return kept

    def _pins(self, everything: Sequence[Rows]) -> np.ndarray:
        """Whether each unit must keep all its exports."""
        pinned, dated, undated = np.zeros((3, self._units), bool)
        for rows in filter(len, everything) if has_editions(self._kind) else ():
            # An investor's list ties its holdings together, and a controller's end names its last file.
            pinned[rows.unit[rows["of_head"] | rows["controls"]]] = True
            is_undated = self._is_undated(rows)
            dated[rows.unit[~is_undated]] = undated[rows.unit[is_undated]] = True
        # A guarantee that takes another's place is dated anew, and may so meet an undated claim.
        return pinned | (dated & undated & (self._kind == "GUARANTEES"))

    def _dated_days(self, everything: Sequence[Rows]) -> np.ndarray:
        """Each unit with each day of its claims and lists since the first export, in order."""
        first, marks = min(map(_exported, everything)), [np.zeros(0, "int64")]
        for rows in filter(len, everything):
            day, period = rows["day"], rows["period"].astype("int32")
            dated = (day >= first) & ~self._is_undated(rows) & ~self._is_mention(rows)
            marks.append(_marks(rows.unit[dated], day[dated]))
            marks.append(_marks(rows.unit[period >= first], period[period >= first]))
        return np.sort(pd.unique(np.concatenate(marks)))

    def _is_mention(self, rows: Rows) -> np.ndarray:
        return np.zeros(len(rows), bool) if self._mentions_count else rows["mention"]

    def _is_undated(self, rows: Rows) -> np.ndarray:
        return (rows["day"] == _exported(rows)) & (self._kind not in _DAYS_COUNT)

    def _digests(self, rows: Rows, place: int) -> np.ndarray:
        """What is known from its export is the same in the next. What is dated after it never is."""
        day, exported = rows["day"].astype("int64"), _exported(rows)
        when = np.where(day > exported, exported << DAY_BITS, day * ~self._is_undated(rows))
        return mixed(rows["words"] + np.uint64(self._standing(rows.part.source, place)), when.view("uint64"))

    def _standing(self, source: Source, place: int) -> int:
        """A digest of all that settling asks of a source, besides its day."""
        edition = (source.series, source.edition) if has_editions(self._kind) else ()
        return int(digest(place, edition, source.id if "addition" in edition else None), 16)

    def _is_marked(self, units: np.ndarray, since: np.ndarray, until: int) -> np.ndarray:
        """Whether each unit has a claim that is dated from ``since`` to ``until``."""
        before = np.searchsorted(self._marks, _marks(units, since))
        return before < np.searchsorted(self._marks, _marks(units, until), "right")


def _marks(units: np.ndarray, days: np.ndarray | int) -> np.ndarray:
    return units.astype("int64") << DAY_BITS | days


def _exported(rows: Rows) -> int:
    return day_number(rows.part.source.exported)
