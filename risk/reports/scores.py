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
    from kg.history import History
    from kg.snapshot import Snapshot

#: The PD at which each grade ends and the next begins. From G3 on, a grade is twice as risky as the last.
GRADE_LIMITS = (0.001, 0.0025, 0.005, 0.01, 0.02, 0.04, 0.08, 0.16)
GRADES = tuple(f"G{number}" for number in range(1, len(GRADE_LIMITS) + 2))
#: The share of issuers, riskiest first, that is on watch.
WATCH_SHARE = 0.05

#: What a list of holdings brings with it. None of it is news about an issuer.
_POSITIONS = ("HOLDS", "ISSUED", "HAS_CATEGORY")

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
    return run.table("scores").set_index("id")["pd"]


def issuer_runs(graph: Graph, day: date) -> list[runs.Run]:
    """The runs up to ``day`` that gave firms a PD on the current run's task, the one to prefer first."""
    current = runs.current(graph)
    found = [
        run
        for run in runs.list_runs(graph.home)
        if run.writes == "pd" and run.as_of <= day and (current is None or run.task == current.task)
        if run.table("scores")["label"].eq("Company").any()
    ]
    return sorted(found, key=lambda run: (run.as_of, run == current, run.created), reverse=True)


def latest_run(graph: Graph, day: date) -> runs.Run | None:
    return next(iter(issuer_runs(graph, day)), None)


def report_day(graph: Graph, history: History, as_of: date | str | None) -> date:
    """``as_of``; else the current run's day, unless there has been news since; else the last day of news."""
    if as_of is not None:
        return as_date(as_of)
    if current := runs.current(graph):
        since, today = pd.Timestamp(current.as_of), pd.Timestamp(date.today())
        dated = (
            frame["known_from"] for kind, frame in history.edges.items() if kind.relation not in _POSITIONS
        )
        if not any(days.between(since, today, inclusive="right").any() for days in dated):
            return current.as_of
    return history.last_known


def run_on(graph: Graph, snapshot: Snapshot, model: str | None = None) -> runs.Run | None:
    """A run that scored exactly this snapshot."""
    wanted = (snapshot.as_of, snapshot.fingerprint())
    matching = (run for run in issuer_runs(graph, snapshot.as_of) if (run.as_of, run.fingerprint) == wanted)
    return next((run for run in matching if model in (None, run.model)), None)


def train_for(graph: Graph, history: History, day: date, model: str | None = None) -> runs.Run:
    """Train as the current run was trained, on what was known by ``day``.

    The scores go onto the nodes only if they are the newest, and no other model was asked for.
    """
    from risk.models import MODELS
    from risk.predictor import Predictor

    if model not in (None, *MODELS):
        raise InputError(f"Model {model!r} gives no PD. Choose from {', '.join(MODELS)}.")
    current = runs.current(graph)
    _log.info("No run has scored what was known on %s, so one is being trained", day)
    if current is None:
        return risk.train(graph, model or "auto", as_of=day, publish=day >= history.last_known)
    task = Predictor.load(current.folder).task
    if model not in (None, current.model):
        return risk.train(graph, model, task, as_of=day, publish=False)
    newest = day >= max(current.as_of, report_day(graph, history, None))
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
