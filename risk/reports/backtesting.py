"""The back-test: each cohort scored by a model that knew nothing after the cohort's own day."""

from __future__ import annotations

from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kg.dates import as_date, term_end
from kg.errors import InputError
from kg.language import phrase, t
from kg.schema_words import all_in_words
from kg.store import ledger
from kg.store.size import require_room_for_graph
from risk import models, runs
from risk.capacity import LIBRARIES, training_bytes
from risk.reports import backtest_files, provenance, scores
from risk.reports.backtest_report import Backtest
from risk.reports.backtest_tables import judged
from risk.reports.cached import CachedViews
from risk.reports.cohort_days import cohort_days, months_apart
from risk.reports.cohort_trial import Trial, try_cohort
from risk.reports.run_choice import task_of

if TYPE_CHECKING:
    from kg.graph import Graph
    from kg.history import History
    from risk.models.base import Model
    from risk.tasks.forward import ForwardTask


def backtest(
    graph: Graph,
    start: date | str | int | None = None,
    end: date | str | int | None = None,
    model: Any = None,
    *,
    task: str | Path | None = None,
    as_of: date | str | None = None,
    share: float = scores.WATCH_SHARE,
    seed: int = 0,
    keep: bool = False,
) -> Backtest:
    """Score the cohorts from ``start`` to ``end``, a year apart; by default the last three that are over.

    A year alone means its 1 May. Outcomes are those on record by ``as_of``. The task, the model and its
    settings default to those of the current run. No run is saved and nothing is written back. With ``keep``,
    the report stays in the workspace, where the explorer shows it.
    """
    scores.check_share(phrase("share on watch"), share)
    current, revision = runs.current(graph), ledger.revision(graph.store)
    question, untrained = _task(task, current), _model(model, current)
    require_room_for_graph(graph.store, phrase("A back-test"), training_bytes(untrained.hops), LIBRARIES)
    report = backtest_of(
        graph.history(), question, untrained, start, end, as_of=as_of, share=share, seed=seed
    )
    report = replace(report, notes=(*provenance.warnings(graph), *report.notes))
    if keep:
        # That nobody defaulted may be on record for longer than there is any news.
        over = term_end(report.by_year["cohort"].max(), report.horizon_months)
        known_by = as_date(as_of) if as_of else max(CachedViews(graph).default_day(), over)
        backtest_files.keep(graph.home, report, known_by, revision)
    return report


def backtest_of(
    history: History,
    task: ForwardTask,
    model: Model,
    start: date | str | int | None,
    end: date | str | int | None,
    *,
    as_of: date | str | None = None,
    share: float = scores.WATCH_SHARE,
    seed: int = 0,
) -> Backtest:
    """The same for a graph that is in memory."""
    from risk import training

    final = history.at(as_of)
    if not final.coverage.periods:
        raise InputError(
            t("A back-test needs defaults on record. Load a default report with `kg load PATH`.")
        )
    fit = partial(training.fit, history, model, task, seed=seed, **model.settings.model_dump())
    days, notes = cohort_days(task, start, end, final.coverage)
    cohorts, undated = {day: task.outcomes(history.at(day), final) for day in days}, final.undated()
    del final  # on a large graph, a snapshot is gigabytes
    trials: list[Trial] = []
    refusals = []
    # The latest comes first, as each cohort needs to know where the next one put its firms.
    for day in reversed(days):
        try:
            trials.append(
                try_cohort(history, task, day, cohorts[day], fit, share, trials[-1] if trials else None)
            )
        except InputError as error:
            refusals.append(error)
            notes.append(t("The cohort of {day} is left out. {error}", day=day, error=error))
    if not trials:
        raise refusals[0]
    if not any(trial.cases["y"].any() for trial in trials):
        raise InputError(
            t(
                "The cohorts from {first} to {last} hold no default to find. Choose other years.",
                first=days[0],
                last=days[-1],
            )
        )
    if len(trials) > 1 and task.horizon_months > months_apart(task):
        notes.append(t("The cohorts' windows overlap, so one default can count in several."))
    if undated:
        notes.append(t("Undated, and so taken as always known: {facts}.", facts=all_in_words(undated)))
    sources = tuple(sorted(source.name for source in history.sources))
    return judged(trials[::-1], model.name, task, share, sources, notes)


def _model(named: Any, current: runs.Run | None) -> Model:
    """The named model; the current run's, with its settings, if that or none is named."""
    from risk.predictor import model_of

    if current and (named is None or (isinstance(named, str) and named == current.model)):
        return models.create(model_of(current), current.settings)
    return models.create("auto" if named is None else named)


def _task(named: str | Path | None, current: runs.Run | None) -> ForwardTask:
    """The named task; else the current run's, with its horizon and what it hides, if that looks forward."""
    from risk.tasks import load_task

    task = load_task(named)
    if named is None and current and (own := task_of(current)).kind == "forward":
        task = own
    if task.kind != "forward" or task.node != "Company":
        raise InputError(
            t("Task {task} cannot be back-tested. Choose a forward task about firms.", task=task.name)
        )
    return task
