"""Forward tasks: does a default follow within a horizon?"""

from datetime import date
from itertools import count, takewhile
from typing import Literal

import pandas as pd
from pydantic import Field

from kg.columns import among
from kg.dates import months_later
from kg.errors import InputError
from kg.schema import EdgeType
from kg.snapshot import Snapshot
from kg.views.defaults import defaults
from kg.views.grades import downgrades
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
        """The cohorts, oldest first. Each period of recorded defaults is counted back from its last day."""
        coverage = snapshot.coverage
        if not coverage.periods or snapshot.nodes["DefaultEvent"].empty:
            raise InputError(
                f"Task {self.name} needs defaults on record by {snapshot.as_of}. "
                "Load a default report, or choose another --task or a later --as-of."
            )
        starts: list[date] = []
        for first, last in coverage.periods:
            counted_back = (months_later(last, -k * self.horizon_months) for k in count(1))
            starts += takewhile(first.__le__, counted_back)
        if not starts:
            raise InputError(
                f"Task {self.name} needs {self.horizon_months} months of defaults, and those on record run "
                f"{coverage}. Load an earlier default report."
            )
        return sorted(starts)[-self.cohorts :]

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
        """For the cohort of ``earlier``, as ``later`` records it: ``y``, ``event_date`` and ``published``.

        One that had defaulted by the cohort's day is left out, even if that came to light only afterwards.
        """
        start, end = earlier.as_of, self.window_end(earlier.as_of)
        if not later.coverage.covers(start, end):
            recorded = f"they are on record {later.coverage}" if later.coverage.periods else "there are none"
            raise InputError(
                f"The cohort of {start} needs defaults from that day up to {end}, and {recorded}. "
                "Load a default report for that time, or choose another date."
            )
        cohort = self._sound(earlier, self.cohort(earlier), known=later)
        events = defaults(later, self.node)
        counted = events[events["kind"].isin(self.events)] if self.events else events
        first = _first(counted, start, end).reindex(cohort)
        when = first["date"]
        return pd.DataFrame({"y": when.notna().astype(int), "event_date": when, "published": first["known"]})

    def warnings(self, ids: pd.Index, start: date, later: Snapshot) -> pd.Series:
        """When each node's first near miss became known: an auxiliary label for learning from few defaults.

        That is its issuer's downgrade inside the window, or its own default in this window or the next.
        """
        end = self.window_end(start)
        cut = _first(downgrades(later), start, end)["known"].reindex(self.groups(later, ids)).set_axis(ids)
        return cut.fillna(_first(defaults(later, self.node), start, self.window_end(end))["known"])

    def _with_bonds(self, snapshot: Snapshot) -> pd.Index:
        bonds = outstanding(snapshot)
        return bonds if self.node == "Bond" else pd.Index(issuers(snapshot).reindex(bonds).dropna().unique())

    def _sound(self, snapshot: Snapshot, ids: pd.Index, known: Snapshot | None = None) -> pd.Index:
        """``ids`` without those in default on the snapshot's day, and the bonds of a firm that is.

        The defaults are those of the snapshot itself, or of a later one in which more is ``known``.
        """

        def failed(label: str) -> pd.Series:
            events = defaults(known or snapshot, label)
            return events.loc[~(events["date"] > pd.Timestamp(snapshot.as_of)), "head"]

        gone = among(ids, failed(self.node)) | among(self.groups(snapshot, ids), failed("Company"))
        return ids[~gone].sort_values().rename("id")


def _first(events: pd.DataFrame, after: date, until: date) -> pd.DataFrame:
    """By id, the ``date`` of the first event in the window, and the first day on which one was ``known``."""
    inside = events["date"].between(pd.Timestamp(after), pd.Timestamp(until), inclusive="right")
    rows = events[inside].assign(known=events[["date", "known_from"]].max(axis="columns"))
    return rows.groupby("head")[["date", "known"]].min()


def _reporting(snapshot: Snapshot, months: int) -> pd.Index:
    reported = snapshot.edges[EdgeType("Company", "REPORTED", "Statement")]
    ends = snapshot.nodes["Statement"]["period_end"].to_numpy()[reported["tail"]]
    fresh = ends > pd.Timestamp(months_later(snapshot.as_of, -months))
    return snapshot.nodes["Company"].index[reported.loc[fresh, "head"].unique()]
