"""From a learner's scores to PDs: add what is known, then the level, the curve and the floor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from kg.columns import among
from risk.datasets.dataset import Dataset
from risk.features.knowledge import FLOORS
from risk.learner import Learner
from risk.published import default_rates
from risk.survival.doubts import Doubts
from risk.survival.intensities import Intensities
from risk.survival.outlook import Outlook, with_hazard_times
from risk.survival.relative import RelativeRisk


@dataclass(frozen=True)
class Forecast:
    doubts: Doubts
    relative: RelativeRisk
    intensities: Intensities
    #: What gives all folds together, which have seen every firm, the mean of the scores out of fold.
    shift: float
    #: The newest cohort, whose later defaults update the level, and its defaults a month at a level of 1.
    watched: list[str]
    monthly: float

    @classmethod
    def fit(
        cls, learner: Learner, sample: Dataset, data: Dataset, months: int
    ) -> tuple[Forecast, np.ndarray]:
        """For a learner trained on a ``sample`` of ``data``. Also each case's PD within ``months``.

        All of it rests on scores by a fold that held the case's issuer out.
        """
        from scipy.optimize import brentq

        doubts = Doubts.fit(sample)
        scores = doubts.scores(learner.out_of_fold(data), data)
        relative = RelativeRisk.fit(data, scores)
        risk = relative.of(data, scores)
        intensities = Intensities.fit(risk, data.cases)

        is_newest = (data.cases["date"] == data.cases["date"].max()).to_numpy()
        newest, monthly = data.take(np.flatnonzero(is_newest)), intensities.monthly(risk[is_newest])
        together = relative.of(newest, doubts.scores(learner.together(), newest))
        shift = brentq(lambda shift: intensities.monthly(together + shift) - monthly, -50, 50, xtol=1e-6)
        forecast = cls(doubts, relative, intensities, shift, newest.cases["id"].tolist(), monthly)
        return forecast, forecast.probabilities(data, scores, [months])[:, 0]

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> Forecast:
        """The reverse of ``dataclasses.asdict``."""
        return replace(
            cls(**fields),
            doubts=Doubts(**fields["doubts"]),
            relative=RelativeRisk(**fields["relative"]),
            intensities=Intensities.restore(fields["intensities"]),
        )

    def on(self, day: date, defaults: pd.DataFrame) -> Forecast:
        """With the level of ``day``, by which these ``defaults`` (``id``, ``date``) were known."""
        days = defaults[among(defaults["id"], self.watched)].groupby("id")["date"].min()
        level = self.intensities.level.on(day, days, self.monthly)
        return replace(self, intensities=replace(self.intensities, level=level))

    def probabilities(self, data: Dataset, scores: np.ndarray, horizons: Sequence[int]) -> np.ndarray:
        """``[cases, horizons]``, from the learner's ``scores``."""
        p = -np.expm1(-self.intensities.hazards(self.relative.of(data, scores) + self.shift, horizons))
        letters = data.table.reindex(columns=[feature.name for feature in FLOORS.values()]).max(axis=1)
        graded = letters.notna().to_numpy()
        floors = np.column_stack([default_rates(letters[graded], months) for months in horizons])
        p[graded] = np.maximum(p[graded], floors)
        return p

    def outlook(self, p: np.ndarray, months: int) -> Outlook:
        """For firms with these probabilities of default within ``months``."""
        level, random = self.intensities.level, np.random.default_rng(0)
        surprises = level.surprises(months)
        # However bad the year, a firm defaults only once.
        multiples = np.geomspace(surprises.min(), surprises.max(), 32)
        means = [with_hazard_times(p, multiple).sum() for multiple in multiples]
        counts = random.poisson(np.interp(surprises, multiples, means)).clip(max=len(p))
        low, high = np.quantile(counts, [0.025, 0.975], method="inverted_cdf")
        coming = float(level.ahead(12).mean())
        return Outlook(months, float(p.sum()), int(low), int(high), coming, self.intensities.record_months)
