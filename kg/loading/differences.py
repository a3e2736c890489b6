"""What differs between two sets of nodes or relationships."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kg.facts.claims import COLUMNS, conform
from kg.loading.keys import mixed
from kg.schema import RELATIONS, STORED_NODES


@dataclass(frozen=True)
class Counts:
    """What a load did to one label or relationship type, in facts."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0


class Difference:
    """The ``old`` and the ``new`` rows of one kind, with the same columns and types.

    Each mask that it gives has a cell for each old row, and then one for each new row.
    """

    def __init__(self, kind: str, old: pd.DataFrame, new: pd.DataFrame) -> None:
        self._kind = kind
        self._rows = conform(kind, pd.concat([old, new], ignore_index=True))
        self.is_old = np.arange(len(self._rows)) < len(old)
        self._codes: dict[str, np.ndarray] = {}

    def split(self, chosen: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The chosen old rows, and the chosen new ones."""
        return self._rows[chosen & self.is_old], self._rows[chosen & ~self.is_old]

    def unmatched(self, but: Sequence[str] = ()) -> np.ndarray:
        """The rows that the other side lacks, if some columns are overlooked."""
        if self.is_old.all() or not self.is_old.any():
            return np.ones(len(self._rows), bool)
        rows = self._groups([name for name in self._rows if name not in but])
        return ~(_with(rows, self.is_old) & _with(rows, ~self.is_old))

    def sharing(self, columns: Sequence[str], chosen: np.ndarray) -> np.ndarray:
        """The rows that are like a chosen one in ``columns``."""
        return _with(self._groups(columns), chosen) if chosen.any() and not chosen.all() else chosen

    def repeated(self, columns: Sequence[str]) -> np.ndarray:
        """The rows that are like another of their own side in ``columns``."""
        groups = 2 * self._groups(columns) + self.is_old
        return np.bincount(groups)[groups] > 1

    def count(self, told: pd.DataFrame) -> Counts:
        """``told`` are the claims that were just read. Only their facts count as unchanged."""
        key = ["uid"] if self._kind in STORED_NODES else ["head", *RELATIONS[self._kind].key]
        key = [name for name in key if name in self._rows]
        facts = self._groups(key)

        def among(chosen: np.ndarray) -> int:
            return int(np.count_nonzero(np.bincount(facts[chosen])))

        if not self.is_old.any():
            return Counts(added=among(~self.is_old))
        was, now = _with(facts, self.is_old), _with(facts, ~self.is_old)
        differs = _with(facts, self.unmatched(but=["source"]))
        # A claim does not know its guarantee's serial.
        is_told = self._is_told(told, [name for name in key if name != "serial"])
        return Counts(
            added=among(~was),
            changed=among(differs & was & now),
            unchanged=among(is_told & ~differs),
            removed=among(~now),
        )

    def _is_told(self, told: pd.DataFrame, key: list[str]) -> np.ndarray:
        claims = told.reindex(columns=key).astype({name: COLUMNS[self._kind][name] for name in key})
        both = pd.concat([self._rows[key], claims])
        facts = _numbered([_codes(both[name]) for name in key])
        return _with(facts, np.arange(len(both)) >= len(self._rows))[: len(self._rows)]

    def _groups(self, columns: Sequence[str]) -> np.ndarray:
        self._codes |= {name: _codes(self._rows[name]) for name in columns if name not in self._codes}
        return _numbered([self._codes[name] for name in columns])


def _codes(column: pd.Series) -> np.ndarray:
    return pd.factorize(column)[0].astype("int32")


def _numbered(codes: list[np.ndarray]) -> np.ndarray:
    """A number from 0 for each distinct row of some columns of codes."""
    digests = np.zeros(len(codes[0]), "uint64")
    for column in codes:
        digests = mixed(digests, column.view("uint32"))
    return pd.factorize(digests)[0]


def _with(groups: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Whether each row's group has a chosen row."""
    has = np.zeros(len(groups), bool)
    has[groups[chosen]] = True
    return has[groups]
