"""A model on held-out cases, beside the simple baselines and beside itself without the graph."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kg.columns import among
from kg.language import t
from risk import metrics
from risk.datasets.dataset import Dataset
from risk.datasets.splits import holdouts
from risk.models import create
from risk.models.base import Model
from risk.models.logistic import agency_grades
from risk.predictor import Predictor
from risk.survival.follow_up import defaulted_within, is_finished
from risk.tasks import ForwardTask

log = logging.getLogger(__name__)

_NO_GRAPH = "without graph"


@dataclass(frozen=True)
class Evaluation:
    #: ``test``, ``baselines``, ``members``, ``graph``, and ``test_clean`` where a given split overlaps.
    metrics: dict[str, Any]
    #: ``heldout`` and ``curves``.
    tables: dict[str, pd.DataFrame]
    notes: list[str]
    #: With a given split, the model that was tested. It is also the one to keep.
    predictor: Predictor | None


def judge(model: Model, data: Dataset, *, baselines: bool = True) -> Evaluation:
    """Nothing about a held-out case's outcome reaches the model, its calibration or its threshold."""
    data, caveats = _testable(data)
    folds, protocol = holdouts(data.cases, data.task, model.seed)
    rivals = _rivals(model, data) if baselines else {}
    found: dict[str, list[tuple[np.ndarray, float]]] = {}
    further, out_of_time = [], len(folds) == 1 and isinstance(data.task, ForwardTask)
    for number, (train, held) in enumerate(folds, 1):
        log.info(
            t(
                "Testing {model} ({number} of {folds}): {cases} cases, {held} held out",
                model=model.name,
                number=number,
                folds=len(folds),
                cases=len(train),
                held=len(held),
            ),
        )
        unseen = data.take(held)
        seen = _before(data, unseen.cases["date"].max()) if out_of_time else data.take(train)
        predictor = Predictor.fit(model, seen)
        found.setdefault("test", []).append(_predicted(predictor, unseen))
        further.append(predictor.model.measures(unseen))
        for name, p in predictor.model.members(unseen, range(predictor.learner.folds)).items():
            found.setdefault(name, []).append((p, 0.5))
        for name, rival in rivals.items():
            own = seen.only(agency_grades(seen)) if name == "agency" else seen
            other = Predictor.fit(rival, own.without_graph(), like=predictor if rival is model else None)
            found.setdefault(name, []).append(_predicted(other, unseen.without_graph()))

    cases = data.cases.iloc[np.concatenate([held for _, held in folds])].reset_index(drop=True)
    y, groups, two = cases["y"].to_numpy(), cases["group"].to_numpy(), len(data.classes) == 2
    scores = {
        name: np.concatenate([p[:, 1] if two else p for p, _ in parts]) for name, parts in found.items()
    }

    def measured(name: str, rows: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        if not two:
            return metrics.multiclass(y[rows], scores[name][rows], groups[rows], data.classes)
        flagged = np.concatenate([p[:, 1] >= threshold for p, threshold in found[name]])
        return metrics.binary(y[rows], scores[name][rows], groups[rows], flagged[rows])

    results: dict[str, Any] = {
        "test": measured("test") | pd.DataFrame(further).mean().to_dict(),
        "baselines": {name: measured(name) for name in rivals},
        "members": {name: measured(name) for name in found if name != "test" and name not in rivals},
    }
    notes = [protocol, *caveats]
    given = len(folds) == 1 and not isinstance(data.task, ForwardTask)
    if given and (overlap := among(cases["group"], seen.cases["group"])).any():
        notes.append(
            t(
                "{count} test cases are of issuers also in training; the measures of new issuers only "
                "(test_clean) leave them out.",
                count=overlap.sum(),
            )
        )
        results["test_clean"] = measured("test", ~overlap) if not overlap.all() else {}
    if _NO_GRAPH in rivals and np.ptp(y):
        results["graph"] = _graph_verdict(metrics.auc_gain(y, scores["test"], scores[_NO_GRAPH], groups))
        notes.append(results["graph"]["verdict"])
    elif not model.uses_graph and isinstance(data.task, ForwardTask):
        notes.append(
            t(
                "{model} does not use the graph, except for defaults among a firm's relatives.",
                model=model.name,
            )
        )
    elif not model.uses_graph:
        notes.append(t("{model} does not use the graph.", model=model.name))
    shown = {model.name: scores["test"]} | {name: scores[name] for name in rivals}
    tables = _tables(cases, shown, data.classes)
    return Evaluation(results, tables, notes, predictor if given else None)


def _testable(data: Dataset) -> tuple[Dataset, list[str]]:
    """Where no window of the task's horizon is over yet, the same cases with a window of a year."""
    task = data.task
    if not isinstance(task, ForwardTask) or is_finished(data.cases, task.horizon_months).any():
        return data, []
    cases = data.cases.assign(y=defaulted_within(data.cases, 12))
    note = t(
        "No window of {months} months is wholly on record, so the test is of 12 months.",
        months=task.horizon_months,
    )
    return replace(data, task=task.model_copy(update={"horizon_months": 12}), cases=cases), [note]


def _before(data: Dataset, day: pd.Timestamp) -> Dataset:
    """The earlier cohorts as they were known on ``day``. Who is in its own cohort rests on later news."""
    return data.take(np.flatnonzero(data.cases["date"] < day)).known_on(day)


def _predicted(predictor: Predictor, data: Dataset) -> tuple[np.ndarray, float]:
    """By all its folds, even for an issuer that a given split has on both sides: that is the split's test."""
    return replace(predictor, learner=predictor.learner.together()).probabilities(data), predictor.threshold


def _rivals(model: Model, data: Dataset) -> dict[str, Model]:
    """All of them see each case's own features only."""
    names = ["logistic", "gbdt", *(["agency"] if agency_grades(data) else [])]
    rivals = {name: create(name, {"folds": 3}, seed=model.seed) for name in names if name != model.name}
    return rivals | ({_NO_GRAPH: model} if model.uses_graph and data.graph else {})


def _graph_verdict(gain: dict[str, float]) -> dict[str, Any]:
    effect = t("The graph made no clear difference")
    if gain["low"] > 0 or gain["high"] < 0:
        effect = t("The graph helped") if gain["low"] > 0 else t("The graph hurt")
    verdict = t(
        "{effect}: AUC {gain:+.3f} (95% interval {low:+.3f} to {high:+.3f}) against the same model without "
        "it.",
        effect=effect,
        **gain,
    )
    return gain | {"verdict": verdict}


def _tables(
    cases: pd.DataFrame, scores: dict[str, np.ndarray], classes: tuple[str, ...]
) -> dict[str, pd.DataFrame]:
    """The first of ``scores`` is the model's."""
    own, *others = scores
    y = cases["y"].to_numpy()
    if len(classes) == 2:
        columns = {"p": scores[own]} | {f"baseline:{name}": scores[name] for name in others}
        series = {name: (y == 1, p) for name, p in scores.items()}
    else:
        columns = {f"p:{name}": p for name, p in zip(classes, scores[own].T, strict=True)}
        series = {name: (y == k, scores[own][:, k]) for k, name in enumerate(classes)}
    curves = [
        metrics.curves(*pair).assign(series=name) for name, pair in series.items() if len(set(pair[0])) > 1
    ]
    tables = {"heldout": cases[["id", "date", "y"]].assign(**columns)}
    return tables | ({"curves": pd.concat(curves, ignore_index=True)} if curves else {})
