"""Cohorts that this process has worked out. A back-test, or a second model, needs most of the same again."""

from collections.abc import Callable, Hashable
from datetime import date
from functools import partial
from threading import Lock
from typing import TypeVar

from cachetools import LRUCache

from kg.history import History
from kg.snapshot import Snapshot
from risk.features.feature import makers

Made = TypeVar("Made")

#: The cohorts of a larger graph would crowd each other out before any was used again.
_MOST_RELATIONSHIPS = 500_000
_MOST_BYTES = 400_000_000
#: Snapshots are kept too, with their views, if a decade of them fills at most half of that.
_BYTES_A_RELATIONSHIP = 150
_FEW_RELATIONSHIPS = _MOST_BYTES // (2 * 20 * _BYTES_A_RELATIONSHIP)

_kept: LRUCache = LRUCache(_MOST_BYTES, getsizeof=lambda entry: entry[1])
_lock = Lock()


class Memo:
    """What is made from one history. A changed fact, or a newly declared feature, starts afresh."""

    def __init__(self, history: History) -> None:
        self._history, self._size = history, sum(map(len, history.edges.values()))
        self._facts = (history.fingerprint(), makers()) if self._size <= _MOST_RELATIONSHIPS else None

    def at(self, day: date) -> Snapshot:
        """The history's snapshot."""
        if self._size > _FEW_RELATIONSHIPS:
            return self._history.at(day)
        return self.get(day, partial(self._history.at, day), lambda _: self._size * _BYTES_A_RELATIONSHIP)

    def get(self, key: Hashable, make: Callable[[], Made], size: Callable[[Made], int]) -> Made:
        """``make()``, unless it is kept under ``key``. The caller must not change it."""
        if self._facts is None:
            return make()
        with _lock:
            entry = _kept.get((self._facts, key))
        if entry is None:
            made = make()
            entry = made, min(size(made), _MOST_BYTES)
            with _lock:
                _kept[self._facts, key] = entry
        return entry[0]
