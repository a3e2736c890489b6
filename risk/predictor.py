"""A trained, calibrated model, with all that is needed to use it on any snapshot."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import softmax

from kg.coverage import Coverage
from kg.errors import InputError, ModelUnavailable
from kg.snapshot import Snapshot
from risk import models, predictor_file
from risk.calibration import Calibration
from risk.datasets.dataset import Dataset
from risk.datasets.describing import Links, Reading
from risk.datasets.splits import folds_by_issuer, rare_issuers
from risk.models import user_code
from risk.models.base import Model
from risk.scene import Scene, scene_tables
from risk.survival.doubts import Doubts
from risk.survival.forecast import Forecast, newest_cohort
from risk.survival.lessons import lessons
from risk.survival.outlook import Outlook
from risk.tasks import ForwardTask, Task, parse_task

if TYPE_CHECKING:
    from risk.runs import Run

#: Past this many cases of one class, more of them cost time and teach little.
MOST_CASES_OF_A_CLASS = 50_000
#: A run of a user's model keeps so many cases with its answers, which show whether its code has changed.
_EXAMPLES = 64
_EXAMPLES_FOLDER = "examples"


@dataclass(frozen=True)
class Predictor:
    task: Task
    #: The ``hidden`` of the dataset that it was trained on.
    hidden: tuple[str, ...]
    links: Links
    model: Model
    calibration: Calibration
    #: With two classes, the probability from which a case is flagged: the best F1 out of fold.
    threshold: float
    folds: int
    #: In a labelled task, the fold that held out each issuer of the training cases. The other folds learnt
    #: its label, so it is scored by that one alone.
    held_out: Mapping[str, int]
    #: Some of the training cases, until it is saved.
    examples: Dataset | None = None
    #: In a forward task, the model gives only a score of relative risk, and these make PDs of it.
    doubts: Doubts | None = None
    forecast: Forecast | None = None

    @classmethod
    def fit(cls, model: Model, data: Dataset, links: Links = "real") -> Predictor:
        """Train a fresh copy of ``model`` in folds by issuer, and calibrate on what each fold held out."""
        from risk.metrics import best_threshold

        task, model, forward = data.task, model.fresh(), isinstance(data.task, ForwardTask)
        sample, weight = (lessons(data, model.seed), None) if forward else _thinned(data, model.seed)
        if not len(sample) or rare_issuers(sample.cases) < 2:
            raise InputError(f"Task {task.name} has too few outcomes outside its test cases. Load more.")
        folds = folds_by_issuer(sample.cases, model.settings.folds, model.seed)
        logits = model.fit(sample, folds)[None]
        calibration = Calibration.fit(logits, sample.y, weight)
        held_out: dict[str, int] = {}
        for number, (_, held) in enumerate(folds):
            held_out |= dict.fromkeys(sample.cases["group"].iloc[held], number)
        spread = np.unique(np.linspace(0, len(data) - 1, _EXAMPLES, dtype=int))
        examples = None if model.name in models.MODELS else data.take(spread).within(model.hops)
        predictor = cls(task, data.hidden, links, model, calibration, 0.5, len(folds), held_out, examples)
        if forward:
            return replace(predictor, doubts=Doubts.fit(sample))._forecasting(data)
        if len(data.classes) > 2:
            return predictor
        p = calibration.probabilities(logits)[:, 1]
        return replace(predictor, threshold=best_threshold(sample.y, p, weight))

    def probabilities(self, data: Dataset) -> np.ndarray:
        """``[cases, classes]``"""
        if isinstance(self.task, ForwardTask):
            p = self.curve(data, [self.task.horizon_months])
            return np.hstack([1 - p, p])
        return softmax(self._logits(data), axis=1)

    def curve(self, data: Dataset, horizons: Sequence[int]) -> np.ndarray:
        """In a forward task, each case's probability of default within each of so many months."""
        assert self.forecast
        return self.forecast.probabilities(data, self._scores(data), horizons)

    def outlook(self, data: Dataset, months: int) -> Outlook:
        """In a forward task, how many of these cases will default."""
        assert self.forecast
        return self.forecast.outlook(self.curve(data, [months])[:, 0], months)

    def _forecasting(self, data: Dataset) -> Predictor:
        """With the model of time to default, fitted on all of ``data`` as scored out of fold."""
        from risk.metrics import best_threshold

        assert isinstance(self.task, ForwardTask)
        # An issuer that was not drawn to learn from is new to every fold, and one is enough.
        dealt = {issuer: number % self.folds for number, issuer in enumerate(data.cases["group"].unique())}
        scores = replace(self, held_out={**dealt, **self.held_out})._scores(data)
        together = replace(self, held_out={})
        forecast = Forecast.fit(data, scores, together._scores(data.take(newest_cohort(data.cases))))
        p = forecast.probabilities(data, scores, [self.task.horizon_months])[:, 0]
        return replace(together, forecast=forecast, threshold=best_threshold(data.y, p, None))

    def _scores(self, data: Dataset) -> np.ndarray:
        """The model's log-odds of default: the worst among each case and its stand-ins."""
        assert self.doubts
        asked, case = self.doubts.with_stand_ins(data)
        scores = np.full(len(data), -np.inf)
        np.maximum.at(scores, case, np.diff(self._logits(asked))[:, 0])
        return scores

    def _logits(self, data: Dataset) -> np.ndarray:
        logits = np.zeros((len(data), len(self.task.classes)))
        only_fold = data.cases["group"].map(self.held_out).fillna(-1).astype(int)
        for fold, rows in only_fold.groupby(only_fold).indices.items():
            part = data if len(rows) == len(data) else data.take(rows)
            folds = range(self.folds) if fold < 0 else [fold]
            logits[rows] = self.model.predict(part.within(self.model.hops), folds)
        return self.calibration.logits(logits[None])

    def scene(self, snapshot: Snapshot, ids: pd.Index | None = None) -> Scene:
        """The snapshot as this model sees it, ready to be scored and altered: all its nodes, or ``ids``."""
        ids = snapshot.nodes[self.task.node].index if ids is None else ids
        reading = Reading(self.task, self.hidden, self.links, self.model.years, self.model.seed)
        return self.scene_from(scene_tables(snapshot, ids, reading), snapshot.as_of)

    def scene_from(self, tables: Mapping[str, pd.DataFrame], as_of: date) -> Scene:
        """A scene again, from its :meth:`Scene.tables`."""
        if self.forecast is None:
            return Scene(tables, as_of, self)
        coverage = Coverage.of(tables["coverage"].itertuples(index=False))
        forecast = self.forecast.on(as_of, tables["defaults"], coverage)
        return Scene(tables, as_of, replace(self, forecast=forecast))

    def save(self, folder: Path) -> None:
        fields = {
            "inputs": predictor_file.INPUTS_VERSION,
            "task": self.task.model_dump(by_alias=True),
            "calibration": asdict(self.calibration),
            "doubts": self.doubts and asdict(self.doubts),
            "forecast": self.forecast and asdict(self.forecast),
            **{name: getattr(self, name) for name in ("hidden", "links", "threshold", "folds", "held_out")},
        }
        (folder / predictor_file.FILE).write_text(json.dumps(fields, ensure_ascii=False), encoding="utf-8")
        self.model.save(folder / "model")
        if self.examples:
            examples = replace(self.examples, cases=self.examples.cases.filter(["id", "date", "group"]))
            answers = pd.DataFrame(self.probabilities(examples), columns=self.task.classes)
            (folder / _EXAMPLES_FOLDER).mkdir()
            for name, table in (examples.tables() | {"answers": answers}).items():
                table.to_parquet(folder / _EXAMPLES_FOLDER / f"{name}.parquet")

    @classmethod
    def load(cls, folder: Path, device: str = "cpu") -> Predictor:
        """From a run's folder, wherever it was trained. It imports no code that the user has not named."""
        folder = Path(folder)
        fields = predictor_file.read(folder)
        task = parse_task(fields["task"])
        if problem := predictor_file.outdated(folder):
            raise ModelUnavailable(problem)
        user_code.recall(folder.resolve().parent.parent)
        try:
            model = models.load(folder / "model", device)
        except ModelUnavailable as error:
            raise ModelUnavailable(f"The model of run {folder.name} cannot be applied. {error}") from None
        predictor = cls(
            task=task,
            hidden=tuple(fields["hidden"]),
            model=model,
            calibration=Calibration(**fields["calibration"]),
            doubts=fields["doubts"] and Doubts(**fields["doubts"]),
            forecast=fields["forecast"] and Forecast.restore(fields["forecast"]),
            **{name: fields[name] for name in ("links", "threshold", "folds", "held_out")},
        )
        if not predictor._answers_as_saved(folder / _EXAMPLES_FOLDER):
            raise ModelUnavailable(
                f"The code of {model.name} no longer gives the scores of run {folder.name}. "
                "Put it back as it was, or train again."
            )
        return predictor

    def _answers_as_saved(self, folder: Path) -> bool:
        tables = {path.stem: pd.read_parquet(path) for path in folder.glob("*.parquet")}
        if not tables:
            return True
        now = self.probabilities(Dataset.from_tables(self.task, tables))
        return np.allclose(now, tables["answers"], rtol=0.01, atol=1e-6)


def task_of(folder: Path) -> Task:
    """The task of a run of any release. The model is not loaded."""
    return parse_task(predictor_file.read(folder)["task"])


def model_of(run: Run) -> str | Model:
    """What to give ``risk.fit`` or ``risk.train`` in order to train the same kind of model again."""
    return run.model if run.model in models.MODELS else Predictor.load(run.folder).model


def _thinned(data: Dataset, seed: int) -> tuple[Dataset, np.ndarray]:
    """A random part of each class that is too large, and how many cases each one that is left stands for."""
    sizes = np.bincount(data.y)
    if sizes.max() <= MOST_CASES_OF_A_CLASS:
        return data, np.ones(len(data))
    rows = np.sort(
        data.cases.sample(frac=1, random_state=seed).groupby("y").head(MOST_CASES_OF_A_CLASS).index
    )
    return data.take(rows), np.maximum(sizes / MOST_CASES_OF_A_CLASS, 1)[data.y[rows]]
