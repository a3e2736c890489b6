"""What the reports read from the graph. Each answer is kept on disk until the graph changes."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from typing import TYPE_CHECKING, Any

import pandas as pd

from kg import library
from kg.store import cache
from risk.reports.positions import held, positions
from risk.reports.precedents import Precedents
from risk.reports.profiles import profiles

if TYPE_CHECKING:
    from kg.graph import Graph
    from kg.history import History
    from kg.snapshot import Snapshot
    from risk.predictor import Predictor
    from risk.runs import Run
    from risk.scene import Scene

#: What a list of holdings brings with it. None of it is news about an issuer.
_POSITIONS = ("HOLDS", "ISSUED", "HAS_CATEGORY")


class Records:
    """One report's view of the graph, which reads it only for answers that are not kept."""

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

    def last_known(self) -> date:
        return self._value("last-known", None, lambda: self.history().last_known)

    def has_news(self, since: date) -> bool:
        """Whether anything about an issuer became known after that day, up to today."""
        span = pd.Timestamp(since), pd.Timestamp(date.today())

        def look() -> bool:
            return any(
                frame["known_from"].between(*span, inclusive="right").any()
                for kind, frame in self.history().edges.items()
                if kind.relation not in _POSITIONS
            )

        return bool(self._value("news", span, look))

    def fingerprint(self, day: date) -> str:
        return self._value("fingerprint", day, lambda: self.snapshot(day).fingerprint())

    def positions(self, day: date) -> pd.DataFrame:
        return self._frame("positions", day, lambda: positions(self.snapshot(day)))

    def group_heads(self, day: date) -> pd.Series:
        """The name of the group's head, by id, for the firms that are held and the others of their groups."""

        def make() -> pd.DataFrame:
            firms = [f"Company:{firm}" for firm in self.positions(day)["id"].dropna().unique()]
            members = self.graph.store.read(
                library.lookup("firm_group").text, firm=firms, as_of=day, draw=False
            )
            heads = {member["uid"].removeprefix("Company:"): member["head"] for member in members}
            return pd.DataFrame({"head": heads}, dtype="str")

        return self._frame("groups", day, make)["head"]

    def profiles(self, day: date) -> pd.DataFrame:
        return self._frame("profiles", day, lambda: profiles(self.snapshot(day)))

    def firms(self, day: date, held_on: date | None = None) -> pd.DataFrame:
        """The profiles, with the ``holding`` of that day or of ``held_on``."""
        return self.profiles(day).assign(holding=held(self.positions(held_on or day)))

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
