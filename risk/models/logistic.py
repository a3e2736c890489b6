"""The two simple baselines: ridge logistic regression, and the agency's grade alone."""

from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import Field
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from risk.datasets.dataset import Dataset
from risk.datasets.encoder import Encoder
from risk.datasets.splits import Fold
from risk.features.grades import BOND_RATING, RATING
from risk.models.base import Folds, Model, Settings, State, out_of_fold

_PENALTIES = (1000.0, 100.0, 10.0)
_ABSENT = -12.0


class LogisticSettings(Settings):
    folds: int = Field(3, ge=2, le=20)
    #: Whether to read features of neighbours and segments too.
    neighbours: bool = False


class Logistic(Model):
    """On normal scores, with the penalty that does best out of fold."""

    Options = LogisticSettings
    uses_graph = False

    def fit(self, data: Dataset, folds: list[Fold]) -> np.ndarray:
        self.encoder = self.readable(data).encoder()
        x, y, classes = self.encoder.matrix(data.table), data.y, len(data.classes)
        paths = np.array([_path(x[train], y[train], classes) for train, _ in folds]).swapaxes(0, 1)
        tried = [
            out_of_fold(folds, [_logits(x[held], w) for (_, held), w in zip(folds, weights, strict=True)])
            for weights in paths
        ]
        best = np.argmin([log_loss(y, softmax(logits, axis=1), labels=range(classes)) for logits in tried])
        self.weights = paths[best]
        return tried[best]

    def readable(self, data: Dataset) -> Dataset:
        """With just the features to learn from."""
        return data if self.settings.neighbours else data.without_graph()

    def predict(self, data: Dataset, folds: Folds) -> np.ndarray:
        return _logits(self.encoder.matrix(data.table), self.weights[list(folds)].mean(0))

    def state(self) -> State:
        return asdict(self.encoder), {"weights": self.weights}

    def restore(self, values: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.encoder, self.weights = Encoder(**values), arrays["weights"]


class Agency(Logistic):
    """The latest long-term grades, turned into a probability. The unrated count as typical."""

    def readable(self, data: Dataset) -> Dataset:
        return data.only(agency_grades(data))


def agency_grades(data: Dataset) -> list[str]:
    """The features that hold a long-term grade for at least one of the cases."""
    grades = list(data.table.filter([RATING.name, BOND_RATING.name]).dropna(axis=1, how="all"))
    terms = [name for name, feature in data.features.items() if feature.prior and feature.of in grades]
    return grades + terms


def _logits(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return x @ weights[:-1] + weights[-1]


def _path(x: np.ndarray, y: np.ndarray, classes: int) -> np.ndarray:
    """``[penalties, features + 1, classes]``, with the intercept last."""
    present = np.unique(y)
    path = np.zeros((len(_PENALTIES), x.shape[1] + 1, classes))
    path[:, -1] = np.maximum(np.log(np.bincount(y, minlength=classes).clip(1e-9) / len(y)), _ABSENT)
    if len(present) > 1 and x.any():
        model = LogisticRegression(max_iter=1000, warm_start=True, tol=1e-3 / len(y) ** 0.5)
        for weights, penalty in zip(path, _PENALTIES, strict=True):
            model.set_params(C=1 / penalty).fit(x, y)
            weights[:, present] = 0
            weights[:, present[-len(model.coef_) :]] = np.vstack([model.coef_.T, model.intercept_])
    return path
