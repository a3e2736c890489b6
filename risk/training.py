"""From the graph to a saved run: gather the cases, judge the model, fit it, and score the market."""

from __future__ import annotations

import logging
import time
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kg.errors import InputError
from kg.language import t, term
from kg.store import ledger
from kg.store.size import require_room_for_graph
from kg.views.days import default_day, scoring_day
from risk import runs
from risk.capacity import LIBRARIES, training_bytes
from risk.datasets.building import every_case
from risk.datasets.dataset import Dataset
from risk.datasets.describing import Links
from risk.embedding.names import is_embedding_model
from risk.evaluation import Evaluation, judge
from risk.models import MODELS, create, user_code
from risk.models.base import Model
from risk.models.logistic import Agency, agency_grades
from risk.predictor import Predictor
from risk.processes import is_writer, process_group
from risk.results import notes_on, result_tables
from risk.tasks import Task

if TYPE_CHECKING:
    from kg.graph import Graph
    from kg.history import History

log = logging.getLogger(__name__)

_OUTCOMES = {"DefaultEvent", "LABELLED"}


def fit(
    history: History,
    model: Any = "auto",
    task: Task | str | Path | None = None,
    *,
    as_of: date | str | None = None,
    seed: int = 0,
    device: str = "auto",
    links: Links = "real",
    **settings: Any,
) -> Predictor:
    """Train on every outcome known by ``as_of``. Nothing is tested, saved or written back."""
    untrained = create(model, settings, seed=seed, device=device)
    return Predictor.fit(untrained, _dataset_for(untrained, history, task, as_of, links, test=False), links)


def evaluate(
    history: History,
    model: Any = "auto",
    task: Task | str | Path | None = None,
    *,
    as_of: date | str | None = None,
    seed: int = 0,
    device: str = "auto",
    baselines: bool = True,
    **settings: Any,
) -> Evaluation:
    """Judge a model on held-out cases, as :func:`train` does. Nothing is saved or written back."""
    untrained = create(model, settings, seed=seed, device=device)
    return judge(untrained, _dataset_for(untrained, history, task, as_of), baselines=baselines)


def train(
    graph: Graph,
    model: Any = "auto",
    task: Task | str | Path | None = None,
    *,
    as_of: date | str | None = None,
    seed: int = 0,
    device: str = "auto",
    publish: bool = True,
    **settings: Any,
) -> runs.Run:
    """Judge ``model``, train it, save the run and, if ``publish``, write its results onto the nodes.

    ``model`` is a built-in name, a scikit-learn estimator, a callable that is given the dataset's
    ``HeteroData`` and returns a module, or the ``module:name`` of either; or else any PyKEEN model.
    ``as_of`` defaults to the last day with news. Under torchrun every process returns the run, but only
    the first saves it.
    """
    if embeds(model):
        from risk.embedding import train_embedding

        return train_embedding(
            graph,
            user_code.resolve(model),
            as_of=as_of,
            seed=seed,
            device=device,
            publish=publish,
            **settings,
        )
    started = time.perf_counter()
    with process_group(device) as own_device:
        untrained = create(model, settings, seed=seed, device=own_device)
        require_room_for_graph(graph.store, "Training", training_bytes(untrained.hops), LIBRARIES)
        log.info(t("Reading the graph"))
        revision, history = ledger.revision(graph.store), graph.history()
        day, last_news = scoring_day(history, as_of), default_day(history)
        data = _dataset_for(untrained, history, task, day)
        gathered = time.perf_counter()
        evaluation = judge(untrained, data)
        judged = time.perf_counter()
        log.info(
            t(
                "Training {model} on {cases} cases known by {day}",
                model=untrained.name,
                cases=len(data),
                day=day,
            )
        )
        if any(leak.subject not in data.hidden for leak in data.leaks):
            # The test cohort is now trained on too, and it alone shows a leak.
            data = _dataset_for(untrained, history, task, day, test=False)
        predictor = evaluation.predictor or Predictor.fit(untrained, data)
        trained = time.perf_counter()
    exported = max((source.exported for source in history.sources), default=None)
    teaching = {each.id: each.name for each in history.sources if not _OUTCOMES.isdisjoint(each.columns)}
    snapshot, task = history.at(day), data.task
    del history  # on a large graph, it is gigabytes
    writes: runs.Written = "pd" if len(task.classes) == 2 and task.kind != "rating" else "predicted_rating"
    tables = evaluation.tables | result_tables(predictor, snapshot, data, writes)
    run = runs.Run(
        model=untrained.name,
        task=task.name,
        as_of=snapshot.as_of,
        seed=seed,
        fingerprint=snapshot.fingerprint(),
        revision=revision,
        had_later_news=day < last_news,
        exported=exported,
        outcomes_from=teaching,
        writes=writes,
        settings=untrained.settings.model_dump(),
        metrics=evaluation.metrics,
        seconds={
            "train": trained - judged,
            "evaluate": judged - gathered,
            "total": time.perf_counter() - started,
        },
        notes=(*evaluation.notes, *notes_on(data, snapshot)),
    )
    if is_writer():
        run = runs.save(graph.home, run, tables, predictor.save)
        user_code.remember(graph.home, predictor.model.user_code())
        if publish:
            log.info(t("Writing {result} to {count} nodes", result=term(writes), count=len(tables["scores"])))
            runs.publish(graph, run)
    return run


def embeds(model: Any) -> bool:
    """Whether ``model`` is one of PyKEEN's kind, which embeds the whole graph and has no task."""
    built_in = isinstance(model, str) and model in MODELS
    return not built_in and is_embedding_model(user_code.resolve(model))


def _dataset_for(
    model: Model,
    history: History,
    task: Task | str | Path | None,
    as_of: date | str | None,
    links: Links = "real",
    *,
    test: bool = True,
) -> Dataset:
    """The task's dataset, with as many hops and years as the model reads."""
    data = every_case(
        history,
        task,
        as_of=as_of,
        hops=model.hops,
        years=model.years,
        links=links,
        seed=model.seed,
        test=test,
    )
    if isinstance(model, Agency) and not agency_grades(data):
        raise InputError(
            t("Task {task} has no agency grades to go by. Choose another model.", task=data.task.name)
        )
    return data
