"""Cases on which a learner is not taken at its word: it is also asked about stand-ins, and the worst counts.

So no learner can find safety in an unknown owner, a missing figure or negative equity.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from risk.datasets.dataset import Dataset
from risk.features.knowledge import NEGATIVE_EQUITY
from risk.learner import Learner

_OWNERSHIP, _DEBT = "ownership", "debt_ratio"
_EQUITY_ITEMS = {"net_assets", "total_debt", _DEBT}
#: An input is missed only if this share of the training cases has it.
_USUAL = 0.9
_MOST_OWNERS = 5
#: The bands of solvent firms, by their debt ratio, whose balance sheets stand in for an insolvent one.
_BANDS = ((0, 0.1), (0.4, 0.6), (0.9, 1))


@dataclass(frozen=True)
class Doubts:
    #: The commonest kinds of ownership.
    owners: list[str]
    #: For each figure that nearly all firms have, its quartile on the risky side.
    poor_figures: dict[str, float]
    #: The figures about equity and debt of some solvent firms.
    solvent: list[dict[str, float]]

    @classmethod
    def fit(cls, data: Dataset) -> Doubts:
        """From the cases and features that the learner is trained on."""
        table, features = data.table, data.features.values()
        owners = table[_OWNERSHIP].value_counts().index[:_MOST_OWNERS] if _OWNERSHIP in table else []
        poor = {
            feature.name: float(table[feature.name].quantile(0.5 + feature.direction / 4))
            for feature in features
            if feature.direction
            and not (feature.of or feature.others or feature.unit == "money")
            and table[feature.name].notna().mean() >= _USUAL
        }
        solvent = []
        if _DEBT in table:
            about_equity = [each.name for each in features if not _EQUITY_ITEMS.isdisjoint(each.reads)]
            place = table[_DEBT].where(table[_DEBT] < 1).rank(pct=True)
            for band in _BANDS:
                solvent.append(table.loc[place.between(*band), about_equity].median().dropna().to_dict())
        return cls(list(owners), poor, solvent)

    def scores(self, learner: Learner, data: Dataset) -> np.ndarray:
        """The learner's log-odds of default: the worst among each case and its stand-ins."""
        asked, changes = data, [(rows, values) for rows, values in self._changes(data.table) if len(rows)]
        case = np.concatenate([np.arange(len(data)), *(rows for rows, _ in changes)])
        if changes:
            stand_ins = [_changed(data.table.iloc[rows], values) for rows, values in changes]
            asked = replace(
                data,
                cases=data.cases.iloc[case].reset_index(drop=True),
                table=pd.concat([data.table, *stand_ins], ignore_index=True),
                graph=data.graph and data.graph.take(case),
            )
        scores = np.full(len(data), -np.inf)
        np.maximum.at(scores, case, np.diff(learner.logits(asked))[:, 0])
        return scores

    def _changes(self, table: pd.DataFrame) -> Iterator[tuple[np.ndarray, Mapping[str, object]]]:
        """For each kind of stand-in, the cases that need it and the values that differ."""
        needed = table.reindex(columns=[_OWNERSHIP, NEGATIVE_EQUITY.name, *self.poor_figures])
        for owner in self.owners:
            yield np.flatnonzero(needed[_OWNERSHIP].isna()), {_OWNERSHIP: owner}
        for figures in self.solvent:
            yield np.flatnonzero(needed[NEGATIVE_EQUITY.name] == 1), figures
        usual = needed[list(self.poor_figures)]
        if len(gappy := np.flatnonzero(usual.isna().any(axis=1))):
            yield gappy, dict(usual.iloc[gappy].fillna(self.poor_figures).items())


def _changed(table: pd.DataFrame, values: Mapping[str, object]) -> pd.DataFrame:
    return pd.concat(
        [table.drop(columns=list(values), errors="ignore"), pd.DataFrame(values, table.index)], axis=1
    )
