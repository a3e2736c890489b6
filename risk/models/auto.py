"""The default model: a blend of trees, a linear model and a graph network."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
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
from risk.models.side_by_side import side_by_side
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
#: With fewer cases the work is mostly Python's, which threads would only take turns at.
_FEWEST_APART = 2000


class Auto(Model):
    """Each member is calibrated on its out-of-fold predictions, and those then choose the weights."""

    _is_forward = False

    def fit(self, data: Dataset, folds: list[Fold]) -> np.ndarray:
        forward = self._is_forward = isinstance(data.task, ForwardTask)
        seen = data.without_graph() if forward else data
        tried = WITH_TIES if forward and data.graph and len(data.graph.ties) else {}
        self.models: dict[str, Model] = {
            title: kind(title, settings, seed=self.seed, device=self.device)
            for title, (kind, settings) in (MEMBERS | tried).items()
        }
        held_out = self._each(
            lambda model: model.fit(data if model.name in tried else seen, folds), len(data)
        )
        self.scales = {title: Calibration.fit(logits, data.y) for title, logits in held_out.items()}
        scaled = {title: self.scales[title].logits(logits) for title, logits in held_out.items()}
        for title in tried:
            if _evidence(scaled[title], scaled[title.removesuffix(" with ties")], data) < _LEAST_EVIDENCE:
                del self.models[title], self.scales[title], scaled[title]
        together = np.stack(list(scaled.values()))
        self.blend = Calibration.fit(together, data.y, pull=_FORWARD_PULL if forward else _PULL)
        return self.blend.logits(together)

    @property
    def learnt_from_graph(self) -> bool:
        return not self._is_forward or not self.models.keys().isdisjoint(WITH_TIES)

    def predict(self, data: Dataset, folds: Folds) -> np.ndarray:
        return self.blend.logits(log_of(np.stack(list(self.members(data, folds).values()))))

    def members(self, data: Dataset, folds: Folds) -> dict[str, np.ndarray]:
        predicted = self._each(lambda model: model.predict(data, folds), len(data))
        return {title: self.scales[title].probabilities(logits) for title, logits in predicted.items()}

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

    def _each(self, work: Callable[[Model], np.ndarray], cases: int) -> dict[str, np.ndarray]:
        """Every member's logits, ``[1, cases, classes]``. Networks take turns at torch's one generator."""
        jobs = {title: partial(work, model) for title, model in self.models.items()}
        apart = {
            title: jobs.pop(title)
            for title, model in self.models.items()
            if cases >= _FEWEST_APART and not isinstance(model, RgcnBkg)
        }
        done = side_by_side(jobs, apart)
        return {title: done[title][None] for title in self.models}


def _evidence(logits: np.ndarray, others: np.ndarray, data: Dataset) -> float:
    """By how many standard errors ``logits`` foresee the outcomes better. An issuer counts once."""
    gains = (log_softmax(logits, axis=1) - log_softmax(others, axis=1))[np.arange(len(data)), data.y]
    by_issuer = pd.Series(gains).groupby(data.cases["group"]).sum()
    return by_issuer.mean() / (by_issuer.sem() + 1e-12)
