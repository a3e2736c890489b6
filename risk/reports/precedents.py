"""Past cases: the firm-years whose accounts looked most like a firm's do now, and how they ended."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kg.schema import NODES
from kg.snapshot import Snapshot
from kg.views.tables import statements

#: How many of the nearest firms the default rate is counted over.
NEAREST = 100
_YEAR = pd.DateOffset(months=12)
_LEAST_FIGURES = 3


@dataclass(frozen=True)
class Precedents:
    """Annual statements as percentiles. A past case is one whose following year is wholly on record."""

    #: ``id``, ``name``, ``period_end``, ``is_past`` and ``defaulted``, if that was within the year.
    cases: pd.DataFrame
    percentiles: pd.DataFrame

    @classmethod
    def of(cls, snapshot: Snapshot, firms: pd.DataFrame) -> "Precedents":
        """``firms`` are the snapshot's profiles."""
        rows = statements(snapshot)
        rows = rows[rows["months"].fillna(12) == 12].reset_index(drop=True)
        figures = rows.select_dtypes("number").drop(columns=NODES["Statement"].properties, errors="ignore")
        failed = firms["defaulted"].reindex(rows["head"]).set_axis(rows.index)
        start, end = rows["known_from"], rows["known_from"] + _YEAR
        covered = {day: snapshot.coverage.covers(day.date(), (day + _YEAR).date()) for day in start.unique()}
        on_record = start.map(covered).astype(bool)
        cases = pd.DataFrame(
            {
                "id": rows["head"],
                "name": firms["name"].reindex(rows["head"]).array,
                "period_end": rows["period_end"],
                "defaulted": failed.where(failed <= end),
                "is_past": on_record & ~(failed <= start),
            }
        )
        return cls(cases, figures.rank(pct=True).astype("float32"))

    def like(self, firm: str) -> pd.DataFrame:
        """The most similar past year of the nearest other firms and of all defaulters, nearest first.

        ``likeness`` is 1 less the mean gap in percentiles, over the figures that both report. A case must
        share at least half of the firm's figures.
        """
        others = (self.cases["id"] != firm).to_numpy()
        own = self.percentiles[~others][-1:].dropna(axis="columns")
        total, shared = np.zeros((2, len(others)), "float32")
        for name, value in own.max().dropna().items():
            gaps = abs(self.percentiles[name].to_numpy() - value)
            total += np.fmax(gaps, 0)
            shared += gaps >= 0
        usable = self.cases["is_past"] & others & (shared >= max(own.size / 2, _LEAST_FIGURES))
        cases = self.cases.assign(likeness=1 - total.astype(float) / np.maximum(shared, 1))[usable]
        # Only those that an explanation can show are sorted.
        years = int(cases["period_end"].nunique())
        near = cases["likeness"] >= cases["likeness"].nlargest(NEAREST * years).min()
        cases = cases[near | cases["defaulted"].notna()].sort_values(
            "likeness", ascending=False, kind="stable"
        )
        return cases.drop_duplicates("id").drop(columns="is_past").reset_index(drop=True)

    @property
    def default_rate(self) -> float:
        return float(self.cases.loc[self.cases["is_past"], "defaulted"].notna().mean())
