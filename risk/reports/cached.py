"""The views that reports read. Each is kept on disk until the graph changes."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from typing import TYPE_CHECKING, Any

import pandas as pd

from kg.dates import as_date
from kg.store import cache
from kg.views.days import default_day
from kg.views.groups import groups
from kg.views.holdings import holdings, yuan_held
from risk.reports.precedents import Precedents
from risk.reports.profiles import profiles

if TYPE_CHECKING:
    from kg.graph import Graph
    from kg.history import History
    from kg.snapshot import Snapshot
    from risk.predictor import Predictor
    from risk.runs import Run
    from risk.scene import Scene


class CachedViews:
    """One report's access to the graph, which it reads only for views that are not kept."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.forget()

    def forget(self) -> None:
        """Let go of the graph in memory, which on a large one is gigabytes."""
        self._read: tuple[str | None, History] | None = None
        self._snapshot: Snapshot | None = None

    def history(self) -> History:
        mark = self.graph.store.mark()
        if self._read is None or self._read[0] != mark:
            self.forget()
            self._read = mark, self.graph.history()
        return self._read[1]

    def snapshot(self, day: date) -> Snapshot:
        history = self.history()
        if self._snapshot is None or self._snapshot.as_of != day:
            self._snapshot = None
            self._snapshot = history.at(day)
        return self._snapshot

    def default_day(self) -> date:
        return self._value("default-day", None, lambda: default_day(self.history()))

    def days(self, as_of: date | str | None) -> tuple[date, date]:
        """The day of a report's facts, and the day up to which it sees holdings and runs.

        Neither of those moves the default day, so a report that names no day sees today's.
        """
        if as_of is None:
            return self.default_day(), date.today()
        return as_date(as_of), as_date(as_of)

    def fingerprint(self, day: date) -> str:
        return self._value("fingerprint", day, lambda: self.snapshot(day).fingerprint())

    def holdings(self, day: date) -> pd.DataFrame:
        return self._frame("holdings", day, lambda: holdings(self.snapshot(day)))

    def groups(self, day: date) -> pd.DataFrame:
        return self._frame("groups", day, lambda: groups(self.snapshot(day)))

    def profiles(self, day: date) -> pd.DataFrame:
        return self._frame("profiles", day, lambda: profiles(self.snapshot(day)))

    def firms(self, day: date, held_on: date) -> pd.DataFrame:
        """The profiles of ``day``, with the ``holding`` of ``held_on``."""
        return self.profiles(day).assign(holding=yuan_held(self.holdings(held_on)))

    def precedents(self, day: date) -> Precedents:
        def make() -> dict[str, pd.DataFrame]:
            return vars(Precedents.of(self.snapshot(day), self.profiles(day)))

        return Precedents(**cache.frames(self.graph.store, "precedents", day, make))

    def scene(self, run: Run, predictor: Predictor, day: date) -> Scene:
        """All firms of that day as ``predictor``, the run's own, sees them."""

        def make() -> dict[str, pd.DataFrame]:
            return predictor.scene(self.snapshot(day)).tables()

        return predictor.scene_from(cache.frames(self.graph.store, "scene", (run.id, day), make), day)

    def _frame(self, name: str, key: object, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        return cache.frames(self.graph.store, name, key, lambda: {name: make()})[name]

    def _value(self, name: str, key: object, make: Callable[[], Any]) -> Any:
        return self._frame(name, key, lambda: pd.DataFrame({name: [make()]})).at[0, name]
