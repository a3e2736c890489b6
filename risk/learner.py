"""A model that has been fitted in folds by issuer, and calibrated on what each fold held out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from risk.calibration import Calibration
from risk.datasets.dataset import Dataset
from risk.datasets.splits import folds_by_issuer
from risk.models.base import Model


@dataclass(frozen=True)
class Learner:
    model: Model
    calibration: Calibration
    folds: int
    #: The fold that held out each issuer of the training cases. The other folds learnt its outcome, so it is
    #: scored by that one alone. Any other issuer is scored by all.
    held_out: Mapping[str, int]

    @classmethod
    def fit(cls, model: Model, data: Dataset, weight: np.ndarray | None = None) -> tuple[Learner, np.ndarray]:
        """A fresh copy of ``model`` trained on ``data``, and its calibrated logits out of fold."""
        model = model.fresh()
        folds = folds_by_issuer(data.cases, model.settings.folds, model.seed)
        logits = model.fit(data, folds)[None]
        calibration = Calibration.fit(logits, data.y, weight)
        held_out: dict[str, int] = {}
        for number, (_, held) in enumerate(folds):
            held_out |= dict.fromkeys(data.cases["group"].iloc[held], number)
        return cls(model, calibration, len(folds), held_out), calibration.logits(logits)

    def together(self) -> Learner:
        """Scoring every issuer by all its folds."""
        return replace(self, held_out={})

    def out_of_fold(self, data: Dataset) -> Learner:
        """Scoring every issuer of ``data`` by just one fold that has not seen it."""
        dealt = {issuer: number % self.folds for number, issuer in enumerate(data.cases["group"].unique())}
        return replace(self, held_out={**dealt, **self.held_out})

    def logits(self, data: Dataset) -> np.ndarray:
        """``[cases, classes]``"""
        logits = np.zeros((len(data), len(data.classes)))
        only_fold = data.cases["group"].map(self.held_out).fillna(-1).astype(int)
        for fold, rows in only_fold.groupby(only_fold).indices.items():
            part = data if len(rows) == len(data) else data.take(rows)
            folds = range(self.folds) if fold < 0 else [fold]
            logits[rows] = self.model.predict(part.within(self.model.hops), folds)
        return self.calibration.logits(logits[None])
