"""The back-test: each cohort scored by a model that knew nothing after the cohort's own day."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from kg.coverage import Coverage
from kg.dates import as_date, months_later
from kg.errors import InputError
from kg.store.size import require_room_for_graph
from risk import models, runs
from risk.capacity import BYTES, LIBRARIES
from risk.reports import pages, provenance, scores, validation
from risk.reports.profiles import profiles

if TYPE_CHECKING:
    from kg.graph import Graph
    from kg.history import History
    from risk.datasets.describing import Links
    from risk.models.base import Model
    from risk.predictor import Predictor
    from risk.tasks.forward import ForwardTask

#: The column of scores that each kind of links gives, and what the report calls it.
VARIANTS: dict[Links, tuple[str, str]] = {
    "real": ("pd", "With the graph"),
    "none": ("pd_no_graph", "No graph"),
    "shuffled": ("pd_shuffled", "Shuffled edges"),
}
#: A year alone means the first day on which all of the last year's annual statements are due.
_COHORT_DAY = (5, 1)
_REVIEW_MONTHS = 3
_DEFAULT_COHORTS = 3
_MEASURES = (
    *("cases", "positives", "base_rate", "auc", "auc_low", "auc_high", "average_precision", "ks"),
    *("precision", "recall"),
)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Backtest:
    """What the model would have said, beside what happened. Intervals are 95% and resample issuers."""

    model: str
    task: str
    horizon_months: int
    share: float
    #: The names of the loaded files.
    sources: tuple[str, ...]
    #: A row for each firm in each cohort: its three scores, its outcome ``y`` and its ``months_of_warning``.
    cases: pd.DataFrame
    #: Over all cohorts. Measures of ranking pool each firm's percentile within its own cohort.
    metrics: dict[str, Any]
    by_year: pd.DataFrame
    by_ownership: pd.DataFrame
    deciles: pd.DataFrame
    #: The model with the graph, without it and with shuffled edges, and the graph's ``gain`` in AUC.
    variants: pd.DataFrame
    #: The points of the ROC and CAP curves, with the variant in ``series``.
    curves: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def defaults(self) -> pd.DataFrame:
        return self.cases[self.cases["y"] == 1].sort_values(["event_date", "id"])

    @property
    def misses(self) -> pd.DataFrame:
        """Every default that was not flagged on its cohort's day."""
        return self.defaults[~self.defaults["flagged"]]

    @property
    def calibration(self) -> pd.DataFrame:
        """The deciles as the points of a curve, with the interval of each default rate."""
        low, high = validation.rate_intervals(self.deciles["defaults"], self.deciles["cases"])
        points = {"x": self.deciles["mean_pd"], "y": self.deciles["default_rate"], "low": low, "high": high}
        return pd.DataFrame(points).assign(curve="calibration", series=VARIANTS["real"][1])

    @property
    def verdict(self) -> str:
        """Whether the graph helps, as a sentence."""
        rivals = self.variants.iloc[1:]
        if (rivals["gain_low"] > 0).all():
            return "The graph helps: the model beats both its no-graph and its shuffled self beyond chance."
        if (rivals["gain_high"] < 0).any():
            return "The graph hurts here: the model does better, beyond chance, without its true edges."
        return "This data does not show that the graph helps: a gain of zero is within the interval."

    @property
    def surprises(self) -> list[str]:
        """A sentence for each cohort whose number of defaults the PDs made very unlikely."""
        return [
            f"The PDs for {row.cohort} were too {'low' if row.base_rate > row.mean_pd else 'high'}: they "
            f"added up to {row.mean_pd * row.cases:,.0f} defaults, and {row.positives:,} happened."
            for row in self.by_year.itertuples()
            if validation.is_surprise(row.positives, row.mean_pd * row.cases)
        ]

    def summary(self) -> dict[str, Any]:
        """The results without the cases and curves, as plain data."""
        plain = ("model", "task", "share", "sources", "metrics", "verdict", "surprises", "notes")
        tables = ("by_year", "by_ownership", "deciles", "variants", "misses")
        return {name: getattr(self, name) for name in plain} | {
            name: getattr(self, name).to_dict("records") for name in tables
        }

    def to_html(self) -> str:
        """The report, as one page that needs no other file."""
        return pages.render("backtest", it=self)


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
) -> Backtest:
    """Score the cohorts from ``start`` to ``end``, a horizon apart; by default the last three that are over.

    A year alone means its 1 May. Outcomes are those on record by ``as_of``. The task, the model and its
    settings default to those of the current run. Nothing is saved or written back.
    """
    from risk import training

    scores.check_share("share on watch", share)
    require_room_for_graph(graph.store, "A back-test", BYTES, LIBRARIES)
    history, current = graph.history(), runs.current(graph)
    question = _task(task, current)
    final = history.at(as_of)
    if not final.coverage.periods:
        raise InputError("A back-test needs defaults on record. Load a default report with `kg load PATH`.")
    untrained = _model(model, current)
    fit = partial(training.fit, history, untrained, question, seed=seed, **untrained.settings.model_dump())
    days, notes = _cohort_days(question, start, end, final.coverage)
    cohorts, undated = {day: question.outcomes(history.at(day), final) for day in days}, final.undated()
    del final  # on a large graph, a snapshot is gigabytes
    tested, refusals = [], []
    for day, outcomes in cohorts.items():
        try:
            tested.append(_test_cohort(history, question, day, outcomes, fit, share))
        except InputError as error:
            refusals.append(error)
            notes.append(f"The cohort of {day} is left out. {error}")
    if not tested:
        raise refusals[-1]
    cases = pd.concat([each.cases for each in tested], ignore_index=True)
    if cases["y"].nunique() < 2:
        raise InputError(
            f"The cohorts from {days[0]} to {days[-1]} hold no default to find. Choose other years."
        )
    flags = pd.concat([each.flags for each in tested], axis=1).fillna(False).astype(bool)
    cases["months_of_warning"] = validation.months_of_warning(cases[cases["y"] == 1], flags)
    if undated:
        notes.append(f"Undated, and so taken as always known: {', '.join(undated)}.")
    sources = tuple(sorted(source.name for source in history.sources))
    return _judged(
        cases,
        [each.psi for each in tested],
        untrained.name,
        question,
        share,
        sources,
        provenance.warnings(graph) + notes,
    )


