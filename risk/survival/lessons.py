"""What a learner is shown of a forward task, so that any classifier learns a relative risk."""

from dataclasses import replace

import numpy as np
import pandas as pd

from risk.datasets.dataset import Dataset
from risk.features.knowledge import is_withheld
from risk.survival.follow_up import defaulted_within

#: Learners are taught who defaults within so many months.
LEARNING_MONTHS = 36
#: The sound cases drawn for each default, unless they would come to more than ``_MOST_SOUND`` in all.
_SOUND_PER_DEFAULT = 100
_LEAST_SOUND_PER_DEFAULT = 3
_MOST_SOUND = 16_000


def lessons(data: Dataset, seed: int) -> Dataset:
    """The cases to learn from, without the facts that are weighed apart."""
    y = defaulted_within(data.cases, LEARNING_MONTHS)
    shown = data.only([name for name, feature in data.features.items() if not is_withheld(feature)])
    graph = data.graph and replace(data.graph, parties=data.graph.parties.drop(columns="defaulted"))
    return replace(shown, cases=data.cases.assign(y=y), graph=graph).take(_risk_sets(data.cases, y, seed))


def _risk_sets(cases: pd.DataFrame, y: pd.Series, seed: int) -> np.ndarray:
    """Every default, and from its own cohort a fixed number of sound cases for each.

    Every cohort then has the same share of defaults, however bad its year and however little of its window is
    over. So a learner can only find how firms differ from their contemporaries, as Cox's model does.
    """
    defaults = max(y.sum(), 1)
    each = np.clip(_MOST_SOUND / defaults, _LEAST_SOUND_PER_DEFAULT, _SOUND_PER_DEFAULT)
    wanted = min(each, (y == 0).sum() / defaults) * y.groupby(cases["date"]).transform("sum")
    shuffled = cases.loc[y == 0, ["date"]].sample(frac=1, random_state=seed)
    place = shuffled.groupby("date").cumcount().reindex(cases.index)
    return np.flatnonzero((y == 1) | (place < wanted))
