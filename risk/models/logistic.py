"""The two simple baselines: ridge logistic regression, and the agency's grade alone."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from risk.inputs import Inputs
from risk.models.base import Model, Settings, State, out_of_fold
from risk.models.encoder import Encoder
from risk.sample import Fold, Sample

_PENALTIES = (1000.0, 100.0, 10.0)
_ABSENT = -12.0


class LogisticSettings(Settings):
    folds: int = Field(3, ge=2, le=20)
    #: Whether to read features of neighbours and peers too.
    neighbours: bool = False


class Logistic(Model):
    """On normal scores, with the penalty that does best out of fold."""

    Options = LogisticSettings
    uses_graph = False

    def fit(self, sample: Sample, folds: list[Fold]) -> np.ndarray:
        self.encoder = Encoder.fit(self.readable(sample.inputs))
        x, y, classes = self.encoder.matrix(sample.inputs.table), sample.y, len(sample.classes)
        paths = np.array([_path(x[train], y[train], classes) for train, _ in folds]).swapaxes(0, 1)
        tried = [
            out_of_fold(folds, [_logits(x[held], w) for (_, held), w in zip(folds, weights, strict=True)])
            for weights in paths
        ]
        best = np.argmin([log_loss(y, softmax(logits, axis=1), labels=range(classes)) for logits in tried])
        self.weights = paths[best].mean(0)
        return tried[best]

    def readable(self, inputs: Inputs) -> pd.DataFrame:
        """The columns to learn from."""
        return (inputs if self.settings.neighbours else inputs.without_graph()).table

    def predict(self, inputs: Inputs) -> np.ndarray:
        return _logits(self.encoder.matrix(inputs.table), self.weights)

    def state(self) -> State:
        return asdict(self.encoder), {"weights": self.weights}

    def restore(self, values: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.encoder, self.weights = Encoder(**values), arrays["weights"]


class Agency(Logistic):
    """The latest long-term grades, turned into a probability. The unrated count as typical."""

    def readable(self, inputs: Inputs) -> pd.DataFrame:
        return agency_grades(inputs)


def agency_grades(inputs: Inputs) -> pd.DataFrame:
    return inputs.table.filter(["rating", "bond_rating"]).dropna(axis=1, how="all")


def _logits(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return x @ weights[:-1] + weights[-1]


def _path(x: np.ndarray, y: np.ndarray, classes: int) -> np.ndarray:
    """``[penalties, features + 1, classes]``, with the intercept last."""
    present = np.unique(y)
    path = np.zeros((len(_PENALTIES), x.shape[1] + 1, classes))
    path[:, -1] = np.maximum(np.log(np.bincount(y, minlength=classes).clip(1e-9) / len(y)), _ABSENT)
    if len(present) > 1 and x.shape[1]:
        model = LogisticRegression(max_iter=1000, warm_start=True, tol=1e-3 / len(y) ** 0.5)
        for weights, penalty in zip(path, _PENALTIES, strict=True):
            model.set_params(C=1 / penalty).fit(x, y)
            weights[:, present] = 0
            weights[:, present[-len(model.coef_) :]] = np.vstack([model.coef_.T, model.intercept_])
    return path