@dataclass(frozen=True)
class _TestedCohort:
    cases: pd.DataFrame
    #: Who was flagged at each review of the cohort's window, by the cohort's model.
    flags: pd.DataFrame
    psi: float | None


def _model(named: Any, current: runs.Run | None) -> Model:
    """The named model; the current run's, with its settings, if that or none is named."""
    from risk.predictor import model_of

    if current and (named is None or (isinstance(named, str) and named == current.model)):
        return models.create(model_of(current), current.settings)
    return models.create("auto" if named is None else named)


def _task(named: str | Path | None, current: runs.Run | None) -> ForwardTask:
    """The named task; else the current run's, with its horizon and what it hides, if that looks forward."""
    from risk.predictor import task_of
    from risk.tasks import load_task

    task = load_task(named)
    if named is None and current and (own := task_of(current.folder)).kind == "forward":
        task = own
    if task.kind != "forward" or task.node != "Company":
        raise InputError(f"Task {task.name} cannot be back-tested. Choose a forward task about firms.")
    return task


def _cohort_days(
    task: ForwardTask, start: date | str | int | None, end: date | str | int | None, coverage: Coverage
) -> tuple[list[date], list[str]]:
    """The cohorts whose windows lie wholly inside the default record, and a note on those that do not."""

    def on_record(day: date) -> bool:
        return coverage.covers(day, task.window_end(day))

    begins, ends = coverage.periods[0][0], coverage.periods[-1][1]
    if end is not None:
        last = _cohort_day(end)
    elif start is not None:
        last = ends
    else:
        mays = (date(year, *_COHORT_DAY) for year in range(ends.year, begins.year - 1, -1))
        last = next(filter(on_record, mays), ends)
    first = _cohort_day(start) if start else months_later(last, -task.horizon_months * (_DEFAULT_COHORTS - 1))
    if first > last:
        raise InputError(f"No cohort lies from {first} to {last}. Give an earlier start.")
    asked = list(takewhile(last.__ge__, (months_later(first, task.horizon_months * k) for k in count())))
    usable = list(filter(on_record, asked))
    if not usable:
        raise InputError(f"Defaults are on record only {coverage}. Choose cohorts that lie inside that.")
    # With no end given, nobody asked for the cohorts that are not over yet.
    left_out = [str(day) for day in asked if day not in usable and (end or task.window_end(day) <= ends)]
    note = f"Left out: the cohorts of {', '.join(left_out)}. Defaults are on record only {coverage}."
    return usable, [note] if left_out else []


