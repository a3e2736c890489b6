"""Forward tasks: does a default follow within a horizon?"""

from datetime import date
from typing import Literal

import pandas as pd
from pydantic import Field

from kg.columns import among
from kg.dates import months_later
from kg.errors import InputError
from kg.schema import EdgeType
from kg.snapshot import Snapshot
from risk.features.events import default_events, downgrades
from risk.tasks.base import BaseTask, issuers, outstanding

EventKind = Literal["missed_payment", "extension", "technical", "cross_default", "bankruptcy", "unspecified"]


class ForwardTask(BaseTask):
    """A cohort's window leaves out the cohort date and takes in the day ``horizon_months`` later."""

    kind: Literal["forward"]
    horizon_months: int = Field(12, ge=1, le=120)
    #: The kinds of event that count; all of them if empty.
    events: tuple[EventKind, ...] = ()
    #: The most cohorts to learn from, a horizon apart.
    cohorts: int = Field(6, ge=1, le=40)
    #: A firm is in a cohort if its newest statement is younger than this. Sixteen months is last year's.
    statement_months: int = Field(16, ge=1, le=1200)

    @property
    def classes(self) -> tuple[str, ...]:
        return ("no default", "default")

    def window_end(self, start: date) -> date:
        """The last day that counts for the cohort of ``start``."""
        return months_later(start, self.horizon_months)

    def cohort_dates(self, snapshot: Snapshot) -> list[date]:
        """The cohorts, oldest first, whose windows lie wholly inside the default record of ``snapshot``."""
        dates = snapshot.nodes["DefaultEvent"]["date"]
        if not snapshot.defaults_until or dates.empty:
            raise InputError(
                f"Task {self.name} needs defaults on record by {snapshot.as_of}. "
                "Load a default report, or choose another --task or a later --as-of."
            )
        starts = [
            months_later(snapshot.defaults_until, -k * self.horizon_months)
            for k in range(self.cohorts, 0, -1)
        ]
        covered = [start for start in starts if pd.Timestamp(start) >= dates.min()]
        if not covered:
            raise InputError(
                f"Task {self.name} needs {self.horizon_months} months of defaults, and those on record run "
                f"from {dates.min():%Y-%m-%d} to {snapshot.defaults_until}. Load an earlier default report."
            )
        return covered

    def cohort(self, snapshot: Snapshot) -> pd.Index:
        """The nodes to learn from and be judged on: not yet in default, and outstanding or reporting.

        Where no firm has a statement, the firms with a bond outstanding stand in.
        """
        if self.node == "Bond" or snapshot.nodes["Statement"].empty:
            return self._sound(snapshot, self._with_bonds(snapshot))
        return self._sound(snapshot, _reporting(snapshot, self.statement_months))

    def scored(self, snapshot: Snapshot) -> pd.Index:
        """The cohort, and also the firms that are a year late to report or have a bond outstanding."""
        late = _reporting(snapshot, self.statement_months + 12) if self.node == "Company" else []
        return self._sound(snapshot, self._with_bonds(snapshot).union(late))

    def outcomes(self, earlier: Snapshot, later: Snapshot) -> pd.DataFrame:
        """For the cohort of ``earlier``, as ``later`` records it: ``y`` and ``event_date``."""
        start, end = earlier.as_of, self.window_end(earlier.as_of)
        if not later.defaults_until or later.defaults_until < end:
            raise InputError(
                f"The cohort of {start} needs defaults on record up to {end}. "
                "Load a later default report, or choose an earlier date."
            )

        events = self._events(later)
        when = _first(events[events["kind"].isin(self.events)] if self.events else events, start, end)
        when = when.reindex(self.cohort(earlier))
        return pd.DataFrame({"y": when.notna().astype(int), "event_date": when})

    def warnings(self, ids: pd.Index, start: date, later: Snapshot) -> pd.Series:
        """The day of each node's first near miss, an auxiliary label for learning from few defaults.

        That is its issuer's downgrade inside the window, or its own default in this window or the next.
        """
        end = self.window_end(start)
        cut = _first(downgrades(later), start, end).reindex(self.groups(later, ids)).set_axis(ids)
        return cut.fillna(_first(self._events(later), start, self.window_end(end)))

    def _with_bonds(self, snapshot: Snapshot) -> pd.Index:
        bonds = outstanding(snapshot)
        return bonds if self.node == "Bond" else pd.Index(issuers(snapshot).reindex(bonds).dropna().unique())

    def _events(self, snapshot: Snapshot) -> pd.DataFrame:
        events = default_events(snapshot)
        return events[events["head_label"] == self.node]

    def _sound(self, snapshot: Snapshot, ids: pd.Index) -> pd.Index:
        """``ids`` without those in default, and without the bonds of a firm in default."""
        failed = default_events(snapshot)["head"]
        return (
            ids[~among(ids, failed) & ~among(self.groups(snapshot, ids), failed)].sort_values().rename("id")
        )


def _first(events: pd.DataFrame, after: date, until: date) -> pd.Series:
    inside = events["date"].between(pd.Timestamp(after), pd.Timestamp(until), inclusive="right")
    return events[inside].groupby("head")["date"].min()


def _reporting(snapshot: Snapshot, months: int) -> pd.Index:
    reported = snapshot.edges[EdgeType("Company", "REPORTED", "Statement")]
    ends = snapshot.nodes["Statement"]["period_end"].to_numpy()[reported["tail"]]
    fresh = ends > pd.Timestamp(months_later(snapshot.as_of, -months))
    return snapshot.nodes["Company"].index[reported.loc[fresh, "head"].unique()]
