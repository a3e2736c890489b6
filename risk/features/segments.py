"""Features from a firm's segments: the firms that share its region, its industry or another category."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from kg.columns import positions
from risk.features.feature import Columns, Feature
from risk.features.neighbours import DISTRESS

_RANKED_WITHIN = ("industry_2", "industry_1", "region_1")
#: The size of a segment's firms stands for the economy behind it.
_SIZED_WITHIN = ("region_1", "region_2", "industry_2", "ownership")
_SIZE = "total_assets"
_SIZES = {"median": "资产中位数", "max": "最大资产", "sum": "资产合计"}
#: A rate in a segment is drawn towards zero by this many imaginary sound firms.
_PRIOR_FIRMS = 10


def categories(features: Mapping[str, Feature]) -> list[str]:
    """The features whose values are segments."""
    return [name for name, feature in features.items() if feature.unit == "category" and not feature.of]


def segment_columns(
    cases: pd.DataFrame,
    firm: np.ndarray,
    firms: pd.DataFrame,
    features: Mapping[str, Feature],
    signals: pd.DataFrame,
    *,
    standing: bool,
) -> Columns:
    """The distress in each of the cases' segments and, if asked, their ``standing`` there.

    ``cases`` and the market's ``firms`` hold their own ``features``. ``firm`` is each case's row, or -1.
    """
    distress = signals[signals.columns.intersection(list(DISTRESS))].drop(columns="defaulted")
    ranked = [name for name in firms if standing and features[name].ranked and name in cases]
    columns = {}
    for name in (name for name in categories(features) if name in cases):
        category, values = features[name], firms[name].dropna().unique()
        members, segment = (pd.Series(positions(table[name], values)) for table in (firms, cases))
        members = members.where(members >= 0)
        # A firm's own distress is taken out of its segment's.
        own = distress.reindex(firm).where(members.reindex(firm).eq(segment.array), 0, axis=0)
        others = _per_case(distress.groupby(members).sum(), segment) - own.to_numpy()
        size = _per_case(members.value_counts(), segment)
        for sign, total in others.items():
            about = {"unit": "percent", "reads": DISTRESS[str(sign)].reads, "direction": 1, "others": True}
            feature = category.aspect(f"segment_{sign}", f"同类{DISTRESS[str(sign)].zh}比例", **about)
            columns[feature] = total / (size + _PRIOR_FIRMS)
        for figure in ranked if name in _RANKED_WITHIN else ():
            rank, among = _ranks(cases[figure], segment, firms[figure], members)
            feature = features[figure].aspect(
                f"rank_in_{name}", f"{category.zh}内分位", unit="percent", others=True
            )
            columns[feature] = (rank / among).clip(upper=1)
        if name in _SIZED_WITHIN and _SIZE in ranked:
            sizes = _per_case(firms[_SIZE].groupby(members).agg(list(_SIZES)), segment)
            for how, zh in _SIZES.items():
                columns[category.aspect(f"segment_{how}", f"同类{zh}", unit="money", others=True)] = sizes[
                    how
                ]
            rank, among = _ranks(cases[_SIZE], segment, firms[_SIZE], members)
            place = features[_SIZE].aspect(
                f"place_in_{name}", f"{category.zh}内名次", unit="number", others=True
            )
            columns[place] = among + 1 - rank
    return columns


def _per_case(by_segment: pd.DataFrame | pd.Series, segment: pd.Series) -> pd.DataFrame | pd.Series:
    return by_segment.reindex(segment.astype(float)).reset_index(drop=True)


def _ranks(
    values: pd.Series, segment: pd.Series, market: pd.Series, members: pd.Series
) -> tuple[pd.Series, pd.Series]:
    """The rank from 1 of each of ``values`` among the ``market``'s in its segment, and how many those are."""
    # Complex numbers sort by their real part first, so one search finds the segment and the place in it.
    ordered = np.sort((members + 1j * market).dropna().to_numpy())
    wanted = (segment + 1j * values.fillna(0)).to_numpy()
    start, end = ordered.real.searchsorted(segment, "left"), ordered.real.searchsorted(segment, "right")
    middle = (ordered.searchsorted(wanted, "left") + ordered.searchsorted(wanted, "right") + 1) / 2
    return pd.Series(middle - start).where(values.notna() & (end > start)), pd.Series(end - start)
