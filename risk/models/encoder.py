"""From a table of named features to a matrix, by rules fitted on training cases alone."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import ndtri

from kg.columns import positions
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

    def matrix(
        self, table: pd.DataFrame, *, scaled: bool = True, pad: tuple[int, int] = (0, 0)
    ) -> np.ndarray:
        """Numbers as normal scores, which no outlier can stretch, with 0 for the unknown.

        Unless ``scaled``, they are as they were, with NaN. ``pad`` adds columns of zeros before and after.
        """
        matrix = np.zeros((len(table), len(self.columns) + sum(pad)), "float32")
        columns, at = self._encoded(aligned(table, [*self.knots, *self.levels]), scaled), pad[0]
        # Sixteen columns fill a line of the processor's cache, which one at a time would fetch sixteen times.
        while block := list(islice(columns, 16)):
            matrix[:, at : at + len(block)] = np.array(block, "float32").T
            at += len(block)
        return matrix

    def padded(self, table: pd.DataFrame, *, scaled: bool = True) -> np.ndarray:
        """With a last column of zeros, for the libraries that refuse a matrix with no columns."""
        return self.matrix(table, scaled=scaled, pad=(0, 1))

    def _encoded(self, table: pd.DataFrame, scaled: bool) -> Iterator[np.ndarray]:
        for name, (quantiles, scores) in self.knots.items():
            column = table[name].to_numpy("float32")
            yield np.where(np.isnan(column), 0, np.interp(column, quantiles, scores)) if scaled else column
        for name, levels in self.levels.items():
            level = positions(table[name], levels)
            yield from (level == number for number in range(len(levels)))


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
