"""Boosted trees on a case's own features and those of its neighbours and segments."""

from dataclasses import asdict
from typing import Any

import lightgbm as lgb
import numpy as np
import pandas as pd
from pydantic import Field

from risk.datasets.dataset import Dataset
from risk.datasets.encoder import Encoder
from risk.datasets.splits import Fold
from risk.models.base import Folds, Model, Settings, State, out_of_fold


class GbdtSettings(Settings):
    #: The most rounds. The number used is the one that does best over all folds together.
    rounds: int = Field(600, ge=1, le=10_000)
    learning_rate: float = Field(0.04, gt=0, le=1)
    leaves: int = Field(8, ge=2, le=1024)
    leaf_cases: int = Field(20, ge=1)
    feature_share: float = Field(0.2, gt=0, le=1)
    penalty: float = Field(2.0, ge=0)
    #: Whether thresholds are drawn at random, which smooths the trees.
    random_splits: bool = False
    #: Whether risk may only rise with debt, only fall with cash, and so on, as each feature declares.
    monotone: bool = True
    #: The label given to a near miss: a downgrade, or a default just after the window.
    auxiliary: float = Field(0.0, ge=0, le=1)


class Gbdt(Model):
    Options = GbdtSettings

    def fit(self, data: Dataset, folds: list[Fold]) -> np.ndarray:
        options, classes = self.settings, len(data.classes)
        self.encoder = data.encoder()
        features = [data.features[name] for name in self.encoder.columns]
        self.factors = [feature.factor for feature in features]
        x = self.encoder.matrix(data.table, scaled=False)
        parameters = {
            **(
                {"objective": "multiclass", "num_class": classes}
                if classes > 2
                else {"objective": "xentropy"}
            ),
            "learning_rate": options.learning_rate,
            "num_leaves": options.leaves,
            "min_data_in_leaf": options.leaf_cases,
            "feature_fraction": options.feature_share,
            "lambda_l2": options.penalty,
            "extra_trees": options.random_splits,
            "bagging_fraction": 0.7,
            "bagging_freq": 1,
            "max_bin": 63,
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }
        if options.monotone and classes == 2:
            parameters["monotone_constraints"] = [*(feature.direction for feature in features), 0]
        label = np.maximum(data.y, options.auxiliary * data.cases["warned"].notna().to_numpy())
        together = lgb.cv(
            parameters,
            lgb.Dataset(x, label),
            options.rounds,
            folds=folds,
            callbacks=[lgb.early_stopping(40, verbose=False)],
            return_cvbooster=True,
        )["cvbooster"]
        assert isinstance(together, lgb.CVBooster)
        self.texts = [b.model_to_string(num_iteration=together.best_iteration) for b in together.boosters]
        self.boosters = [lgb.Booster(model_str=text) for text in self.texts]
        return out_of_fold(
            folds, [_logits(b, x[held]) for b, (_, held) in zip(self.boosters, folds, strict=True)]
        )

    def predict(self, data: Dataset, folds: Folds) -> np.ndarray:
        x = self.encoder.matrix(data.table, scaled=False)
        return np.mean([_logits(self.boosters[fold], x) for fold in folds], axis=0)

    def tables(self, data: Dataset) -> dict[str, pd.DataFrame]:
        """``factors``: each factor's share of the trees' gain."""
        gain = pd.Series(sum(b.feature_importance("gain") for b in self.boosters))[:-1]
        gain = gain.groupby(np.array(self.factors)).sum()
        return {"factors": (gain / gain.sum()).rename_axis("factor").reset_index(name="weight")}

    def state(self) -> State:
        return {"encoder": asdict(self.encoder), "factors": self.factors, "boosters": self.texts}, {}

    def restore(self, values: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.encoder, self.texts = Encoder(**values["encoder"]), values["boosters"]
        self.factors = values["factors"]
        self.boosters = [lgb.Booster(model_str=text) for text in self.texts]


def _logits(booster: lgb.Booster, x: np.ndarray) -> np.ndarray:
    raw = np.asarray(booster.predict(x, raw_score=True))
    return raw if raw.ndim == 2 else np.column_stack([np.zeros_like(raw), raw])
