"""One end of a digest: a day as it was recorded when it was scored, or else as the graph has it now."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import Self

import pandas as pd

from kg.columns import among_rows
from kg.errors import InputError
from kg.notes.reading import notes
from kg.snapshot import Snapshot
from risk.daily import Entry
from risk.news import rows
from risk.news.own_facts import own_facts
from risk.news.telling import news
from risk.reports.cached import CachedViews
from risk.reports.limit_checks import breaches
from risk.reports.morning.circle import relatives
from risk.reports.run_choice import run_for
from risk.reports.scoring import Scoring
from risk.runs import published_ids


class Day:
    """``seen_on`` is the day of its holdings, notes and runs. ``entry`` may be of an earlier day."""

    def __init__(
        self,
        views: CachedViews,
        day: date,
        seen_on: date,
        entry: Entry | None = None,
        *,
        end: Self | None = None,
    ) -> None:
        """The start of a digest knows its ``end``."""
        self._end = end
        self.views, self.day, self.seen_on, self.entry = views, day, seen_on, entry
        #: The day's own entry.
        self.record = entry if entry and entry.day == day else None

    def news(self, since: date) -> pd.DataFrame:
        """What still stands of the news since that day, less what was loaded only after the entry."""
        standing = self._on_record(since)
        if self.entry is None or (seen := self.entry.table("news")) is None:
            return standing
        in_sight = ~(standing["known_from"] > pd.Timestamp(self.entry.day))
        in_sight &= rows.is_recent(standing, self.entry.day)
        if not self.record:
            in_sight &= rows.is_happening(standing)
        return standing[~in_sight | rows.is_in(standing, seen)]

    def lacks(self, earlier: pd.DataFrame, since: date) -> pd.Series:
        """Which of the ``earlier`` rows were gone by this day. What came or went later is not."""
        gone = pd.Series(~rows.is_in(earlier, self._on_record(since)), earlier.index)
        if self.record and self.record.has("news"):
            gone &= ~rows.is_in(earlier, self.told)
        return gone

    @cached_property
    def flags(self) -> pd.DataFrame:
        """Each firm ``id`` and ``flag`` that still stands, less those that were loaded after the record."""
        standing = self.views.flags(self.day)[["id", "flag"]].drop_duplicates(ignore_index=True)
        seen = self.record.table("flags") if self.record else None
        return standing if seen is None else standing[among_rows(standing, seen, ["id", "flag"])]

    @cached_property
    def told(self) -> pd.DataFrame:
        """The news as it was, with whatever has been taken back since."""
        return self._table("news", lambda: self.news(self.day))

    @cached_property
    def facts(self) -> pd.DataFrame:
        def make() -> pd.DataFrame:
            return own_facts(self._snapshot).reset_index()

        return self._table("facts", lambda: self.views.kept("own-facts", self.day, make))

    @cached_property
    def holdings(self) -> pd.DataFrame:
        return self._table("holdings", lambda: self.views.holdings(self.seen_on))

    @cached_property
    def relatives(self) -> pd.DataFrame:
        def make() -> pd.DataFrame:
            held = self.views.holdings(self.seen_on)["id"]
            return relatives(self._snapshot, held)

        return self._table("relatives", lambda: self.views.kept("relatives", (self.day, self.seen_on), make))

    @cached_property
    def overrides(self) -> pd.DataFrame:
        """Those that are in force or have expired."""

        def make() -> pd.DataFrame:
            found = notes(self.views.graph.store, self.seen_on).dropna(subset=["pd", "grade"], how="all")
            return found[found["status"].isin(["in_force", "expired"])].reset_index(drop=True)

        return self._table("overrides", make)

    @cached_property
    def breaches(self) -> pd.DataFrame:
        """Raises ``InputError`` if the file of limits is wrong."""
        return self._table("breaches", lambda: breaches(self.views, self.day, self.seen_on))

    @cached_property
    def scoring(self) -> Scoring | None:
        """The run that answers for the day, on the facts as the graph has them now."""
        run = run_for(self.views.graph, self.seen_on)
        if run and self._end and run.id not in published_ids(self.views.graph):
            # A run that a look at the past has trained is no model that another took over from.
            run = run if run == run_for(self.views.graph, self._end.seen_on) else None
        return Scoring(self.views, run, self.day) if run else None

    def tables(self, since: date) -> dict[str, pd.DataFrame]:
        """All that a later digest needs to know of this day, but for its scores."""
        standing = self.news(since)
        tables = {
            "news": standing[rows.is_recent(standing, self.day)].reset_index(drop=True),
            "facts": self.facts,
            "flags": self.flags,
            "relatives": self.relatives,
            "holdings": self.holdings,
            "overrides": self.overrides,
        }
        # A wrong file of limits stops no scoring. The digest tells of it.
        with suppress(InputError):
            tables["breaches"] = self.breaches
        return tables

    @property
    def _snapshot(self) -> Snapshot:
        return self.views.snapshot(self.day)

    def _on_record(self, since: date) -> pd.DataFrame:
        """The news by this day as the graph has it now, whenever it was loaded."""
        return self.views.kept("news", (self.day, since), lambda: news(self._snapshot, since))

    def _table(self, name: str, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        kept = self.record.table(name) if self.record else None
        return make() if kept is None else kept
