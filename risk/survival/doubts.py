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

    def with_stand_ins(self, data: Dataset) -> tuple[Dataset, np.ndarray]:
        """``data`` followed by the stand-ins, and the case that each of all those rows is for."""
        found = [(rows, table) for rows, table in self._stand_ins(data.table) if len(rows)]
        rows = np.concatenate([np.arange(len(data)), *(rows for rows, _ in found)])
        if not found:
            return data, rows
        table = pd.concat([data.table, *(table for _, table in found)], ignore_index=True)
        graph = data.graph and data.graph.take(rows)
        return replace(
            data, cases=data.cases.iloc[rows].reset_index(drop=True), table=table, graph=graph
        ), rows

    def _stand_ins(self, table: pd.DataFrame) -> Iterator[tuple[np.ndarray, pd.DataFrame]]:
        needed = table.reindex(columns=[_OWNERSHIP, NEGATIVE_EQUITY.name, *self.poor_figures])
        poor = needed[list(self.poor_figures)]
        unowned, gappy = np.flatnonzero(needed[_OWNERSHIP].isna()), np.flatnonzero(poor.isna().any(axis=1))
        insolvent = np.flatnonzero(needed[NEGATIVE_EQUITY.name] == 1)
        for owner in self.owners if len(unowned) else ():
            yield unowned, _changed(table.iloc[unowned], {_OWNERSHIP: owner})
        yield gappy, _changed(table.iloc[gappy], dict(poor.iloc[gappy].fillna(self.poor_figures).items()))
        for figures in self.solvent:
            yield insolvent, _changed(table.iloc[insolvent], figures)


def _changed(table: pd.DataFrame, values: Mapping[str, object]) -> pd.DataFrame:
    return pd.concat(
        [table.drop(columns=list(values), errors="ignore"), pd.DataFrame(values, table.index)], axis=1
    )
