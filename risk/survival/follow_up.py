"""How long a forward task's cases were watched, and what was known of their ends on an earlier day.

A case has a ``date``, the last day ``until`` which it was watched, and perhaps an ``event_date``.
"""

import numpy as np
import pandas as pd

from kg.dates import term_end


def after(cases: pd.DataFrame, months: int) -> pd.Series:
    """The day so many months after each case's."""
    numbers, days = pd.factorize(cases["date"])
    later = np.array([term_end(day.date(), months) for day in days], "datetime64[s]")
    return pd.Series(later[numbers], cases.index)


def defaulted_within(cases: pd.DataFrame, months: int) -> pd.Series:
    return (cases["event_date"] <= after(cases, months)).astype(int)


def is_finished(cases: pd.DataFrame, months: int) -> pd.Series:
    """Whether the whole of each case's window is on record."""
    return after(cases, months) <= cases["until"]


def known_on(cases: pd.DataFrame, day: pd.Timestamp, months: int) -> pd.DataFrame:
    """``cases`` without all that came to light after ``day``, with ``y`` for a window of ``months``."""
    in_time = cases["published"] <= day
    then = cases.assign(
        event_date=cases["event_date"].where(in_time),
        published=cases["published"].where(in_time),
        warned=cases["warned"].where(cases["warned"] <= day),
        until=cases["until"].clip(upper=day),
    )
    return then.assign(y=defaulted_within(then, months))


def at_risk(cases: pd.DataFrame, first: int, last: int) -> pd.DataFrame:
    """Each case's spell from month ``first`` to ``last``: its ``start``, its ``end``, and if it ``failed``.

    A spell ends with a default or with the record, and may so have no length.
    """
    start, limit = after(cases, first), after(cases, last)
    end = np.minimum(cases["event_date"].fillna(cases["until"]), limit)
    failed = (cases["event_date"] > start) & (cases["event_date"] <= limit)
    return pd.DataFrame({"start": start, "end": np.maximum(start, end), "failed": failed})
