"""Forward tasks: how soon does a default follow?"""

from datetime import date
from itertools import count, takewhile
from typing import Literal

import pandas as pd
from pydantic import Field

from kg.columns import among
from kg.dates import months_later, term_end
from kg.errors import InputError
from kg.language import t
from kg.snapshot import Snapshot
from kg.views.accounts import newest_periods
from kg.views.defaults import defaults, in_default
from kg.views.grades import downgrades, worst_grades
from kg.views.special import special_issuers
from risk.tasks.base import BaseTask, TooFewDefaults, issuers, outstanding

EventKind = Literal["missed_payment", "extension", "technical", "cross_default", "bankruptcy", "unspecified"]

#: The months for which every firm gets a PD.
HORIZONS = (6, 12, 24, 36, 60)
#: The months from one cohort to the next.
STEP = 6
_MONTHS_OF_HISTORY = 120
#: The age at which annual accounts are overtaken by the next year's deadline.
STATEMENT_MONTHS = 16


class ForwardTask(BaseTask):
    """A cohort's window leaves out the cohort date and takes in the day ``horizon_months`` later."""

    kind: Literal["forward"]
    #: The horizon of ``pd`` and of the test. The model itself is the same for all.
    horizon_months: int = Field(12, ge=1, le=120)
    #: The kinds of event that count; all of them if empty.
    events: tuple[EventKind, ...] = ()
    #: How many horizons back the oldest cohort may lie. Unset, it is ten years.
    cohorts: int | None = Field(None, ge=1, le=40)
    #: A firm is in a cohort if its newest statement is younger than this. Sixteen months is last year's.
    statement_months: int = Field(STATEMENT_MONTHS, ge=1, le=1200)

    @property
    def classes(self) -> tuple[str, ...]:
        return ("no default", "default")

    def window_end(self, start: date) -> date:
        """The last day that counts for the cohort of ``start``."""
        return term_end(start, self.horizon_months)

    def cohort_dates(self, snapshot: Snapshot) -> list[date]:
        """The cohorts, oldest first. Each period of recorded defaults is counted back from its last day."""
        coverage, least = snapshot.coverage, min(self.horizon_months, 12)
        if not coverage.periods or snapshot.nodes["DefaultEvent"].empty:
            raise TooFewDefaults(
                t(
                    "Task {task} needs defaults on record by {day}. "
                    "Load a default report, or choose another --task or a later --as-of.",
                    task=self.name,
                    day=snapshot.as_of,
                )
            )
        periods = [(first, last) for first, last in coverage.periods if first <= term_end(last, -least)]
        if not periods:
            raise TooFewDefaults(
                t(
                    "Task {task} needs {months} months of defaults, and those on record run {periods}. "
                    "Load an earlier default report.",
                    task=self.name,
                    months=least,
                    periods=coverage.in_words(),
                )
            )
        starts: list[date] = []
        for first, last in periods:
            starts += takewhile(first.__le__, (term_end(last, -k * STEP) for k in count()))
        months = self.cohorts * self.horizon_months if self.cohorts else _MONTHS_OF_HISTORY
        return sorted(starts)[-(max(months, 12) // STEP + 1) :]

    def cohort(self, snapshot: Snapshot) -> pd.Index:
        """The nodes to learn from and be judged on: never in default, and outstanding or reporting.

        Where no firm has a statement, the firms with a bond outstanding stand in.
        """
        ids = self._candidates(snapshot, self.statement_months)
        return self._never_failed(snapshot, ids, known=snapshot)

    def scored(self, snapshot: Snapshot) -> pd.Index:
        """The cohort, and the firms that are a year late to report, are cured or have a distress grade."""
        ids = self._candidates(snapshot, self.statement_months + 12)
        if self.node == "Company":
            ids = ids.union(_distressed(snapshot))
        else:
            unjudged = self.model_copy(update={"node": "Company"}).unjudged(snapshot).index
            failed = among(ids, defaults(snapshot, "Bond")["head"])
            ids = ids[~failed & ~among(self.groups(snapshot, ids), unjudged)]
        return ids[~among(self.groups(snapshot, ids), in_default(snapshot).index)].sort_values().rename("id")

    def unjudged(self, snapshot: Snapshot) -> pd.Series:
        """Why each firm that is neither scored nor in default has no PD, by id."""
        firms = snapshot.nodes["Company"].index
        if snapshot.nodes["Statement"].empty:
            why = pd.Series("no bonds", firms)
        else:
            reported = among(firms, newest_periods(snapshot).index)
            why = pd.Series("no accounts", firms).mask(reported, "stale accounts")
        why.update(special_issuers(snapshot))
        return why[~among(firms, self.scored(snapshot).union(in_default(snapshot).index))].rename_axis("id")

    def followed(self, earlier: Snapshot, later: Snapshot) -> pd.DataFrame:
        """What became of the cohort of ``earlier``, as ``later`` records it.

        Each node is watched ``until`` the record ends. Its first default in that time has an ``event_date``
        and was ``published`` on some day. One that had defaulted by the cohort's day is left out, even if
        that came to light only afterwards.
        """
        start = earlier.as_of
        until = next(last for first, last in later.coverage.periods if first <= start <= last)
        cohort = self._never_failed(earlier, self._candidates(earlier, self.statement_months), known=later)
        first = _first(self.counted(later), start, until).reindex(cohort)
        return pd.DataFrame(
            {"event_date": first["date"], "published": first["known"], "until": pd.Timestamp(until)}
        )

    def outcomes(self, earlier: Snapshot, later: Snapshot) -> pd.DataFrame:
        """``y``, ``event_date`` and ``published`` within a window that is wholly on record."""
        start, end = earlier.as_of, self.window_end(earlier.as_of)
        if not later.coverage.covers(start, end):
            recorded = (
                t("they are on record {periods}", periods=later.coverage.in_words())
                if later.coverage.periods
                else t("there are none")
            )
            raise InputError(
                t(
                    "The cohort of {start} needs defaults from that day up to {end}, and {recorded}. "
                    "Load a default report for that time, or choose another date.",
                    start=start,
                    end=end,
                    recorded=recorded,
                )
            )
        events = self.followed(earlier, later)[["event_date", "published"]]
        inside = events["event_date"] <= pd.Timestamp(end)
        return events.where(inside, axis=0).assign(y=inside.astype(int))[["y", "event_date", "published"]]

    def counted(self, snapshot: Snapshot) -> pd.DataFrame:
        """The defaults of this task's nodes that are of its kinds."""
        events = defaults(snapshot, self.node)
        return events[events["kind"].isin(self.events)] if self.events else events

    def warnings(self, ids: pd.Index, start: date, later: Snapshot) -> pd.Series:
        """When each node's first near miss became known: an auxiliary label for learning from few defaults.

        That is its issuer's downgrade within a year, or its own default within two.
        """
        cuts = _first(downgrades(later), start, term_end(start, 12))["known"]
        failures = _first(defaults(later, self.node), start, term_end(start, 24))["known"]
        return cuts.reindex(self.groups(later, ids)).set_axis(ids).fillna(failures)

    def _candidates(self, snapshot: Snapshot, months: int) -> pd.Index:
        """The bonds outstanding, or the ordinary firms with a statement of the last ``months``."""
        if self.node == "Bond":
            return outstanding(snapshot)
        if snapshot.nodes["Statement"].empty:
            ids = _with_bonds(snapshot)
        else:
            newest = newest_periods(snapshot)
            ids = newest.index[newest > pd.Timestamp(months_later(snapshot.as_of, -months))]
        return ids[~among(ids, special_issuers(snapshot).index)]

    def _never_failed(self, snapshot: Snapshot, ids: pd.Index, known: Snapshot) -> pd.Index:
        """``ids`` less those that, or whose issuers, are ``known`` to have failed by the snapshot's day."""

        def failed(label: str) -> pd.Series:
            events = defaults(known, label)
            return events.loc[~(events["date"] > pd.Timestamp(snapshot.as_of)), "head"]

        gone = among(ids, failed(self.node)) | among(self.groups(snapshot, ids), failed("Company"))
        return ids[~gone].sort_values().rename("id")


def _with_bonds(snapshot: Snapshot) -> pd.Index:
    return pd.Index(issuers(snapshot).reindex(outstanding(snapshot)).dropna().unique())


def _distressed(snapshot: Snapshot) -> pd.Index:
    """The firms with a distress grade, unless it is two years old and they have no bond outstanding."""
    graded = worst_grades(snapshot).query("distress")
    fresh = graded["date"] > pd.Timestamp(months_later(snapshot.as_of, -24))
    return pd.Index(graded.loc[fresh | among(graded["head"], _with_bonds(snapshot)), "head"].unique())


def _first(events: pd.DataFrame, after: date, until: date) -> pd.DataFrame:
    """By id, the ``date`` of the first event in the window, and the first day on which one was ``known``."""
    inside = events["date"].between(pd.Timestamp(after), pd.Timestamp(until), inclusive="right")
    rows = events[inside].assign(known=events[["date", "known_from"]].max(axis="columns"))
    return rows.groupby("head")[["date", "known"]].min()
