"""Extremely randomised trees, whose errors differ enough from boosting's to improve a blend."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.tree._tree import NODE_DTYPE, Tree

from risk.inputs import Inputs
from risk.models.base import Model, Settings, State, out_of_fold
from risk.models.encoder import Encoder
from risk.sample import Fold, Sample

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

    def fit(self, sample: Sample, folds: list[Fold]) -> np.ndarray:
        options, self.encoder = self.settings, Encoder.fit(sample.inputs.table)
        x, truth = self.encoder.padded(sample.inputs.table), np.eye(len(sample.classes))[sample.y]
        self.trees, predictions = [], []
        for number, (train, held) in enumerate(folds):
            seed = (self.seed + number) % 2**32
            shuffled = pd.Series(sample.y[train], train).sample(frac=1, random_state=seed)
            rows = shuffled.groupby(shuffled).head(_CASES_OF_A_CLASS).index
            forest = ExtraTreesRegressor(
                options.trees,
                min_samples_leaf=options.leaf_cases,
                max_features=options.feature_share,
                random_state=seed,
                n_jobs=-1,
            ).fit(x[rows], truth[rows])
            trees = [each.tree_ for each in forest.estimators_]
            self.trees += trees
            predictions.append(_logits(trees, x[held]))
        return out_of_fold(folds, predictions)

    def predict(self, inputs: Inputs) -> np.ndarray:
        return _logits(self.trees, self.encoder.padded(inputs.table))

    def state(self) -> State:
        states = [tree.__getstate__() for tree in self.trees]
        nodes = np.concatenate([state["nodes"] for state in states])
        arrays = {name: nodes[name] for name in nodes.dtype.names or ()}
        shapes = [(state["node_count"], state["max_depth"]) for state in states]
        values = np.concatenate([state["values"] for state in states])
        return {"encoder": asdict(self.encoder), "shapes": shapes}, arrays | {"values": values}

    def restore(self, values: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.encoder, self.trees = Encoder(**values["encoder"]), []
        votes = arrays["values"]
        nodes = np.zeros(len(votes), NODE_DTYPE)
        for name in arrays.keys() & NODE_DTYPE.names:
            nodes[name] = arrays[name]
        start = 0
        for count, depth in values["shapes"]:
            tree, rows = (
                Tree(len(self.encoder.columns) + 1, np.ones(votes.shape[1], np.intp), votes.shape[1]),
                slice(start, start + count),
            )
            tree.__setstate__(
                {"max_depth": depth, "node_count": count, "nodes": nodes[rows], "values": votes[rows]}
            )
            self.trees.append(tree)
            start += count


def _logits(trees: list[Tree], x: np.ndarray) -> np.ndarray:
    return np.log(sum(tree.predict(x)[..., 0] for tree in trees) / len(trees) + _SMOOTHING)