def _cohort_day(value: date | str | int) -> date:
    if str(value).isdecimal() and len(str(value)) == 4:
        return as_date(f"{value}-{_COHORT_DAY[0]}-{_COHORT_DAY[1]}")
    return as_date(value if isinstance(value, date) else str(value))


def _test_cohort(
    history: History,
    task: ForwardTask,
    day: date,
    outcomes: pd.DataFrame,
    fit: Callable[..., Predictor],
    share: float,
) -> _TestedCohort:
    if outcomes.empty:
        raise InputError(f"No firm was in the cohort of {day}. Choose other years.")
    cases = outcomes[["y", "event_date"]].join(
        profiles(history.at(day))[["name", "ownership", "industry", "rating"]]
    )
    predictors = {}
    for links, (column, title) in VARIANTS.items():
        _log.info("Cohort of %s: %s", day, title.lower())
        predictors[links] = fit(as_of=day, links=links)
        cases[column] = predictors[links].scene(history.at(day)).score(cases.index)

    def scored(months: int) -> pd.Series:
        then = history.at(months_later(day, months))
        # A firm stays under review after its statement has aged, but not after its default.
        ids = task.cohort(then) if months < 0 else cases.index.intersection(task.scored(then))
        return predictors["real"].scene(then).score(ids) if len(ids) else pd.Series(dtype=float)

    reviews = {0: cases["pd"]} | {
        m: scored(m) for m in range(_REVIEW_MONTHS, task.horizon_months, _REVIEW_MONTHS)
    }
    flags = pd.DataFrame(
        {pd.Timestamp(months_later(day, m)): scores.flagged(pds, share) for m, pds in reviews.items()}
    )
    before = scored(-task.horizon_months)
    cases = cases.assign(
        cohort=day, rank=scores.ranks(cases["pd"]), of=len(cases), flagged=scores.flagged(cases["pd"], share)
    )
    psi = validation.psi(before, cases["pd"]) if len(before) else None
    return _TestedCohort(cases.rename_axis("id").reset_index(), flags, psi)


def _judged(
    cases: pd.DataFrame,
    psis: Sequence[float | None],
    model: str,
    task: ForwardTask,
    share: float,
    sources: tuple[str, ...],
    notes: Sequence[str],
) -> Backtest:
    from risk import metrics

    # A list is drawn within its year. Pooled PDs would also be judged on which year was the worse.
    columns = [column for column, _ in VARIANTS.values()]
    places = cases.groupby("cohort")[columns].rank(pct=True)
    flags = cases.groupby("cohort")[columns].transform(scores.flagged, share).astype(bool)

    def measured(rows: pd.DataFrame, column: str = "pd") -> dict[str, Any]:
        flagged = flags.loc[rows.index, column]
        ranking = metrics.binary(rows["y"], places.loc[rows.index, column], rows["id"], flagged)
        return {name: ranking[name] for name in _MEASURES} | {
            "mean_pd": float(rows[column].mean()),
            "flagged": int(flagged.sum()),
            "caught": int(rows["y"][flagged].sum()),
        }

    def against(column: str) -> dict[str, float]:
        gain = metrics.auc_gain(cases["y"], places["pd"], places[column], cases["id"])
        return {"gain": gain["gain"], "gain_low": gain["low"], "gain_high": gain["high"]}

    years = [
        {"cohort": day, **measured(rows), "psi": psi}
        | {f"auc_{column[3:]}": measured(rows, column)["auc"] for column in ("pd_no_graph", "pd_shuffled")}
        for (day, rows), psi in zip(cases.groupby("cohort"), psis, strict=True)
    ]
    owners = [
        {"ownership": name, **measured(rows)}
        for name, rows in cases.groupby(cases["ownership"].fillna("unknown"))
    ]
    variants = [
        {"variant": title, **measured(cases, column), **(against(column) if column != "pd" else {})}
        for column, title in VARIANTS.values()
    ]
    curves = [
        metrics.curves(cases["y"], places[column]).assign(series=title) for column, title in VARIANTS.values()
    ]
    return Backtest(
        model=model,
        task=task.name,
        horizon_months=task.horizon_months,
        share=share,
        sources=sources,
        cases=cases,
        metrics=measured(cases),
        by_year=pd.DataFrame(years),
        by_ownership=pd.DataFrame(owners).sort_values(
            ["positives", "cases"], ascending=False, ignore_index=True
        ),
        deciles=validation.deciles(cases),
        variants=pd.DataFrame(variants),
        curves=pd.concat(curves, ignore_index=True).query("curve in ('roc', 'cap')"),
        notes=tuple(notes),
    )
