"""A trained, calibrated model, with all that is needed to use it on any snapshot."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from kg.errors import InputError
from kg.snapshot import Snapshot
from risk.calibration import Calibration
from risk.inputs import Inputs, View
from risk.models.base import Model
from risk.sample import Sample, folds_by_issuer, rare_issuers
from risk.scene import Scene, describe
from risk.tasks import ForwardTask, Task, parse_task

#: Past this many cases of one class, more of them cost time and teach little.
MOST_CASES_OF_A_CLASS = 50_000


@dataclass(frozen=True)
class Predictor:
    task: Task
    view: View
    model: Model
    calibration: Calibration
    #: With two classes, the probability from which a case is flagged: the best F1 out of fold.
    threshold: float

    @classmethod
    def fit(cls, model: Model, sample: Sample, task: Task, view: View) -> Predictor:
        """Train a fresh copy of ``model`` in folds by issuer, and calibrate on what each fold held out."""
        from risk.metrics import best_threshold

        if rare_issuers(sample.cases) < 2:
            raise InputError(f"Task {task.name} has too few outcomes outside its test cases. Load more.")
        model = model.fresh()
        if isinstance(task, ForwardTask):
            sample = sample.known_by(task.window_end(sample.cases["date"].max()))
        sample, weight = sample.thinned(MOST_CASES_OF_A_CLASS, model.seed)
        held_out = model.fit(sample, folds_by_issuer(sample.cases, model.settings.folds, model.seed))[None]
        calibration = Calibration.fit(held_out, sample.y, weight)
        threshold = 0.5
        if len(sample.classes) == 2:
            threshold = best_threshold(sample.y, calibration.probabilities(held_out)[:, 1], weight)
        return cls(task, view, model, calibration, threshold)

    def probabilities(self, inputs: Inputs) -> np.ndarray:
        """``[cases, classes]``"""
        if not len(inputs.table):
            return np.zeros((0, len(self.task.classes)))
        return self.calibration.probabilities(self.model.predict(inputs.within(self.view.hops))[None])

    def scene(self, snapshot: Snapshot, ids: pd.Index | None = None) -> Scene:
        """The snapshot as this model sees it, ready to be scored and altered: all its nodes, or ``ids``."""
        ids = snapshot.nodes[self.task.node].index if ids is None else ids
        return self.scene_from(describe(snapshot, ids, self.task, self.view), snapshot.as_of)

    def scene_from(self, tables: Mapping[str, pd.DataFrame], as_of: date) -> Scene:
        """A scene again, from its :meth:`Scene.tables`."""
        return Scene(tables, as_of, self.task.classes, self.probabilities, linked=self.view.links != "none")

    def save(self, folder: Path) -> None:
        fields = {
            "task": self.task.model_dump(by_alias=True),
            "view": asdict(self.view),
            "calibration": asdict(self.calibration),
            "threshold": self.threshold,
        }
        (folder / "predictor.json").write_text(json.dumps(fields, ensure_ascii=False), encoding="utf-8")
        self.model.save(folder / "model")

    @classmethod
    def load(cls, folder: Path, device: str = "cpu") -> Predictor:
        """From a run's folder, wherever it was trained."""
        if not (folder / "predictor.json").is_file():
            raise InputError(f"Run {folder.name} holds no risk model. Choose another from `kg runs`.")
        fields = json.loads((folder / "predictor.json").read_text(encoding="utf-8"))
        return cls(
            parse_task(fields["task"]),
            View(**fields["view"] | {"hidden": tuple(fields["view"]["hidden"])}),
            Model.load(folder / "model", device),
            Calibration(**fields["calibration"]),
            fields["threshold"],
        )
