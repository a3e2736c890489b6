"""Extremely randomised trees, whose errors differ enough from boosting's to improve a blend."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.ensemble import ExtraTreesRegressor

from risk.datasets.dataset import Dataset
from risk.datasets.encoder import Encoder
from risk.datasets.splits import Fold
from risk.models.base import Folds, Model, Settings, State, out_of_fold

_FILE = "forests.skops"
#: Each fold grows its trees on at most this many cases of a class.
_CASES_OF_A_CLASS = 4000
#: Added to every vote, so that a class no tree voted for is unlikely and not impossible.
_SMOOTHING = 0.005


class ForestSettings(Settings):
    #: Per fold.
    trees: int = Field(80, ge=1, le=2000)
    leaf_cases: int = Field(3, ge=1)
    feature_share: float = Field(0.2, gt=0, le=1)


class Forest(Model):
    Options = ForestSettings

    def fit(self, data: Dataset, folds: list[Fold]) -> np.ndarray:
        options, self.encoder, y = self.settings, data.encoder(), data.y
        x, truth = self.encoder.matrix(data.table), np.eye(len(data.classes))[y]
        self.forests, predictions = [], []
        for number, (train, held) in enumerate(folds):
            seed = (self.seed + number) % 2**32
            shuffled = pd.Series(y[train], train).sample(frac=1, random_state=seed)
            rows = shuffled.groupby(shuffled).head(_CASES_OF_A_CLASS).index
            forest = ExtraTreesRegressor(
                options.trees,
                min_samples_leaf=options.leaf_cases,
                max_features=options.feature_share,
                random_state=seed,
                n_jobs=-1,
            ).fit(x[rows], truth[rows])
            # Threads would add the votes up in no fixed order.
            self.forests.append(forest.set_params(n_jobs=1))
            predictions.append(_logits([forest], x[held]))
        return out_of_fold(folds, predictions)

    def predict(self, data: Dataset, folds: Folds) -> np.ndarray:
        return _logits([self.forests[fold] for fold in folds], self.encoder.matrix(data.table))

    def state(self) -> State:
        return asdict(self.encoder), {}

    def restore(self, values: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.encoder = Encoder(**values)

    def write_files(self, folder: Path) -> None:
        import skops.io

        skops.io.dump(self.forests, folder / _FILE)

    def read_files(self, folder: Path) -> None:
        import skops.io

        self.forests = skops.io.load(folder / _FILE, trusted=["sklearn.tree._tree.Tree"])


def _logits(forests: list[ExtraTreesRegressor], x: np.ndarray) -> np.ndarray:
    return np.log(np.mean([forest.predict(x) for forest in forests], axis=0) + _SMOOTHING)
