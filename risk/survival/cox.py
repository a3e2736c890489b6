"""Weights for the terms of a firm's relative risk, by Cox's partial likelihood within each cohort."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Belief:
    """What is thought of a weight before any default is seen. No data takes it below ``least``."""

    mean: float
    spread: float
    least: float


class Comparison:
    """Each default beside the cases whose spells began on the same day.

    So the market's level drops out, and so does the length of an unfinished window.
    """

    def __init__(self, spells: pd.DataFrame) -> None:
        """``spells`` are from ``follow_up.at_risk``."""
        self._days = (spells["end"] - spells["start"]).dt.days.to_numpy()
        self.failed = spells["failed"].to_numpy()
        self._cohort, _ = pd.factorize(spells["start"])
        self._defaults = np.bincount(self._cohort, self.failed)

    def weights(self, terms: np.ndarray, beliefs: list[Belief]) -> np.ndarray:
        """The likeliest weights of ``terms [cases, beliefs]``."""
        from scipy.optimize import minimize

        mean, spread = np.array([(belief.mean, belief.spread) for belief in beliefs]).T

        def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            expected = self._expected(terms @ (mean + spread * scaled))
            likelihood = np.log(expected[self.failed]).sum()
            return scaled @ scaled / 2 - likelihood, scaled + spread * ((expected - self.failed) @ terms)

        bounds = [((belief.least - belief.mean) / belief.spread, None) for belief in beliefs]
        return mean + spread * minimize(loss, np.zeros(len(mean)), jac=True, bounds=bounds).x

    def evidence(self, risk: np.ndarray, term: np.ndarray) -> float:
        """By how many standard errors the defaults had more of ``term`` than their ``risk`` explains."""
        expected = self._expected(risk)
        usual = np.bincount(self._cohort, expected * term) / self._defaults.clip(min=1)
        excess = term - usual[self._cohort]
        return excess[self.failed].sum() / np.sqrt(expected @ excess**2 + 1e-12)

    def _expected(self, risk: np.ndarray) -> np.ndarray:
        """Each case's share of its cohort's defaults."""
        exposure = self._days * np.exp((risk - risk.max()).clip(-200))
        return exposure * (self._defaults / np.bincount(self._cohort, exposure).clip(1e-300))[self._cohort]
