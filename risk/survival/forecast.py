"""From a learner's scores to PDs: add what is known, then the level, the curve and the floor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from kg.columns import among
from kg.coverage import Coverage
from risk.datasets.dataset import Dataset
from risk.features.knowledge import FLOORS
from risk.published import default_rates
from risk.survival.intensities import Intensities
from risk.survival.outlook import Outlook
from risk.survival.relative import RelativeRisk


@dataclass(frozen=True)
class Forecast:
    relative: RelativeRisk
    intensities: Intensities
    #: What gives all folds together, which have seen every firm, the mean of the scores out of fold.
    shift: float
    #: The newest cohort, whose later defaults update the level, and its defaults a month at a level of 1.
    watched: list[str]
    monthly: float

    @classmethod
    def fit(cls, data: Dataset, held_out: np.ndarray, newest: np.ndarray) -> Forecast:
        """From each case's score by the fold that ``held_out`` its issuer, and the ``newest`` by all."""
        from scipy.optimize import brentq

        relative = RelativeRisk.fit(data, held_out)
        risk = relative.of(data, held_out)
        intensities = Intensities.fit(risk, data.cases)

        last = newest_cohort(data.cases)
        monthly, together = intensities.monthly(risk[last]), relative.of(data.take(last), newest)
        shift = brentq(lambda shift: intensities.monthly(together + shift) - monthly, -50, 50, xtol=1e-6)
        return cls(relative, intensities, shift, data.cases["id"].iloc[last].tolist(), monthly)

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> Forecast:
        """The reverse of ``dataclasses.asdict``."""
        relative, intensities = RelativeRisk(**fields["relative"]), Intensities.restore(fields["intensities"])
        return replace(cls(**fields), relative=relative, intensities=intensities)

    def on(self, day: date, defaults: pd.DataFrame, coverage: Coverage) -> Forecast:
        """With the level of ``day``, by which these ``defaults`` (``id``, ``date``) were known."""
        days = defaults[among(defaults["id"], self.watched)].groupby("id")["date"].min()
        level = self.intensities.level.on(day, days, coverage, self.monthly)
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
        means = [(1 - (1 - p) ** multiple).sum() for multiple in multiples]
        counts = random.poisson(np.interp(surprises, multiples, means)).clip(max=len(p))
        low, high = np.quantile(counts, [0.025, 0.975], method="inverted_cdf")
        today = float(level.ahead(1)[0])
        return Outlook(months, float(p.sum()), int(low), int(high), today, self.intensities.record_months)


def newest_cohort(cases: pd.DataFrame) -> np.ndarray:
    return np.flatnonzero(cases["date"] == cases["date"].max())
