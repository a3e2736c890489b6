"""From the graph to a saved run: gather the cases, judge the model, fit it, and score the market."""

from __future__ import annotations

import logging
import time
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from kg.errors import InputError
from kg.findings import Finding
from kg.leaks import leaks
from kg.snapshot import Snapshot
from kg.store.size import require_room_for_graph
from risk import runs
from risk.capacity import BYTES, LIBRARIES
from risk.embedding.names import is_embedding_model
from risk.evaluation import Evaluation, judge
from risk.features.names import names_of
from risk.inputs import Links, View
from risk.models import MODELS, create
from risk.models.base import Model
from risk.models.logistic import Agency, agency_grades
from risk.predictor import Predictor
from risk.processes import is_writer, process_group
from risk.sample import LARGEST_COHORT, Sample, cohorts, gather
from risk.tasks import LabelTask, Task, load_task

if TYPE_CHECKING:
    from kg.graph import Graph
    from kg.history import History

log = logging.getLogger(__name__)

#: Models show their workings on at most this many scored nodes.
_MOST_SHOWN = 20_000


@dataclass(frozen=True)
class Problem:
    """A task's labelled cases as of one date, as one model needs them."""

    snapshot: Snapshot
    task: Task
    view: View
    sample: Sample
    leaks: list[Finding]

    @classmethod
    def pose(
        cls,
        history: History,
        model: Model,
        task: Task | str | Path | None,
        as_of: date | str | None,
        links: Links = "real",
    ) -> Problem:
        snapshot = history.at(as_of or history.last_known)
        task = load_task(task, snapshot)
        if isinstance(task, LabelTask):
            task = task.with_classes(snapshot)
        then, cases = next(cohorts(history, snapshot, task))
        found = _leaks(then, cases, task)
        view = View(
            node=task.node,
            hidden=tuple(sorted({*task.hide, *task.gives_away, *(finding.subject for finding in found)})),
            links=links,
            years=model.years,
            hops=model.hops,
            seed=model.seed,
            dated=bool((cases["date"] != pd.Timestamp(then.as_of)).any()),
        )
        del then  # on a large graph, a snapshot is gigabytes
        sample = gather(cohorts(history, snapshot, task), task, view)
        if isinstance(model, Agency) and agency_grades(sample.inputs).empty:
            raise InputError(f"Task {task.name} has no agency grades to go by. Choose another model.")
        return cls(snapshot, task, view, sample, found)

    def notes(self) -> list[str]:
        """What was left out, and which descriptions were taken as always known."""
        undated = [name for name in self.snapshot.undated() if name not in ("LABELLED", *self.view.hidden)]
        doubtful = [finding.subject for finding in self.leaks if finding.kind == "undated"]
        notes = [f"Left out {each.subject}. {each.message}" for each in self.leaks if each.kind != "undated"]
        if doubtful:
            notes.append(
                f"Left out as undated, and perhaps measured after the defaults: {', '.join(doubtful)}."
            )
        if undated:
            notes.append(f"Undated, and so taken as always known: {', '.join(undated)}.")
        if self.task.kind == "forward" and self.sample.cases["date"].value_counts().max() == LARGEST_COHORT:
            notes.append(f"Trained and tested on a random {LARGEST_COHORT:,} of each larger cohort.")
        if self.task.scored(self.snapshot).empty:
            notes.append("Nothing was scored: no recent statement or outstanding bond is known on this date.")
        return notes


