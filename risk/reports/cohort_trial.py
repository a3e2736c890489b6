"""One cohort of a back-test: its models are fitted, and its firms followed until the next cohort."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

import pandas as pd

from kg.columns import among
from kg.dates import term_end
from kg.errors import InputError
from kg.language import phrase, t
from risk.datasets.memo import Memo
from risk.reports import drift, scores
from risk.reports.cohort_days import months_apart
from risk.reports.flag_words import flag_texts
from risk.reports.profiles import profiles
from risk.reports.validation import DEFAULTED, NOT_SCORED
from risk.survival.outlook import Outlook, with_hazard_times

if TYPE_CHECKING:
    from kg.history import History
    from kg.snapshot import Snapshot
    from risk.datasets.describing import Links
    from risk.predictor import Predictor
    from risk.scene import Scene
    from risk.tasks.forward import ForwardTask

#: The column of scores that each kind of links gives, and what the report calls it.
VARIANTS: dict[Links, tuple[str, str]] = {
    "real": ("pd", phrase("With the graph")),
    "none": ("pd_no_graph", phrase("No graph")),
    "shuffled": ("pd_shuffled", phrase("Shuffled edges")),
}
_REVIEW_MONTHS = 3
#: The relations that join a firm to no other, either directly or through a segment.
_OWN_FACTS = ("REPORTED", "DEFAULTED", "ISSUED", "PARTY_TO", "HOLDS")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trial:
    day: date
    cases: pd.DataFrame
    #: The PD of every firm that was scored on the day, whether or not it is in the cohort.
    scored: pd.Series
    outlook: Outlook
    #: The rows of :func:`kg.views.flags.flags` on the day.
    flags: pd.DataFrame
    #: Who was on watch at each quarter's review, by the cohort's model.
    watched: pd.DataFrame
    #: Against the cohort before, if there was one.
    psi: float | None
    drift: pd.DataFrame
    has_graph: bool


def try_cohort(
    history: History,
    task: ForwardTask,
    day: date,
    outcomes: pd.DataFrame,
    fit: Callable[..., Predictor],
    share: float,
    following: Trial | None,
) -> Trial:
    """The cohort of ``day``, whose firms ended as ``outcomes`` says. ``following`` is the next one tried."""
    if outcomes.empty:
        raise InputError(t("No firm was in the cohort of {day}. Choose other years.", day=day))
    at = Memo(history).at
    has_graph, predictors = _has_graph(at(day)), {}
    for links, (_, title) in VARIANTS.items():
        if has_graph or links == "real":
            _log.info(t("Cohort of {day}: {variant}", day=day, variant=t(title).lower()))
            predictors[links] = fit(as_of=day, links=links)

    snapshot, predictor = at(day), predictors.pop("real")
    cases = outcomes[["y", "event_date"]].join(
        profiles(snapshot)[["name", "ownership", "industry", "rating"]]
    )
    scene = predictor.scene(snapshot)
    pds, flags = scene.score(cases.index), scene.tables()["flags"]
    for links, (column, _) in VARIANTS.items():
        cases[column] = predictors[links].scene(snapshot).score(cases.index) if links in predictors else pds
    del snapshot  # on a large graph, it is gigabytes

    step = months_apart(task)
    next_day = term_end(day, step)
    if following and following.day == next_day:
        next_pds, followed_for = following.scored, step
    else:
        next_pds, followed_for = predictor.scene(at(next_day)).score(), task.horizon_months
    watched = {day: _on_watch(pds, flags, share)}
    for months in range(_REVIEW_MONTHS, followed_for, _REVIEW_MONTHS):
        review = term_end(day, months)
        if not following or review < following.day:
            watched[review] = _reviewed(predictor, at(review), cases.index, share)

    next_grades = scores.pd_grades(next_pds).reindex(cases.index).fillna(NOT_SCORED)
    cases = cases.assign(
        cohort=day,
        grade=scores.pd_grades(pds),
        rank=scores.ranks(pds),
        of=len(cases),
        flagged=scores.flagged(pds, share),
        flags=flag_texts(flags),
        on_watch=watched[day],
        next_grade=next_grades.mask(cases["event_date"] <= pd.Timestamp(next_day), DEFAULTED),
    )
    psi, features = _drift(predictor, task, at(term_end(day, -step)), scene, cases.index)
    return Trial(
        day=day,
        cases=cases.rename_axis("id").reset_index(),
        scored=scene.score(),
        outlook=_outlook(scene, cases.index),
        flags=flags.assign(cohort=day),
        watched=pd.DataFrame(watched).rename(columns=pd.Timestamp),
        psi=psi,
        drift=features.assign(cohort=day),
        has_graph=has_graph,
    )


def _has_graph(snapshot: Snapshot) -> bool:
    """Whether there is a tie or a segment to take away. If not, the three variants are one."""
    return any(len(edges) for kind, edges in snapshot.edges.items() if kind.relation not in _OWN_FACTS)


def _on_watch(pds: pd.Series, flags: pd.DataFrame, share: float) -> pd.Series:
    return scores.flagged(pds, share) | among(pds.index, flags["id"])


def _reviewed(predictor: Predictor, then: Snapshot, cohort: pd.Index, share: float) -> pd.Series:
    """Who of the ``cohort`` is on watch later on. A firm stays under review for as long as it is scored."""
    ids = cohort.intersection(predictor.task.scored(then))
    if ids.empty:
        return pd.Series(dtype=bool)
    scene = predictor.scene(then)
    return _on_watch(scene.score(ids), scene.tables()["flags"], share)


def _drift(
    predictor: Predictor, task: ForwardTask, earlier: Snapshot, scene: Scene, cohort: pd.Index
) -> tuple[float | None, pd.DataFrame]:
    """The PSI of the scores, and the drift of each feature, since the cohort of ``earlier``."""
    ids = task.cohort(earlier)
    if ids.empty:
        return None, pd.DataFrame(columns=drift.COLUMNS)
    before = predictor.scene(earlier)
    shift = drift.psi(_relative_risk(before, ids), _relative_risk(scene, cohort))
    return shift, drift.feature_drift(before.dataset(ids), scene.dataset(cohort))


def _relative_risk(scene: Scene, ids: pd.Index) -> pd.Series:
    """The PDs without the market's level, whose moves are no drift of the firms."""
    return with_hazard_times(scene.score(ids), 1 / _outlook(scene, ids).level)


def _outlook(scene: Scene, ids: pd.Index) -> Outlook:
    outlook = scene.outlook(ids)
    assert outlook is not None  # the task looks forward
    return outlook
