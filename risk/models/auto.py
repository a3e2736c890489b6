"""The default model: a blend of trees, a linear model and a graph network."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from risk.calibration import Calibration
from risk.datasets.dataset import Dataset
from risk.datasets.splits import Fold
from risk.models.base import Folds, Model, State, log_of
from risk.models.forest import Forest
from risk.models.gbdt import Gbdt
from risk.models.graph_networks import RgcnBkg
from risk.models.logistic import Logistic
from risk.tasks import ForwardTask

MEMBERS: dict[str, tuple[type[Model], dict[str, Any]]] = {
    "trees": (Gbdt, {}),
    "smooth trees": (Gbdt, {"random_splits": True, "leaves": 16, "learning_rate": 0.06, "auxiliary": 0.1}),
    "forest": (Forest, {}),
    "linear": (Logistic, {"neighbours": True}),
    "network": (RgcnBkg, {}),
}
#: In a forward task the members see no other firm, and these join them where the ties prove their worth.
WITH_TIES: dict[str, tuple[type[Model], dict[str, Any]]] = {
    "trees with ties": (Gbdt, {}),
    "network with ties": (RgcnBkg, {}),
}

#: Out-of-fold predictions on a few dozen defaults are noisy, so weights leave equal shares only slowly.
_PULL = 50
#: A forward task repeats each default in several cohorts, so its sample looks larger than it is.
_FORWARD_PULL = 1000
#: The standard errors by which ties must improve a member.
_LEAST_EVIDENCE = 2


class Auto(Model):
    """Each member is calibrated on its out-of-fold predictions, and those then choose the weights."""

    def fit(self, data: Dataset, folds: list[Fold]) -> np.ndarray:
        self.models: dict[str, Model] = {}
        self.scales: dict[str, Calibration] = {}
        forward = isinstance(data.task, ForwardTask)
        seen = data.without_graph() if forward else data
        scaled = {title: self._enlist(title, seen, folds) for title in MEMBERS}
        for title in WITH_TIES if forward and data.graph and len(data.graph.ties) else ():
            logits = self._enlist(title, data, folds)
            if _evidence(logits, scaled[title.removesuffix(" with ties")], data) >= _LEAST_EVIDENCE:
                scaled[title] = logits
            else:
                del self.models[title], self.scales[title]
        together = np.stack(list(scaled.values()))
        self.blend = Calibration.fit(together, data.y, pull=_FORWARD_PULL if forward else _PULL)
        return self.blend.logits(together)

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
        return self.models.get("trees with ties", self.models["trees"]).tables(data) | {"blend": weights}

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
        kinds = MEMBERS | WITH_TIES
        self.models = {title: kinds[title][0].load(folder / title, self.device) for title in self.scales}

    def _enlist(self, title: str, data: Dataset, folds: list[Fold]) -> np.ndarray:
        """Train a member, and return its calibrated logits out of fold."""
        kind, settings = (MEMBERS | WITH_TIES)[title]
        self.models[title] = kind(title, settings, seed=self.seed, device=self.device)
        held_out = self.models[title].fit(data, folds)[None]
        self.scales[title] = Calibration.fit(held_out, data.y)
        return self.scales[title].logits(held_out)


def _evidence(logits: np.ndarray, others: np.ndarray, data: Dataset) -> float:
    """By how many standard errors ``logits`` foresee the outcomes better. An issuer counts once."""
    gains = (log_softmax(logits, axis=1) - log_softmax(others, axis=1))[np.arange(len(data)), data.y]
    by_issuer = pd.Series(gains).groupby(data.cases["group"]).sum()
    return by_issuer.mean() / (by_issuer.sem() + 1e-12)