def fit(
    history: History,
    model: str = "auto",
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
    problem = Problem.pose(history, untrained, task, as_of, links)
    return Predictor.fit(untrained, problem.sample, problem.task, problem.view)


def evaluate(
    history: History,
    model: str = "auto",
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
    problem = Problem.pose(history, untrained, task, as_of)
    return judge(untrained, problem.sample, problem.task, problem.view, baselines=baselines)


def train(
    graph: Graph,
    model: str = "auto",
    task: Task | str | Path | None = None,
    *,
    as_of: date | str | None = None,
    seed: int = 0,
    device: str = "auto",
    publish: bool = True,
    **settings: Any,
) -> runs.Run:
    """Judge ``model``, train it, save the run and, if ``publish``, write its results onto the nodes.

    ``as_of`` defaults to the last day on which the graph learnt anything. Under torchrun every process
    returns the run, but only the first saves it.
    """
    if model not in MODELS and is_embedding_model(model):
        from risk.embedding import train_embedding

        return train_embedding(
            graph, model, as_of=as_of, seed=seed, device=device, publish=publish, **settings
        )
    started = time.perf_counter()
    with process_group(device) as own_device:
        untrained = create(model, settings, seed=seed, device=own_device)
        require_room_for_graph(graph.store, "Training", BYTES, LIBRARIES)
        log.info("Reading the graph")
        problem = Problem.pose(graph.history(), untrained, task, as_of)
        snapshot, task = problem.snapshot, problem.task
        posed = time.perf_counter()
        evaluation = judge(untrained, problem.sample, task, problem.view)
        judged = time.perf_counter()
        log.info("Training %s on %d cases known by %s", model, len(problem.sample.cases), snapshot.as_of)
        predictor = evaluation.predictor or Predictor.fit(untrained, problem.sample, task, problem.view)
        trained = time.perf_counter()
    writes: runs.Written = "pd" if len(task.classes) == 2 and task.kind != "rating" else "predicted_rating"
    tables = evaluation.tables | _results(predictor, snapshot, problem.sample, writes)
    run = runs.Run(
        model=model,
        task=task.name,
        as_of=snapshot.as_of,
        seed=seed,
        fingerprint=snapshot.fingerprint(),
        writes=writes,
        settings=untrained.settings.model_dump(),
        metrics=evaluation.metrics,
        seconds={
            "train": trained - judged,
            "evaluate": judged - posed,
            "total": time.perf_counter() - started,
        },
        notes=(*evaluation.notes, *problem.notes()),
    )
    if is_writer():
        run = runs.save(graph.home, run, tables, predictor.save)
        if publish:
            log.info("Writing %s to %d nodes", writes, len(tables["scores"]))
            runs.publish(graph, run)
    return run


def _leaks(snapshot: Snapshot, cases: pd.DataFrame, task: Task) -> list[Finding]:
    """Inputs that give the outcome away. A given test split is not consulted."""
    if len(task.classes) > 2:
        return []
    seen = cases[cases["split"] != "test"]
    found = leaks(snapshot, task.node, seen.groupby("id")["y"].max() == 1)
    if task.node == "Bond":
        found += leaks(snapshot, "Company", seen.groupby("group")["y"].max() == 1)
    return list(
        {finding.subject: finding for finding in found if finding.subject not in task.gives_away}.values()
    )


def _results(
    predictor: Predictor, snapshot: Snapshot, sample: Sample, writes: runs.Written
) -> dict[str, pd.DataFrame]:
    """The table ``scores``, and whatever the model shows of its workings."""
    scene, label = predictor.scene(snapshot, predictor.task.scored(snapshot)), predictor.task.node
    p = scene.probabilities()
    columns = (
        p.iloc[:, -1].rename(writes)
        if writes == "pd"
        else p.add_prefix("p:").assign(**{writes: p.idxmax(axis=1)})
    )
    scores = pd.DataFrame({"label": label, "name": snapshot.nodes[label]["name"][p.index]}).join(columns)
    shown = p.index[:_MOST_SHOWN]
    tables = predictor.model.tables(scene.inputs(shown), shown) if len(shown) else {}
    if "factors" in tables:
        factors = tables["factors"].dropna().sort_values("weight", ascending=False)
        tables["factors"] = factors.assign(label=[names_of(factor)[0] for factor in factors["factor"]])
    if "map" in tables:
        outcome = (
            sample.cases.groupby("id")["y"].last().map(dict(enumerate(sample.classes))).rename("outcome")
        )
        tables["map"] = tables["map"].join(scores["name"], on="id").join(outcome, on="id")
    return tables | {"scores": scores.rename_axis("id").reset_index()}
