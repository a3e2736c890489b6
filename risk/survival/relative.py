"""A firm's risk beside other firms': the learner's score, and the facts that the learner does not see."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from risk.datasets.dataset import Dataset
from risk.features.knowledge import is_withheld
from risk.survival.cox import Belief, Comparison
from risk.survival.follow_up import at_risk
from risk.tasks.forward import STEP

#: The terms are weighed on the defaults of so many months.
_MONTHS = 12
#: Each default is in the window of several cohorts, and is no more evidence for that.
_REPEATS = (_MONTHS / STEP) ** 0.5
#: The learner's scores come calibrated on its own sample.
_LEARNER = Belief(1.0, 0.3 / _REPEATS, 0.05)
#: A sign of distress in other firms has no prior. Dozens are tried, so it needs this many standard errors of
#: evidence, from this many issuers. Only so many are taken.
_LEAST_EVIDENCE, _LEAST_ISSUERS, _MOST_SIGNS = 3.0, 5, 3


@dataclass(frozen=True)
class RelativeRisk:
    """The logarithm of the risk is a weighted sum, and no weight is negative."""

    slope: float
    weights: dict[str, float]
    #: The value past which a sign of distress in other firms counts no further.
    caps: dict[str, float]

    @classmethod
    def fit(cls, data: Dataset, scores: np.ndarray) -> RelativeRisk:
        """From the learner's ``scores`` out of fold. No data takes a weight below a third of its prior."""
        comparison = Comparison(at_risk(data.cases, 0, _MONTHS))
        caps: dict[str, float] = {}
        priors = {name: feature.prior for name, feature in data.features.items() if feature.prior}
        beliefs = {name: Belief(prior, prior / 2 / _REPEATS, prior / 3) for name, prior in priors.items()}
        candidates = _signs(data, comparison.failed)
        while True:
            terms = np.column_stack([scores, _terms(data, list(beliefs), caps)])
            weights = comparison.weights(terms, [_LEARNER, *beliefs.values()])
            evidence = {
                name: comparison.evidence(terms @ weights, _terms(data, [name], candidates)[:, 0]) / _REPEATS
                for name in candidates
            }
            best = max(evidence, key=evidence.__getitem__, default=None)
            if best is None or evidence[best] < _LEAST_EVIDENCE or len(caps) == _MOST_SIGNS:
                return cls(float(weights[0]), dict(zip(beliefs, weights[1:].tolist(), strict=True)), caps)
            caps[best] = candidates.pop(best)
            beliefs[best] = Belief(0, 1 / caps[best] / _REPEATS, 0)

    def of(self, data: Dataset, scores: np.ndarray) -> np.ndarray:
        return self.slope * scores + _terms(data, list(self.weights), self.caps) @ list(self.weights.values())


def _signs(data: Dataset, failed: np.ndarray) -> dict[str, float]:
    """The signs of distress in other firms that enough defaulters had, each with a high value of it."""
    signs = {}
    for name, feature in data.features.items():
        if feature.others and feature.direction == 1 and is_withheld(feature) and not feature.prior:
            values = data.table[name]
            if data.cases["group"][failed & (values > 0)].nunique() >= _LEAST_ISSUERS:
                signs[name] = float(values[values > 0].quantile(0.95))
    return signs


def _terms(data: Dataset, names: list[str], caps: dict[str, float]) -> np.ndarray:
    values = data.table.reindex(columns=names).fillna(0).to_numpy(float)
    return np.minimum(values, [caps.get(name, np.inf) for name in names])
