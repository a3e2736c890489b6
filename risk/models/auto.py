"""The default model: a blend of trees, a linear model and a graph network."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from risk.calibration import Calibration
from risk.datasets.dataset import Dataset
from risk.datasets.splits import Fold
from risk.models.base import Folds, Model, State, log_of
from risk.models.forest import Forest
from risk.models.gbdt import Gbdt
from risk.models.graph_networks import RgcnBkg
from risk.models.logistic import Logistic

MEMBERS: dict[str, tuple[type[Model], dict[str, Any]]] = {
    "trees": (Gbdt, {}),
    "smooth trees": (Gbdt, {"random_splits": True, "leaves": 16, "learning_rate": 0.06, "auxiliary": 0.1}),
    "forest": (Forest, {}),
    "linear": (Logistic, {"neighbours": True}),
    "network": (RgcnBkg, {}),
}

#: Out-of-fold predictions on a few dozen defaults are noisy, so weights leave equal shares only slowly.
_PULL = 50


class Auto(Model):
    """Each member is calibrated on its out-of-fold predictions, and those then choose the weights."""

    def fit(self, data: Dataset, folds: list[Fold]) -> np.ndarray:
        self.models = {
            title: kind(title, settings, seed=self.seed, device=self.device)
            for title, (kind, settings) in MEMBERS.items()
        }
        held_out = {title: model.fit(data, folds)[None] for title, model in self.models.items()}
        self.scales = {title: Calibration.fit(logits, data.y) for title, logits in held_out.items()}
        scaled = np.stack([self.scales[title].logits(logits) for title, logits in held_out.items()])
        self.blend = Calibration.fit(scaled, data.y, pull=_PULL)
        return self.blend.logits(scaled)

    def predict(self, data: Dataset, folds: Folds) -> np.ndarray:
        return self.blend.logits(log_of(np.stack(list(self.members(data, folds).values()))))

    def members(self, data: Dataset, folds: Folds) -> dict[str, np.ndarray]:
        return {
            title: self.scales[title].probabilities(m.predict(data, folds)[None])
            for title, m in self.models.items()
        }

    def tables(self, data: Dataset) -> dict[str, pd.DataFrame]:
        """The trees' ``factors``, and the ``blend``'s weights."""
        weights = pd.DataFrame({"member": list(self.models), "weight": self.blend.slopes})
        return self.models["trees"].tables(data) | {"blend": weights}

    def state(self) -> State:
        return {
            "scales": {title: asdict(s) for title, s in self.scales.items()},
            "blend": asdict(self.blend),
        }, {}

    def restore(self, values: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.scales = {title: Calibration(**scale) for title, scale in values["scales"].items()}
        self.blend = Calibration(**values["blend"])

    def write_files(self, folder: Path) -> None:
        for title, model in self.models.items():
            model.save(folder / title)

    def read_files(self, folder: Path) -> None:
        self.models = {title: MEMBERS[title][0].load(folder / title, self.device) for title in self.scales}
