"""The default model: a blend of trees, a linear model and a graph network."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from risk.calibration import Calibration
from risk.inputs import Inputs
from risk.models import create
from risk.models.base import Model, State, log_of
from risk.sample import Fold, Sample

MEMBERS: dict[str, tuple[str, dict[str, Any]]] = {
    "trees": ("gbdt", {}),
    "smooth trees": ("gbdt", {"random_splits": True, "leaves": 16, "learning_rate": 0.06, "auxiliary": 0.1}),
    "forest": ("forest", {}),
    "linear": ("logistic", {"neighbours": True}),
    "network": ("rgcn-bkg", {}),
}

#: Out-of-fold predictions on a few dozen defaults are noisy, so weights leave equal shares only slowly.
_PULL = 50


class Auto(Model):
    """Each member is calibrated on its out-of-fold predictions, and those then choose the weights."""

    def fit(self, sample: Sample, folds: list[Fold]) -> np.ndarray:
        self.models = {
            title: create(name, settings, seed=self.seed, device=self.device)
            for title, (name, settings) in MEMBERS.items()
        }
        held_out = {title: model.fit(sample, folds)[None] for title, model in self.models.items()}
        self.scales = {title: Calibration.fit(logits, sample.y) for title, logits in held_out.items()}
        scaled = np.stack([self.scales[title].logits(logits) for title, logits in held_out.items()])
        self.blend = Calibration.fit(scaled, sample.y, pull=_PULL)
        return self.blend.logits(scaled)

    def predict(self, inputs: Inputs) -> np.ndarray:
        return self.blend.logits(log_of(np.stack(list(self.members(inputs).values()))))

    def members(self, inputs: Inputs) -> dict[str, np.ndarray]:
        return {
            title: self.scales[title].probabilities(m.predict(inputs)[None])
            for title, m in self.models.items()
        }

    def tables(self, inputs: Inputs, ids: pd.Index) -> dict[str, pd.DataFrame]:
        """The trees' ``factors``, and the ``blend``'s weights."""
        weights = pd.DataFrame({"member": list(self.models), "weight": self.blend.slopes})
        return self.models["trees"].tables(inputs, ids) | {"blend": weights}

    def state(self) -> State:
        return {
            "scales": {title: asdict(s) for title, s in self.scales.items()},
            "blend": asdict(self.blend),
        }, {}

    def restore(self, values: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.scales = {title: Calibration(**scale) for title, scale in values["scales"].items()}
        self.blend = Calibration(**values["blend"])

    def save(self, folder: Path) -> None:
        super().save(folder)
        for title, model in self.models.items():
            model.save(folder / title)

    def read(self, folder: Path, values: dict[str, Any]) -> None:
        super().read(folder, values)
        self.models = {title: Model.load(folder / title, self.device) for title in self.scales}
