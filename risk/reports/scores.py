"""Which run answers for which day. A run never knew anything later than its own ``as_of``."""

from __future__ import annotations

import logging
from datetime import date
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import risk
from kg.dates import as_date
from kg.errors import InputError
from risk import runs

if TYPE_CHECKING:
    from kg.graph import Graph
    from risk.reports.records import Records

#: The PD at which each grade ends and the next begins. From G3 on, a grade is twice as risky as the last.
GRADE_LIMITS = (0.001, 0.0025, 0.005, 0.01, 0.02, 0.04, 0.08, 0.16)
GRADES = tuple(f"G{number}" for number in range(1, len(GRADE_LIMITS) + 2))
#: The share of issuers, riskiest first, that is on watch.
WATCH_SHARE = 0.05


_log = logging.getLogger(__name__)


def grades(scores: pd.Series) -> pd.Series:
    """The grade of each PD."""
    return pd.cut(scores, [-np.inf, *GRADE_LIMITS, np.inf], right=False, labels=GRADES).astype("str")


def ranks(scores: pd.Series) -> pd.Series:
    """1 for the riskiest. Ties go by id, so that a list is the same each time it is made."""
    return scores.sort_index().rank(ascending=False, method="first").astype(int)[scores.index]


def flagged(scores: pd.Series, share: float) -> pd.Series:
    """Whether each firm is among the riskiest ``share``, rounded up."""
    return ranks(scores) <= np.ceil(round(share * len(scores), 6))


def scores_of(run: runs.Run) -> pd.Series:
    """A run's PD for each firm, by id."""
    return run.table("scores", ["id", "pd"]).set_index("id")["pd"]


def scores_firms(run: runs.Run) -> bool:
    return run.writes == "pd" and bool(run.table("scores", ["label"])["label"].eq("Company").any())


def issuer_runs(graph: Graph, day: date) -> list[runs.Run]:
    """The runs up to ``day`` that gave firms a PD on the current run's task, the one to prefer first."""
    current = runs.current(graph)
    found = [
        run
        for run in runs.list_runs(graph.home)
        if run.as_of <= day and (current is None or run.task == current.task)
        if scores_firms(run)
    ]
    return sorted(found, key=lambda run: (run.as_of, run == current, run.created), reverse=True)


def latest_run(graph: Graph, day: date) -> runs.Run | None:
    return next(iter(issuer_runs(graph, day)), None)


def report_day(records: Records, as_of: date | str | None) -> date:
    """``as_of``; else the current run's day, unless there has been news since; else the last day of news."""
    if as_of is not None:
        return as_date(as_of)
    if (current := runs.current(records.graph)) and not records.has_news(current.as_of):
        return current.as_of
    return records.last_known()


def run_on(records: Records, day: date, model: str | None = None) -> runs.Run | None:
    """A run that scored exactly what was known on that day."""
    found = (
        run for run in issuer_runs(records.graph, day) if run.as_of == day and model in (None, run.model)
    )
    return next((run for run in found if run.fingerprint == records.fingerprint(day)), None)


def train_for(records: Records, day: date, model: str | None = None) -> runs.Run:
    """Train as the current run was trained, on what was known by ``day``.

    The scores go onto the nodes only if they are the newest, and no other model was asked for.
    """
    from risk.models import MODELS
    from risk.predictor import Predictor

    if model not in (None, *MODELS):
        raise InputError(f"Model {model!r} gives no PD. Choose from {', '.join(MODELS)}.")
    graph, current = records.graph, runs.current(records.graph)
    newest = day >= report_day(records, None) and (current is None or day >= current.as_of)
    records.forget()
    _log.info("No run has scored what was known on %s, so one is being trained", day)
    if current is None:
        return risk.train(graph, model or "auto", as_of=day, publish=newest)
    task = Predictor.load(current.folder).task
    if model not in (None, current.model):
        return risk.train(graph, model, task, as_of=day, publish=False)
    return risk.train(
        graph, current.model, task, as_of=day, seed=current.seed, publish=newest, **current.settings
    )


def track_record(run: runs.Run) -> str:
    """How far to trust a run, in a sentence."""
    test = run.metrics.get("test", {})
    if test.get("auc") is None:
        return "There were too few known outcomes to test this model, so treat its scores with care."
    return (
        f"On {test['cases']:,} held-out cases with {test['positives']:,} defaults, the model's AUC was "
        f"{test['auc']:.2f} (95% interval {test['auc_low']:.2f} to {test['auc_high']:.2f}), and its "
        f"riskiest 5% held {test['capture_top_5']:.0%} of the defaults. It forecast a default rate of "
        f"{test['mean_pd']:.2%}; the true rate was {test['base_rate']:.2%}."
    )
