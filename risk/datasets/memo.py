"""Cohorts that this process has worked out. A back-test, or a second model, needs most of the same again."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import TypeVar

from cachetools import LRUCache

from kg.history import History
from risk.features.feature import makers

Made = TypeVar("Made")

#: The cohorts of a larger graph would crowd each other out before any was used again.
_MOST_RELATIONSHIPS = 500_000
_MOST_BYTES = 400_000_000

_kept: LRUCache = LRUCache(_MOST_BYTES, getsizeof=lambda entry: entry[1])
_lock = Lock()


class Memo:
    """What is made from one history. A changed fact, or a newly declared feature, starts afresh."""

    def __init__(self, history: History) -> None:
        small = sum(map(len, history.edges.values())) <= _MOST_RELATIONSHIPS
        self._facts = (history.fingerprint(), makers()) if small else None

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
