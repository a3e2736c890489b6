"""From a table of named features to a matrix, by rules fitted on training cases alone."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import ndtri

from kg.columns import positions
from risk.features import Feature

_KNOTS = 65
_LEAST_CASES_OF_A_LEVEL = 30
_MOST_LEVELS = 40


@dataclass(frozen=True)
class Encoder:
    """Numbers come first, then a flag for each common level of each category."""

    #: Per numeric column: some quantiles, and their normal scores.
    knots: dict[str, list[list[float]]]
    levels: dict[str, list[str]]
    #: The columns in which a gap means zero.
    zeros: list[str]

    @classmethod
    def fit(cls, table: pd.DataFrame, features: Mapping[str, Feature]) -> "Encoder":
        """Earlier years, and columns that never vary, are dropped."""
        table = table[[name for name in table if not features[name].lag]]
        numbers = table.select_dtypes("number")
        knots = {name: normal_scores(numbers[name].to_numpy()) for name in numbers}
        counts = {name: table[name].value_counts().sort_index() for name in table if name not in numbers}
        common = {
            name: list(
                count[count.between(_LEAST_CASES_OF_A_LEVEL, len(table) - 1)].nlargest(_MOST_LEVELS).index
            )
            for name, count in counts.items()
        }
        varying = {name: pair for name, pair in knots.items() if len(pair[0]) > 1}
        return cls(varying, common, [name for name in varying if features[name].zero_if_absent])

    def only(self, names: Collection[str]) -> "Encoder":
        """For just these numeric columns."""
        knots = {name: pair for name, pair in self.knots.items() if name in names}
        return Encoder(knots, {}, [name for name in self.zeros if name in knots])

    @property
    def columns(self) -> list[str]:
        """The table column behind each column of the matrix."""
        return [*self.knots, *(name for name, levels in self.levels.items() for _ in levels)]

    @property
    def titles(self) -> list[str]:
        """What each column of :meth:`matrix` is."""
        flags = [f"{name}={level}" for name, levels in self.levels.items() for level in levels]
        return [*self.knots, *flags, "(zero)"]

    def matrix(self, table: pd.DataFrame, *, scaled: bool = True) -> np.ndarray:
        """Numbers as normal scores, which no outlier can stretch, with 0 for the unknown.

        Unless ``scaled``, they are as they were, with NaN. A last column of zeros is for the libraries that
        refuse a matrix with no columns.
        """
        matrix = np.zeros((len(table), len(self.columns) + 1), "float32")
        columns, at = self._encoded(table.reindex(columns=[*self.knots, *self.levels]), scaled), 0
        # Sixteen columns fill a line of the processor's cache, which one at a time would fetch sixteen times.
        while block := list(islice(columns, 16)):
            matrix[:, at : at + len(block)] = np.array(block, "float32").T
            at += len(block)
        return matrix

    def _encoded(self, table: pd.DataFrame, scaled: bool) -> Iterator[np.ndarray]:
        zeros = set(self.zeros)
        for name, (quantiles, scores) in self.knots.items():
            column = table[name].to_numpy("float32")
            column = np.nan_to_num(column) if name in zeros else column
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


def identifiers(names: Iterable[str]) -> list[str]:
    """Distinct names with no spaces or signs, at which PyG, LightGBM and others balk."""
    found: dict[str, None] = {}
    for name in names:
        plain = re.sub(r"[\W_]+", "_", name).strip("_") or "unnamed"
        while plain in found:
            plain += "2"
        found[plain] = None
    return list(found)
