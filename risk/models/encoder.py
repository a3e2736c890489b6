"""From a table of named features to a matrix, by rules fitted on training cases alone."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from risk.features import aligned, is_lag

_KNOTS = 65
_LEAST_CASES_OF_A_LEVEL = 30
_MOST_LEVELS = 40


@dataclass(frozen=True)
class Encoder:
    """Numbers come first, then a flag for each common level of each category."""

    #: Per numeric column: some quantiles, and their normal scores.
    knots: dict[str, list[list[float]]]
    levels: dict[str, list[str]]

    @classmethod
    def fit(cls, table: pd.DataFrame, *, first: Collection[str] = ()) -> "Encoder":
        """Columns that never vary are dropped. Those in ``first`` lead."""
        table = aligned(table, sorted((c for c in table if not is_lag(c)), key=lambda c: c not in first))
        numbers = table.select_dtypes("number")
        knots = {name: normal_scores(numbers[name].to_numpy()) for name in numbers}
        counts = {name: table[name].value_counts().sort_index() for name in table if name not in numbers}
        common = {
            name: list(
                count[count.between(_LEAST_CASES_OF_A_LEVEL, len(table) - 1)].nlargest(_MOST_LEVELS).index
            )
            for name, count in counts.items()
        }
        return cls({name: pair for name, pair in knots.items() if len(pair[0]) > 1}, common)

    @property
    def columns(self) -> list[str]:
        """The table column behind each column of the matrix."""
        return [*self.knots, *(name for name, levels in self.levels.items() for _ in levels)]

    def raw(self, table: pd.DataFrame) -> np.ndarray:
        """Numbers as they are, with NaN for the unknown."""
        table = aligned(table, [*self.knots, *self.levels])
        flags = [
            pd.Index(levels, dtype=object).get_indexer(table[name])[:, None] == np.arange(len(levels))
            for name, levels in self.levels.items()
        ]
        return np.hstack([table[list(self.knots)].to_numpy("float32"), *flags], dtype="float32")

    def scaled(self, table: pd.DataFrame) -> np.ndarray:
        """Numbers as normal scores, which no outlier can stretch, with 0 for the unknown."""
        matrix = np.asfortranarray(self.raw(table))
        for column, (quantiles, scores) in zip(matrix.T, self.knots.values(), strict=False):
            column[:] = np.interp(column, quantiles, scores)
        return np.nan_to_num(matrix, copy=False).copy(order="C")

    def padded(self, table: pd.DataFrame, *, scaled: bool = True) -> np.ndarray:
        """With a last column of zeros, for the libraries that refuse a matrix with no columns."""
        return np.pad(self.scaled(table) if scaled else self.raw(table), ((0, 0), (0, 1)))


def normal_scores(values: np.ndarray) -> list[list[float]]:
    """The distinct quantiles of ``values``, and the mean normal score of each."""
    known = np.sort(values[np.isfinite(values)])
    if not len(known):
        return [[0.0], [0.0]]
    quantiles, which = np.unique(
        known[np.linspace(0, len(known) - 1, _KNOTS).astype(int)], return_inverse=True
    )
    scores = np.bincount(which, ndtri((np.arange(_KNOTS) + 0.5) / _KNOTS)) / np.bincount(which)
    return [quantiles.tolist(), scores.tolist()]
