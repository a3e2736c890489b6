"""One firm's PDs as its page shows them: the model's beside ours, by horizon and over time."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING, Any

import pandas as pd

from kg.schema import CURVE
from risk import daily
from risk.day_scores import extrapolated
from risk.reports import overrides
from risk.reports.cached import CachedViews
from risk.reports.run_choice import run_for
from risk.reports.scoring import Scoring
from risk.reports.watch_result import Watchlist

if TYPE_CHECKING:
    from kg.graph import Graph


class FirmPds:
    """The PDs that are kept for one day, as the list has them. No model is loaded."""

    def __init__(self, graph: Graph, as_of: date | None = None) -> None:
        views = CachedViews(graph)
        day, seen_on = views.days(as_of)
        run = run_for(graph, seen_on)
        scoring = Scoring(views, run, day, load_model=False) if run else None
        self._counted = overrides.counted_pds(views, scoring, day, seen_on)
        self._outlook = scoring.outlook if scoring else None
        self._model = scoring.forecasts() if scoring else pd.DataFrame()

    def override(self, firm: str) -> dict[str, Any] | None:
        """The ``override_`` columns of the override that counts. For a firm in default, none does."""
        if self._counted["basis"].get(firm) != "override":
            return None
        return self._counted.loc[firm, overrides.COLUMNS].to_dict()

    def curve(self, firm: str) -> pd.DataFrame:
        """Each ``pd`` by ``months``, and whether it is ``extrapolated``. Its ``basis`` is as in a report."""
        rows = []
        if self._outlook and firm in self._model.index:
            beyond = extrapolated(self._outlook)
            for name, months in {**CURVE, "pd": self._outlook.months}.items():
                rows.append(("model", months, self._model.at[firm, name], name in beyond))
        if self.override(firm):
            for name, months in {**CURVE, "pd": 12}.items():
                rows.append(("override", months, self._counted.at[firm, name], False))
        table = pd.DataFrame(rows, columns=["basis", "months", "pd", "extrapolated"]).dropna()
        return table.drop_duplicates(["basis", "months"]).sort_values(["basis", "months"], ignore_index=True)


def pd_history(graph: Graph, firm: str, day: date, watch: Watchlist | None) -> pd.DataFrame:
    """The model's ``pd`` on each ``date`` up to ``day``: those of the day's list, and those on record.

    One that ``is_test`` is from the run's out-of-time test, whose model learnt from fewer years.
    """
    points = []
    if watch:
        for row in watch.issuers[watch.issuers["id"] == firm].itertuples():
            points += [(watch.scored_on, row.pd, False), (watch.since, row.previous_pd, False)]
    recorded = daily.history(graph, [firm], until=day)
    points += [(row.date, row.pd, False) for row in recorded.itertuples()]
    if watch and "heldout" in watch.run.tables():
        tested = watch.run.table("heldout")
        points += [(row.date, row.p, True) for row in tested[tested["id"] == firm].itertuples()]
    rows = pd.DataFrame(points, columns=["date", "pd", "is_test"]).dropna()
    rows = rows.assign(date=pd.to_datetime(rows["date"])).drop_duplicates("date")
    return rows[rows["date"] <= pd.Timestamp(day)].sort_values("date", ignore_index=True)
