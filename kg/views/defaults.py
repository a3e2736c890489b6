"""Who has defaulted and when, and who still is in default."""

import pandas as pd

from kg.snapshot import Snapshot, remembered
from kg.views.accounts import newest_equity
from kg.views.tables import joined

_PROBATION, _GRAVE_PROBATION = pd.DateOffset(years=1), pd.DateOffset(years=3)


@remembered
def defaults(snapshot: Snapshot, label: str = "Company") -> pd.DataFrame:
    """Every default of a firm or a bond, oldest first, with its id in ``head``, ``date`` and ``kind``."""
    events = joined(snapshot, label, "DEFAULTED", "DefaultEvent")
    return events.sort_values("date", kind="stable", ignore_index=True)


def first_defaults(snapshot: Snapshot, label: str = "Company") -> pd.DataFrame:
    """The ``date`` and ``kind`` of the first default, by id, for those that have one."""
    return defaults(snapshot, label).drop_duplicates("head").set_index("head")[["date", "kind"]]


@remembered
def in_default(snapshot: Snapshot) -> pd.DataFrame:
    """By id, for the firms that are not :func:`cured`, the ``date`` and ``kind`` of the default that lasts.

    That is the first, unless it had had time to lapse before the next.
    """
    events = defaults(snapshot)
    firm, day = events["head"], events["date"]
    previous = day.groupby(firm).shift()
    previous_grave = day.where(events["kind"] != "technical").groupby(firm).ffill().groupby(firm).shift()
    goes_on = (day < previous + _PROBATION) | (day < previous_grave + _GRAVE_PROBATION)
    spells = events[~goes_on].drop_duplicates("head", keep="last").set_index("head")
    return spells[["date", "kind"]].drop(cured(snapshot).index)


@remembered
def cured(snapshot: Snapshot) -> pd.Series:
    """The day of the last default, by id, for each firm that has since recovered.

    No report says that a default was made good. A technical one lapses after a quiet year. Any other lapses
    after three, if the firm has issued a bond since, or shows net assets for a later period.
    """
    events, today = defaults(snapshot), pd.Timestamp(snapshot.as_of)
    last = events.groupby("head")["date"].max()
    last_grave = events[events["kind"] != "technical"].groupby("head")["date"].max().reindex(last.index)
    issued = joined(snapshot, "Company", "ISSUED", "Bond").groupby("head")["start"].max()
    equity = newest_equity(snapshot)
    solvent = equity.loc[~equity["negative"], "period_end"]
    recovered = (issued.reindex(last.index) > last_grave) | (
        solvent.reindex(last.index) > last_grave + _PROBATION
    )
    lapsed = last_grave.isna() | (recovered & (last_grave + _GRAVE_PROBATION <= today))
    return last[lapsed & (last + _PROBATION <= today)]
