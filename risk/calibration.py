"""From logits to probabilities, by a slope and an offset fitted on held-out predictions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

#: The slope never reaches zero, so calibration cannot reverse or erase a ranking.
_LEAST_SLOPE = 0.05


@dataclass(frozen=True)
class Calibration:
    """``softmax(sum_m slopes[m] * logits[m] + offsets)``. For one model and two classes, Platt scaling."""

    slopes: list[float]
    offsets: list[float]

    @classmethod
    def fit(
        cls, logits: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None, *, pull: float = 1
    ) -> "Calibration":
        """For ``logits [members, cases, classes]``. ``pull`` draws the slopes towards a plain average."""
        from scipy.optimize import minimize

        members, cases, classes = logits.shape
        weight = np.ones(cases) if weight is None else weight
        truth, centred = np.eye(classes)[y], logits - logits.mean(2, keepdims=True)
        # Half a case of each class keeps the offset of an unseen class finite.
        truth = (truth + 0.5 / weight.sum()) / (1 + 0.5 * classes / weight.sum())

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            slopes, offsets = parameters[:members], parameters[members:]
            log_p = log_softmax(np.tensordot(slopes, centred, 1) + offsets, axis=1)
            error, away = weight[:, None] * (np.exp(log_p) - truth), slopes - 1 / members
            gradient = np.concatenate([np.tensordot(centred, error, 2) + pull * away, error.sum(0)])
            return pull * away @ away / 2 - weight @ (truth * log_p).sum(1), gradient

        start = np.concatenate([np.full(members, 1 / members), np.zeros(classes)])
        bounds = [(_LEAST_SLOPE / members, None)] * members + [(None, None)] * classes
        best = minimize(loss, start, jac=True, bounds=bounds).x
        return cls(best[:members].tolist(), best[members:].tolist())

    def logits(self, logits: np.ndarray) -> np.ndarray:
        """``[members, cases, classes]`` to ``[cases, classes]``."""
        return np.tensordot(self.slopes, logits, 1) + self.offsets

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(self.logits(logits), axis=1)
