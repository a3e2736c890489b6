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


def cox_weights(terms: np.ndarray, beliefs: list[Belief], spells: pd.DataFrame) -> np.ndarray:
    """For ``terms [cases, beliefs]``, and ``spells`` from ``follow_up.at_risk``.

    A default is compared only with the cases whose spells began on the same day, so the market's level drops
    out, and so does the length of an unfinished window.
    """
    from scipy.optimize import minimize

    mean, spread = np.array([(belief.mean, belief.spread) for belief in beliefs]).T
    days = (spells["end"] - spells["start"]).dt.days.to_numpy()
    watched = days > 0
    terms, days, failed = terms[watched], days[watched], spells["failed"].to_numpy()[watched]
    cohort, _ = pd.factorize(spells["start"][watched])
    if not failed.any():
        return mean
    defaults = np.bincount(cohort, failed)

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        risk = terms @ (mean + spread * scaled)
        risk -= risk.max()
        exposure = days * np.exp(risk.clip(-200))
        total = np.bincount(cohort, exposure)
        expected = exposure * (defaults / total)[cohort]
        likelihood = risk[failed].sum() - defaults @ np.log(total)
        return scaled @ scaled / 2 - likelihood, scaled + spread * ((expected - failed) @ terms)

    bounds = [((belief.least - belief.mean) / belief.spread, None) for belief in beliefs]
    return mean + spread * minimize(loss, np.zeros(len(mean)), jac=True, bounds=bounds).x
