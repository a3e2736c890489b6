"""A PD as an agency's grade.

The domestic scale is compressed: AA is its median, where a global table would give the same firm BB. So the
cut points give each grade the share of rated firms that the agencies give it, and run on to the published
rates at the distress end. Agencies rate through the cycle, so the market's level is first taken out.
"""

import numpy as np
import pandas as pd

from kg.readers.grades import SCALES
from kg.snapshot import Snapshot
from kg.views.grades import LETTERS, ratings
from risk.published import default_rates
from risk.survival.outlook import with_hazard_times

#: The published rates take CCC to C together, and so does this scale.
GRADES = (*SCALES["long"][: LETTERS["B-"]], "CCC")
#: The grades whose default rate is that of their published band.
_MIDDLES = ("AA", "A", "BBB", "BB", "B", "CCC")
#: A cut point follows the agencies only if so many firms hold a grade next to it, of so many rated.
_ENOUGH, _ENOUGH_RATED = 20, 100
#: CCC is always the published one, so each grade above it keeps at least this much room.
_LEAST_STEP = 1.1
_LOWEST = 1e-12
#: With one of these flags, or an adverse or disclaimed opinion, a firm is below the market's usual grades.
_UNSOUND, _BEST_UNSOUND = ("negative_equity", "parent_default", "past_default"), "A+"


def long_run_pds(pds: pd.Series, level: float, flags: pd.DataFrame) -> pd.Series:
    """The 12-month ``pds`` in an ordinary year. The floor of a distress grade does not follow the cycle."""
    graded = flags[flags["flag"] == "distress_grade"]
    worst = graded["detail"].map(LETTERS).groupby(graded["id"]).max()
    floors = pd.Series(default_rates(worst, 12), worst.index).reindex(pds.index, fill_value=0)
    return np.maximum(with_hazard_times(pds, 1 / level), np.minimum(floors, pds))


def cut_points(long_run: pd.Series, agency: pd.Series) -> pd.DataFrame:
    """Each ``grade`` with the long-run PD that it lies ``below``, and whether that was ``matched``.

    ``agency`` is from :func:`agency_places`.
    """
    published = _published_cuts()
    rated = agency.reindex(long_run.index).dropna().astype(int)
    holders = np.bincount(rated - 1, minlength=len(GRADES))
    better = holders.cumsum()[:-1]
    matched = (holders[:-1] >= _ENOUGH) | ((holders[1:] >= _ENOUGH) & (better >= _ENOUGH))
    matched &= len(rated) >= _ENOUGH_RATED
    matched[-1] = False
    cuts = published.copy()
    if matched.any():
        # Agencies seldom use the low grades, so the last one that they do use leaves some firms below it.
        shares = np.minimum(better[matched], len(rated) - _ENOUGH) / len(rated)
        highest = published[-1] / _LEAST_STEP ** np.arange(len(cuts))[::-1]
        cuts[matched] = np.quantile(long_run[rated.index], shares).clip(_LOWEST, highest[matched])
    known = np.append(np.flatnonzero(matched), len(cuts) - 1)
    x, y = np.log(published[known]), np.log(cuts[known])
    # Above the best grade that was matched, the published steps go on.
    logs = np.interp(np.log(published), x, y) + np.minimum(np.log(published) - x[0], 0)
    return pd.DataFrame({"grade": GRADES, "below": [*np.exp(logs), 1.0], "matched": [*matched, False]})


def implied_ratings(long_run: pd.Series, cuts: pd.DataFrame, flags: pd.DataFrame) -> pd.Series:
    """The grade of each PD, or the ceiling that the firm's ``flags`` set if that is worse."""
    place = np.searchsorted(cuts["below"].iloc[:-1], long_run, side="right")
    place = np.maximum(place, _ceilings(flags).reindex(long_run.index, fill_value=1).to_numpy(int) - 1)
    return cuts["grade"].iloc[place].set_axis(long_run.index).rename("implied_rating")


def places(grades: pd.Series) -> pd.Series:
    """Each grade's place in :data:`GRADES`, from 1."""
    return grades.map(LETTERS).astype(float).clip(upper=len(GRADES))


def agency_places(snapshot: Snapshot) -> pd.Series:
    """By id, the place of each firm's current domestic grade. Other scales' letters mean something else."""
    rated = ratings(snapshot)
    return places(rated.loc[rated["scale"] == "long", "grade"])


def _ceilings(flags: pd.DataFrame) -> pd.Series:
    """By id, the best place that a firm may have. On a compressed scale, even BB's published rate is AA-."""
    is_unsound = flags["flag"].isin(_UNSOUND) | (
        (flags["flag"] == "audit_opinion") & (flags["detail"] != "qualified")
    )
    grades = flags["detail"].where(flags["flag"] == "distress_grade").mask(is_unsound, _BEST_UNSOUND)
    return places(grades).groupby(flags["id"]).max().dropna()


def _published_cuts() -> np.ndarray:
    """Midway between the published rates of each two grades, which rise evenly from band to band."""
    middles = places(pd.Series(_MIDDLES)).to_numpy()
    logs = np.log(default_rates([LETTERS[grade] for grade in _MIDDLES], 12))
    between = np.arange(1, len(GRADES)) + 0.5
    step = (logs[1] - logs[0]) / (middles[1] - middles[0])
    return np.exp(np.interp(between, middles, logs) + step * np.minimum(between - middles[0], 0))
