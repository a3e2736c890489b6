"""The labelled cases of a task, and the ways to split them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kg.errors import InputError
from kg.snapshot import Snapshot
from risk.inputs import Describer, Inputs, View
from risk.tasks import ForwardTask, Task

if TYPE_CHECKING:
    from kg.history import History

#: The rows to train on and the rows held out.
Fold = tuple[np.ndarray, np.ndarray]

#: Fewer issuers than this outside the largest class leave nothing to both learn from and calibrate on.
LEAST_ISSUERS = 5
#: A larger cohort is represented by a random sample of this size.
LARGEST_COHORT = 40_000


@dataclass(frozen=True)
class Sample:
    """Inputs with their outcomes, row for row."""

    inputs: Inputs
    #: ``id``, ``date``, ``group`` (the issuer), ``y`` (a class number), ``warned`` (a date) and ``split``.
    cases: pd.DataFrame
    classes: tuple[str, ...]

    @property
    def y(self) -> np.ndarray:
        return self.cases["y"].to_numpy(copy=True)

    def take(self, rows: np.ndarray) -> Sample:
        return Sample(self.inputs.take(rows), self.cases.iloc[rows].reset_index(drop=True), self.classes)

    def known_by(self, day: date) -> Sample:
        """Without the warnings that came after ``day``."""
        warned = self.cases["warned"]
        return replace(self, cases=self.cases.assign(warned=warned.where(warned <= pd.Timestamp(day))))

    def without_graph(self) -> Sample:
        return replace(self, inputs=self.inputs.without_graph())

    def thinned(self, limit: int, seed: int) -> tuple[Sample, np.ndarray]:
        """At most ``limit`` random cases of each class, and how many cases each of them stands for."""
        sizes = np.bincount(self.y)
        if sizes.max() <= limit:
            return self, np.ones(len(self.cases))
        rows = np.sort(self.cases.sample(frac=1, random_state=seed).groupby("y").head(limit).index)
        return self.take(rows), np.maximum(sizes / limit, 1)[self.y[rows]]


def rare_issuers(cases: pd.DataFrame) -> int:
    """The number of issuers with a case outside the largest class."""
    return cases.loc[cases["y"] != cases["y"].mode().min(), "group"].nunique()


def folds_by_issuer(cases: pd.DataFrame, count: int, seed: int) -> list[Fold]:
    """Issuers are dealt to the folds in random order within their rarest class, which spreads each class."""
    rarity = cases.groupby("y")["y"].transform("size").groupby(cases["group"]).min()
    order = rarity.sample(frac=1, random_state=seed).sort_values(kind="stable").index
    fold = order.get_indexer(cases["group"]) % count
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(min(count, len(order)))]


def holdouts(cases: pd.DataFrame, task: Task, seed: int) -> tuple[list[Fold], str]:
    """What to hold out in order to judge a model, and that protocol in words."""
    if isinstance(task, ForwardTask):
        held = cases["date"] == cases["date"].max()
        words = f"Tested on the cohort of {cases['date'].max():%Y-%m-%d}, after training on earlier cohorts."
        if rare_issuers(cases[~held]) < LEAST_ISSUERS or not rare_issuers(cases[held]):
            words = "Too few cohorts have defaults for a test out of time: these are 5 folds by issuer."
            return folds_by_issuer(cases, 5, seed), words
    else:
        held, words = cases["split"] == "test", "Tested on the given test split."
        if not held.any():
            return folds_by_issuer(
                cases, task.folds, seed
            ), f"Cross-validated in {task.folds} folds by issuer."
    return [(np.flatnonzero(~held), np.flatnonzero(held))], words


def cohorts(history: History, snapshot: Snapshot, task: Task) -> Iterator[tuple[Snapshot, pd.DataFrame]]:
    """The cases whose outcomes ``snapshot`` knows, newest first, with the snapshots that describe them."""
    if isinstance(task, ForwardTask):
        for start in reversed(task.cohort_dates(snapshot)):
            earlier = history.at(start)
            cases = task.outcomes(earlier, snapshot)[["y"]]
            if len(cases) > LARGEST_COHORT:
                cases = cases.sample(LARGEST_COHORT, random_state=0).sort_index()
            cases = cases.assign(
                group=task.groups(earlier, cases.index), warned=task.warnings(cases.index, start, snapshot)
            )
            yield earlier, cases.reset_index().assign(date=pd.Timestamp(start), split=None)
    else:
        cases = task.cases(snapshot).fillna({"date": pd.Timestamp(snapshot.as_of)})
        cases = cases.assign(group=task.groups(snapshot, pd.Index(cases["id"])), warned=pd.NaT)
        yield task.describing(snapshot), cases.sort_values(["id", "date", "split"], ignore_index=True)


def gather(found: Iterable[tuple[Snapshot, pd.DataFrame]], task: Task, view: View) -> Sample:
    """Each cohort's inputs from its own snapshot, oldest first. Only one snapshot is held at a time."""
    parts = [
        (Describer(then, view).inputs(cases).within(view.hops), cases) for then, cases in found if len(cases)
    ]
    inputs, cases = [part[0] for part in parts[::-1]], [part[1] for part in parts[::-1]]
    count = rare_issuers(pd.concat(cases)) if cases else 0
    if count < LEAST_ISSUERS:
        kind = (
            "a default after a cohort date" if isinstance(task, ForwardTask) else "one of the rarer classes"
        )
        raise InputError(
            f"Task {task.name} needs {LEAST_ISSUERS} issuers with {kind}, and has {count}. "
            "Load more statements and outcomes, or choose a later --as-of."
        )
    return Sample(Inputs.concat(inputs), pd.concat(cases, ignore_index=True), task.classes)
