"""What a scenario does to a snapshot and to the firms' hazards."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kg.columns import among, positions
from kg.schema import EdgeType
from kg.snapshot import Snapshot
from risk.portfolio.curves import ENDS, YEAR, Curves
from risk.portfolio.network import Network

#: The fields of a run's ``Level``.
Record = Mapping[str, Sequence[Any]]

#: A year with less on record says too little of its level.
_FEWEST_MONTHS = 6
#: The ids of a snapshot's nodes are sorted, and this one comes last.
_EVENT = "\U0010ffffscenario"


def aftermath(network: Network, ids: pd.Index) -> tuple[pd.Index, pd.Series]:
    """Whom the default of these firms brings down, and what each of the survivors loses."""
    spread = network.spread(np.flatnonzero(among(network.ids, ids)), 1)
    toppled, lost = network.ids[spread.toppled], pd.Series(spread.lost, network.ids)
    return toppled, lost[lost > 0].drop(toppled)


def with_defaults(snapshot: Snapshot, ids: pd.Index) -> Snapshot:
    """As if these firms had missed a payment on the snapshot's day."""
    day, kind = pd.Timestamp(snapshot.as_of), EdgeType("Company", "DEFAULTED", "DefaultEvent")
    events, edges = snapshot.nodes["DefaultEvent"], snapshot.edges[kind]
    event = pd.DataFrame({"known_from": day, "date": day, "kind": "missed_payment"}, [_EVENT])
    heads = positions(ids, snapshot.nodes["Company"].index)
    links = pd.DataFrame({"head": heads, "tail": len(events), "known_from": day})
    events = pd.concat([events, event]).astype(events.dtypes).rename_axis(events.index.name)
    edges = pd.concat([edges, links], ignore_index=True).astype(edges.dtypes)
    return replace(
        snapshot, nodes={**snapshot.nodes, "DefaultEvent": events}, edges={**snapshot.edges, kind: edges}
    )


def multiples(ids: pd.Index, times: float, months: int = ENDS[-1]) -> pd.DataFrame:
    """One multiple of these firms' hazards, for so many ``months``."""
    return pd.DataFrame(times, ids, ENDS[months >= ENDS])


def multiples_between(before: Curves, after: Curves) -> pd.DataFrame:
    ratios = after.hazards / before.hazards
    return ratios.where(np.isfinite(ratios), 1.0)


def nearer_to_default(curves: Curves, left: pd.Series) -> pd.DataFrame:
    """The multiples of the hazards of firms that have only the share ``left`` of their equity ratio.

    As in Merton's model, a PD is the chance of falling further than a cushion of so many standard
    deviations, and equity is that cushion. With none left, the year's PD is a half. No multiple is below 1.
    """
    from scipy.special import ndtr, ndtri

    left = left[left < 1].clip(lower=0).reindex(curves.sound).dropna()
    before = curves.within(left.index)
    with np.errstate(divide="ignore", invalid="ignore"):
        after = ndtr(left.to_numpy() * ndtri(before))
        times = np.log1p(-after) / np.log1p(-before)
    times = np.where(np.isfinite(times), times, 1).clip(min=1)
    return pd.DataFrame(dict.fromkeys(ENDS[ENDS <= YEAR], times), left.index)


def yearly_levels(record: Record) -> pd.Series:
    """By year, the defaults over those that a level of 1 implies."""
    years = _months(record).groupby(lambda day: day.year)
    totals = years.sum()[years.size() >= _FEWEST_MONTHS]
    return totals["defaults"] / totals["expected"]


def worst_twelve_months(record: Record) -> tuple[pd.Timestamp, float]:
    """Their last day and their level. A shorter record counts whole."""
    months = _months(record)
    totals = months.rolling(min(YEAR, len(months))).sum()
    levels = totals["defaults"] / totals["expected"]
    return levels.idxmax(), float(levels.max())


def for_a_year(curves: Curves, times: float) -> Curves:
    """After a year, the market is as was expected."""
    return curves.times(multiples(curves.hazards.index, times, YEAR))


def _months(record: Record) -> pd.DataFrame:
    months = pd.DataFrame(
        {name: record[name] for name in ("defaults", "expected")}, pd.to_datetime(record["ends"])
    )
    return months[months["expected"] > 0]
