"""One run applied to one day's facts. Every report takes its PDs and their date from here."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Callable
from datetime import date
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pandas as pd

from kg import formats
from kg.columns import among
from kg.errors import ModelUnavailable
from kg.language import t
from kg.schema import CURVE
from kg.store import ledger
from risk import implied, predictor_file
from risk.day_scores import day_scores
from risk.reports import reasons
from risk.reports.cached import CachedViews
from risk.reports.scores import ranks
from risk.runs import Run
from risk.survival.outlook import Outlook

if TYPE_CHECKING:
    from risk.predictor import Predictor
    from risk.scene import Scene

#: What is kept in a run's folder, so that a list can be read again without the model. The number is the
#: version of its format. What was worked out for other facts than the run's own is in a folder below it.
_FOLDER = "watchlist-1"
#: An empty file beside scores that `kg score` has written onto the nodes.
_SHOWN = "shown"
_EXPLAINED_AT_ONCE = 5000

_log = logging.getLogger(__name__)


class Scoring:
    """The PDs that ``run`` gives for ``day``, worked out once and kept with the run.

    If its model may not or cannot be loaded, and nothing is kept, they are those that it recorded, and
    :attr:`warning` says that they are out of date.
    """

    def __init__(self, views: CachedViews, run: Run, day: date, *, load_model: bool = True) -> None:
        self.run, self.day = run, day
        self._views, self._load_model = views, load_model
        #: Why the model cannot be applied, with what to do about it. That the user's code is missing shows
        #: only once loading has been tried.
        self.obstacle = predictor_file.outdated(run.folder)
        firms = views.profiles(day)
        self.in_default = firms.index[firms["defaulted"].notna()]

        self._folder = run.folder / _FOLDER
        self.is_up_to_date = (run.as_of, run.fingerprint) == (day, views.fingerprint(day))
        applied = None if self.is_up_to_date else self._applied()
        scores = run.table("scores").set_index("id") if applied is None else applied
        self._scores = scores[among(scores.index, firms.index[firms["defaulted"].isna()])]
        #: By id. A firm in default has none, whatever the run recorded.
        self.pds = self._scores["pd"]
        path = (run.folder if applied is None else self._folder) / "outlook.parquet"
        #: The number of defaults to expect among them. None for a labelled task, or a run of format 1.
        self.outlook = Outlook(**pd.read_parquet(path).to_dict("records")[0]) if path.exists() else None
        #: The day whose facts gave the PDs.
        self.scored_on = day if self.is_up_to_date else run.as_of

    @cached_property
    def predictor(self) -> Predictor | None:
        if self.obstacle or not self._load_model:
            return None
        try:
            return self._views.predictor(self.run)
        except ModelUnavailable as error:
            self.obstacle = str(error)
            return None

    @cached_property
    def scene(self) -> Scene | None:
        return self._views.scene(self.run, self.predictor, self.day) if self.predictor else None

    @cached_property
    def bare_scene(self) -> Scene | None:
        """The :attr:`scene`, if it is only to be scored."""
        if self.predictor is None:
            return None
        return self._views.scene(self.run, self.predictor, self.day, only_scores=True)

    @property
    def warning(self) -> str | None:
        """Why the PDs may not be taken at face value, or None."""
        if not self.is_up_to_date:
            advice = self.obstacle or t(
                "`kg watchlist --as-of {day}` applies the run to the newer facts.", day=self.day
            )
            return t(
                "These are the PDs recorded for {day}. They are out of date for any fact that "
                "has changed since. {advice}",
                day=self.scored_on,
                advice=advice,
            )
        if gone := self._unlearnt():
            return t(
                "The model learnt from outcomes in {files}, since unloaded or corrected. Train it again.",
                files=formats.first_few(gone, 3),
            )
        if self.day > (newest := self._views.default_day()):
            return t(
                "The newest facts are of {newest}, so the PDs for {day} know of nothing since.",
                newest=newest,
                day=self.day,
            )
        return self.obstacle

    def forecasts(self) -> pd.DataFrame:
        """By id: ``pd``, the curve, ``implied_rating`` and ``rating_gap``, as far as the run gives them."""
        table = self._scores.reindex(columns=["pd", *CURVE])
        ratings = pd.Series(index=table.index, dtype="str")
        if "long_run_pd" in self._scores and "rating_scale" in self.run.tables():
            cuts, flags = self.run.table("rating_scale"), self._views.flags(self.day)
            ratings = implied.implied_ratings(self._scores["long_run_pd"], cuts, flags)
        gaps = implied.places(ratings) - self._views.agency_places(self.day).reindex(table.index)
        return table.assign(implied_rating=ratings, rating_gap=gaps.astype("Int64"))

    def mark_as_shown(self) -> None:
        """These PDs are on the nodes, so even a page that loads no model must show them."""
        if self._folder.name != _FOLDER:
            (self._folder / _SHOWN).touch()

    def reasons(self) -> pd.DataFrame:
        """The three strongest reasons for each of the riskiest firms; no rows if they are not worked out."""
        kept = self._kept(self._folder / "reasons.parquet", self._find_reasons)
        # Format 1 kept no unit, currency or period.
        kinds = {"period": "datetime64[s]", "pd_without": "float", "place": "int"}
        kinds = dict.fromkeys([*reasons.COLUMNS, "text"], "str") | kinds
        return (pd.DataFrame() if kept is None else kept).reindex(columns=list(kinds)).astype(kinds)

    def looking_back(self, then: date) -> pd.Series:
        """The same model's PDs for the facts of an earlier day, if it has a view of them."""

        def score(predictor: Predictor) -> pd.DataFrame:
            snapshot = self._views.snapshot(then)
            if predictor.task.kind != "forward" or predictor.task.scored(snapshot).empty:
                return pd.DataFrame({"pd": []})
            # The model has learnt of the defaults since, so its earlier view of those firms is hindsight.
            return predictor.scene(snapshot).score().drop(self.in_default, errors="ignore").to_frame()

        kept = self._kept(self._folder / "earlier.parquet", score)
        return pd.Series(dtype=float) if kept is None else kept["pd"].astype(float)

    def _unlearnt(self) -> list[str]:
        if not self.run.outcomes_from:
            return []
        standing = {source.id for source in ledger.in_force(ledger.sources(self._views.graph.store))}
        return sorted({name for key, name in self.run.outcomes_from.items() if key not in standing})

    def _applied(self) -> pd.DataFrame | None:
        folder = self._folder / f"{self.day}-{self._views.fingerprint(self.day)}"

        def score(predictor: Predictor) -> pd.DataFrame:
            _log.info(t("Applying run {run} to the facts of {day}", run=self.run.id, day=self.day))
            for outdated in self._folder.glob(f"{self.day}-*"):
                if outdated != folder:
                    shutil.rmtree(outdated, ignore_errors=True)
            assert self.bare_scene
            tables = day_scores(self.bare_scene, self._views.flags(self.day))
            if "outlook" in tables:
                _keep(tables["outlook"], folder / "outlook.parquet")
            return tables["scores"]

        # Without the model, the run's own scores with their reasons tell more than newer ones with none,
        # unless the newer ones are on the nodes.
        if not self._load_model and not any((folder / name).exists() for name in ("reasons.parquet", _SHOWN)):
            return None
        if (kept := self._kept(folder / "scores.parquet", score)) is None:
            return None
        self._folder, self.is_up_to_date = folder, True
        return kept

    def _find_reasons(self, predictor: Predictor) -> pd.DataFrame:
        riskiest = self.pds.index[ranks(self.pds) <= reasons.MOST_EXPLAINED]
        _log.info(t("Finding the reasons for {scores}", scores=formats.count(len(riskiest), "score")))
        scene, tops = self._views.scene(self.run, predictor, self.day), []
        firms, flags = self._views.profiles(self.day), self._views.flags(self.day)
        for start in range(0, len(riskiest), _EXPLAINED_AT_ONCE):
            ids = riskiest[start : start + _EXPLAINED_AT_ONCE]
            themes = reasons.by_theme(scene, self.pds, ids, firms, flags)
            tops.append(reasons.top_reasons(scene, themes))
        return pd.concat(tops, ignore_index=True)

    def _kept(self, path: Path, make: Callable[[Predictor], pd.DataFrame]) -> pd.DataFrame | None:
        """The table at ``path``, which is made first if the model is to be had."""
        if not path.exists():
            if self.predictor is None:
                return None
            _keep(make(self.predictor), path)
        return pd.read_parquet(path)


def _keep(table: pd.DataFrame, path: Path) -> None:
    """The file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as scratch:
        table.to_parquet(Path(scratch) / path.name)
        (Path(scratch) / path.name).replace(path)
