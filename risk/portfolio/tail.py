"""Value at risk and expected shortfall from weighted cases, with their errors and each claim's share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

#: An error is half of a 95% interval.
_DEVIATIONS = 1.96
#: The fewest cases that the shares of the value at risk rest on, unless a loss of its very size has some.
_FEWEST_NEAR, _FEWEST_EQUAL = 200, 20

Outcome = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Figures:
    var: float
    var_error: float
    es: float
    es_error: float


class Distribution:
    def __init__(
        self, losses: np.ndarray, weights: np.ndarray, offset: Callable[[Outcome], np.ndarray]
    ) -> None:
        """Cases come in pairs from one stratum.

        ``offset`` is given a function of the loss, and says what each case takes from its mean by lowering
        firms' own risk. That is part of the error.
        """
        self.losses, self._weights, self._offset = losses, weights / len(weights), offset
        self._order = np.argsort(losses, kind="stable")
        self._sorted = losses[self._order]
        self._above = np.append(self._weights[self._order][:0:-1].cumsum()[::-1], 0)

    def figures(self, level: float) -> Figures:
        """The value at risk is the least loss that is passed with a chance of ``1 - level`` or less.

        The shortfall is the mean of exactly that share of the cases, the worst. So it counts a part of those
        that lose just the value at risk.
        """
        tail = 1 - level
        var = self._quantile(tail)
        excess, es_error = _beyond(var)(self.losses), self.error(_beyond(var)) / tail
        high = self._quantile(tail - self.error(lambda losses: losses > var))
        low = self._quantile(tail + self.error(lambda losses: losses >= var))
        return Figures(var, max(high - var, var - low), float(var + self._weights @ excess / tail), es_error)

    def chances_above(self, losses: np.ndarray) -> np.ndarray:
        """The chance of losing more than each of these."""
        return np.append(1, self._above)[np.searchsorted(self._sorted, losses, side="right")]

    def error(self, outcome: Outcome) -> float:
        """That of the mean of a function of the loss."""
        return _DEVIATIONS * float(np.linalg.norm(self._noise(outcome)))

    def error_of_difference(self, other: Distribution, level: float) -> float:
        """That of the difference of two shortfalls, which come from the same cases."""
        ours, theirs = (each._noise(_beyond(each._quantile(1 - level))) for each in (self, other))
        return _DEVIATIONS * float(np.linalg.norm(ours - theirs)) / (1 - level)

    def in_shortfall(self, level: float) -> np.ndarray:
        """Each case's weight in the expected shortfall."""
        tail = 1 - level
        var = self._quantile(tail)
        beyond, at = self._weights * (self.losses > var), self._weights * (self.losses == var)
        return (beyond + at * (tail - beyond.sum()) / at.sum()) / tail

    def at_quantile(self, level: float) -> np.ndarray:
        """Weights on the cases that lose just the value at risk, or about that, which add up to it."""
        var = self._quantile(1 - level)
        chosen = self.losses == var
        if chosen.sum() < _FEWEST_EQUAL:
            # Within 2% the mix of defaults is much the same.
            gaps = abs(self.losses - var)
            nearest = np.sort(gaps)[min(_FEWEST_NEAR, len(gaps) - 1)]
            chosen = gaps <= np.clip(nearest, 0.02 * var, 0.05 * var)
        weights = self._weights * chosen
        return weights * (var / (weights @ self.losses) if var else 0)

    def _noise(self, outcome: Outcome) -> np.ndarray:
        parts = self._weights * (outcome(self.losses) - self._offset(outcome))
        return parts[::2] - parts[1::2]

    def _quantile(self, tail: float) -> float:
        # A chance that is the tail's, save for rounding, is within it.
        passed_too_often = np.searchsorted(-self._above, -max(tail, 0) * (1 + 1e-9))
        return float(self._sorted[passed_too_often])


def _beyond(var: float) -> Outcome:
    return lambda losses: np.maximum(losses - var, 0)
