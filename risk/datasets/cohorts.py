"""A forward task's cases and their features, one cohort at a time. A large graph's snapshot is gigabytes."""

from dataclasses import replace
from datetime import date
from functools import partial

import pandas as pd

from kg.findings import Finding
from kg.history import History
from kg.snapshot import Snapshot, digest
from risk.datasets.dataset import Dataset
from risk.datasets.describing import Reading, describe
from risk.datasets.memo import Memo
from risk.datasets.screening import case_leaks
from risk.survival.follow_up import defaulted_within
from risk.tasks import ForwardTask

#: The most cases in one cohort, and in all together.
_LARGEST_COHORT, _MOST_CASES = 40_000, 320_000


def largest_cohort(cohorts: int) -> int:
    """Among so many cohorts, a larger one than this is represented by a random sample."""
    return min(_LARGEST_COHORT, _MOST_CASES // cohorts)


class Cohorts:
    def __init__(self, history: History, snapshot: Snapshot, task: ForwardTask) -> None:
        """The outcomes are those that ``snapshot`` records."""
        self._history, self._snapshot, self._task = history, snapshot, task
        self._starts, self._memo = task.cohort_dates(snapshot), Memo(history)

    def cases(self) -> tuple[pd.DataFrame, dict[date, list[Finding]]]:
        """The cases of every cohort, and the leaks that each shows."""
        key = (self._task, self._snapshot.as_of, *self._starts)
        return self._memo.get(key, self._followed, lambda made: int(made[0].memory_usage().sum()))

    def described(self, cohort: pd.DataFrame, reading: Reading, hops: int) -> Dataset:
        """One day's rows of :meth:`cases`, with their features and the parties ``hops`` steps around."""
        day, nodes = cohort["date"].iloc[0], cohort[["id", "group"]].reset_index(drop=True)
        seeded = reading if reading.links == "shuffled" else replace(reading, seed=0)
        key = (day, seeded, digest([("nodes", nodes)]))
        data = self._memo.get(key, partial(self._described, day, nodes, reading), Dataset.memory)
        return replace(data.within(hops), cases=cohort.reset_index(drop=True))

    def _described(self, day: date, nodes: pd.DataFrame, reading: Reading) -> Dataset:
        return describe(self._memo.at(day), nodes, reading)[0]

    def _followed(self) -> tuple[pd.DataFrame, dict[date, list[Finding]]]:
        task, most, parts, found = self._task, largest_cohort(len(self._starts)), [], {}
        for start in self._starts:
            then = self._memo.at(start)
            cases = task.followed(then, self._snapshot)
            if len(cases) > most:
                cases = cases.sample(most, random_state=0).sort_index()
            warned = task.warnings(cases.index, start, self._snapshot)
            cases = cases.assign(group=task.groups(then, cases.index), warned=warned)
            cases = cases.reset_index().assign(date=pd.Timestamp(start), given=None)
            parts.append(cases.assign(y=defaulted_within(cases, task.horizon_months)))
            found[start] = case_leaks(self._history, then, parts[-1], task)
            del then
        return pd.concat(parts, ignore_index=True), found
