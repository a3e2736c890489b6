"""Choosing claims by their keys."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kg.loading.aliases import least_tied
from kg.loading.parts import Part

NO_OWNERS = np.zeros(0, "uint64")


@dataclass(frozen=True, eq=False)
class Rows:
    """Some claims of one part. The claims of one ``unit`` are settled together, and apart from all others."""

    part: Part
    at: np.ndarray
    unit: np.ndarray

    @classmethod
    def of(cls, part: Part, units: np.ndarray) -> "Rows":
        """The claims whose unit is not -1."""
        at = np.flatnonzero(units >= 0).astype("int32")
        return cls(part, at, units[at].astype("int32"))

    def __len__(self) -> int:
        return len(self.at)

    def __getitem__(self, key: str) -> np.ndarray:
        """One of the keys, or zeros if the part lacks it."""
        if key not in self.part.keys:
            return np.zeros(len(self), bool)
        return self.part.keys[key] if len(self) == len(self.part) else self.part.keys[key][self.at]

    def where(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.part, self.at[chosen], self.unit[chosen])


class Circle:
    """Some owners, each with the number of its family."""

    def __init__(self, members: np.ndarray, families: np.ndarray | None = None) -> None:
        """By default each is a family of its own."""
        self.members = pd.Index(members)
        numbers = np.arange(len(members)) if families is None else pd.factorize(families)[0]
        self._numbers = np.append(numbers, -1).astype("int32")

    def __len__(self) -> int:
        return len(self.members)

    def families(self, owners: np.ndarray) -> np.ndarray:
        """-1 for a stranger."""
        return self._numbers[self.members.get_indexer(owners)]

    def has(self, owners: np.ndarray) -> np.ndarray:
        return self.families(owners) >= 0


class Families:
    """The owners that aliases join. Two uids that mean one thing always have owners of one family."""

    def __init__(self, left: np.ndarray, right: np.ndarray) -> None:
        places, owners = pd.factorize(np.concatenate([left, right]))
        self._owners = owners
        self._least = least_tied(places[: len(left)], places[len(left) :], len(owners))

    def around(self, owners: np.ndarray) -> Circle:
        """``owners``, which are distinct, with the rest of their families."""
        places = pd.Index(owners).get_indexer(self._owners)
        is_met, is_alone = np.zeros(len(self._owners), bool), np.ones(len(owners), bool)
        is_met[self._least[places >= 0]], is_alone[places[places >= 0]] = True, False
        kin = is_met[self._least]
        return Circle(
            np.concatenate([self._owners[kin], owners[is_alone]]),
            np.concatenate([self._owners[self._least[kin]], owners[is_alone]]),
        )


def distinct(owners: Iterable[np.ndarray]) -> np.ndarray:
    """Each owner once, without the 0 of an empty cell."""
    found = pd.unique(np.concatenate([NO_OWNERS, *owners], dtype="uint64"))
    return found[found != 0]


def about(parts: Sequence[Part], circle: Circle, end: str = "uid") -> list[Rows]:
    return [Rows.of(part, circle.families(part.keys[end])) for part in parts]


def on_side(chosen: Iterable[Rows], ids: Iterable[str]) -> list[Rows]:
    """Those of the sources with these ids."""
    wanted = set(ids)
    return [rows for rows in chosen if rows.part.source.id in wanted]
