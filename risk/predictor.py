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

from kg.errors import InputError, ModelUnavailable
from kg.language import t
from kg.snapshot import Snapshot
from risk import models, predictor_file
from risk.calibration import Calibration
from risk.datasets.dataset import Dataset
from risk.datasets.describing import Links, Reading
from risk.datasets.splits import rare_issuers
from risk.learner import Learner
from risk.models import user_code
from risk.models.base import Model
from risk.scene import Scene, scene_tables
from risk.survival.forecast import Forecast
from risk.survival.lessons import lessons
from risk.survival.outlook import Outlook
from risk.tasks import ForwardTask, Task, parse_task
from risk.tasks.base import TooFewDefaults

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
    learner: Learner
    #: In a forward task, the learner gives only a relative risk, and this makes PDs of it.
    forecast: Forecast | None
    #: With two classes, the probability from which a case is flagged: the best F1 out of fold.
    threshold: float
    #: Some of the training cases, until it is saved.
    examples: Dataset | None = None
    #: Until it is saved: in a forward task, the learner that still knows which fold held each issuer out.
    by_folds: Learner | None = None

    @classmethod
    def fit(
        cls, model: Model, data: Dataset, links: Links = "real", *, like: Predictor | None = None
    ) -> Predictor:
        """``like`` is the same model on the same cases, with more of the graph.

        If it learnt nothing from that, its learner serves again.
        """
        from risk.metrics import best_threshold

        task, forecast, by_folds = data.task, None, None
        if isinstance(task, ForwardTask):
            sample = _with_outcomes(lessons(data, model.seed), TooFewDefaults)
            if like and like.by_folds and not like.model.learnt_from_graph:
                by_folds = like.by_folds
            else:
                by_folds, _ = Learner.fit(model, sample)
            forecast, p = Forecast.fit(by_folds, sample, data, task.horizon_months)
            learner, threshold = by_folds.together(), best_threshold(data.y, p)
        else:
            sample, weight = _thinned(_with_outcomes(data, InputError), model.seed)
            learner, logits = Learner.fit(model, sample, weight)
            p = softmax(logits, axis=1)[:, 1]
            threshold = best_threshold(sample.y, p, weight) if len(data.classes) == 2 else 0.5
        spread = np.unique(np.linspace(0, len(data) - 1, _EXAMPLES, dtype=int))
        examples = None if model.name in models.MODELS else data.take(spread).within(model.hops)
        return cls(task, data.hidden, links, learner, forecast, threshold, examples, by_folds)

    @property
    def model(self) -> Model:
        return self.learner.model

    @property
    def reading(self) -> Reading:
        return Reading(self.task, self.hidden, self.links, self.model.years, self.model.seed)

    def probabilities(self, data: Dataset) -> np.ndarray:
        """``[cases, classes]``"""
        if isinstance(self.task, ForwardTask):
            p = self.curve(data, [self.task.horizon_months])
            return np.hstack([1 - p, p])
        return softmax(self.learner.logits(data), axis=1)

    def curve(self, data: Dataset, horizons: Sequence[int]) -> np.ndarray:
        """In a forward task, each case's probability of default within each of so many months."""
        assert self.forecast
        return self.forecast.probabilities(data, self.forecast.doubts.scores(self.learner, data), horizons)

    def outlook(self, data: Dataset, months: int) -> Outlook:
        """In a forward task, how many of these cases will default."""
        assert self.forecast
        return self.forecast.outlook(self.curve(data, [months])[:, 0], months)

    def scene(self, snapshot: Snapshot, ids: pd.Index | None = None) -> Scene:
        """The snapshot as this model sees it, ready to be scored and altered: all its nodes, or ``ids``."""
        ids = snapshot.nodes[self.task.node].index if ids is None else ids
        return self.scene_from(scene_tables(snapshot, ids, self.reading), snapshot.as_of)

    def scene_from(self, tables: Mapping[str, pd.DataFrame], as_of: date) -> Scene:
        """A scene again, from its :meth:`Scene.tables`."""
        if self.forecast is None:
            return Scene(tables, as_of, self)
        forecast = self.forecast.on(as_of, tables["defaults"])
        return Scene(tables, as_of, replace(self, forecast=forecast))

    def save(self, folder: Path) -> None:
        fields = {
            "inputs": predictor_file.INPUTS_VERSION,
            "task": self.task.model_dump(by_alias=True),
            "calibration": asdict(self.learner.calibration),
            "folds": self.learner.folds,
            "held_out": self.learner.held_out,
            "forecast": self.forecast and asdict(self.forecast),
            **{name: getattr(self, name) for name in ("hidden", "links", "threshold")},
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
            raise ModelUnavailable(
                t("The model of run {run} cannot be applied. {error}", run=folder.name, error=error)
            ) from None
        predictor = cls(
            task=task,
            hidden=tuple(fields["hidden"]),
            links=fields["links"],
            learner=Learner(model, Calibration(**fields["calibration"]), fields["folds"], fields["held_out"]),
            forecast=fields["forecast"] and Forecast.restore(fields["forecast"]),
            threshold=fields["threshold"],
        )
        if not predictor._answers_as_saved(folder / _EXAMPLES_FOLDER):
            raise ModelUnavailable(
                t(
                    "The code of {model} no longer gives the scores of run {run}. "
                    "Put it back as it was, or train again.",
                    model=model.name,
                    run=folder.name,
                )
            )
        return predictor

    def _answers_as_saved(self, folder: Path) -> bool:
        tables = {path.stem: pd.read_parquet(path) for path in folder.glob("*.parquet")}
        if not tables:
            return True
        now = self.probabilities(Dataset.from_tables(self.task, tables))
        return np.allclose(now, tables["answers"], rtol=0.01, atol=1e-6)


def model_of(run: Run) -> str | Model:
    """What to give ``risk.fit`` or ``risk.train`` in order to train the same kind of model again."""
    return run.model if run.model in models.MODELS else Predictor.load(run.folder).model


def _with_outcomes(data: Dataset, refusal: type[InputError]) -> Dataset:
    if not len(data) or rare_issuers(data.cases) < 2:
        raise refusal(
            t("Task {task} has too few outcomes outside its test cases. Load more.", task=data.task.name)
        )
    return data


def _thinned(data: Dataset, seed: int) -> tuple[Dataset, np.ndarray]:
    """A random part of each class that is too large, and how many cases each one that is left stands for."""
    sizes = np.bincount(data.y)
    if sizes.max() <= MOST_CASES_OF_A_CLASS:
        return data, np.ones(len(data))
    rows = np.sort(
        data.cases.sample(frac=1, random_state=seed).groupby("y").head(MOST_CASES_OF_A_CLASS).index
    )
    return data.take(rows), np.maximum(sizes / MOST_CASES_OF_A_CLASS, 1)[data.y[rows]]
