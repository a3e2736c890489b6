"""The claims of single files, for comparing them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from kg.facts.claims import conform
from kg.loading.keys import day_number, owners
from kg.loading.parts import Parts, together
from kg.loading.rows import Circle, distinct
from kg.store.ledger import Source


class ClaimsOf:
    """Each is read once."""

    def __init__(
        self, parts: Parts, loaded: Sequence[Source], fresh: Mapping[str, Mapping[str, pd.DataFrame]]
    ) -> None:
        """``fresh`` are the claims of the files that were just read, by source id and kind."""
        self._parts, self._loaded, self._fresh = parts, loaded, fresh
        self._read: dict[tuple[str, str], pd.DataFrame] = {}
        self._days: dict[str, frozenset[tuple[int, int]]] = {}

    def __call__(self, source: Source, kind: str) -> pd.DataFrame:
        """One kind, with every declared column."""
        if (source.id, kind) not in self._read:
            if source.id in self._fresh:
                claims = self._fresh[source.id].get(kind, pd.DataFrame())
            else:
                parts = self._parts.of(kind, [source])
                claims = together(kind, [(part, np.arange(len(part))) for part in parts])
            self._read[source.id, kind] = conform(kind, claims, whole=True)
        return self._read[source.id, kind]

    def ties(self, source: Source, kind: str, uids: pd.Series) -> pd.DataFrame:
        """Likewise, but perhaps only the claims that have one of ``uids`` at an end."""
        if source.id in self._fresh:
            return self(source, kind)
        circle = Circle(distinct([owners(uids.drop_duplicates())]))
        taken = [
            (part, np.flatnonzero(circle.has(part.keys["head"]) | circle.has(part.keys["tail"])))
            for part in self._parts.of(kind, [source])
        ]
        return conform(kind, together(kind, taken), whole=True)

    def fund_days(self, source: Source) -> frozenset[tuple[int, int]]:
        """The funds and the days of its lists of positions, as they are in ``kg.loading.keys``."""
        if "HOLDS" not in source.columns:
            return frozenset()
        if source.id in self._fresh and source.id not in self._days:
            lists = self(source, "HOLDS")[["head", "known_from"]].drop_duplicates()
            days = map(day_number, lists["known_from"])
            self._days[source.id] = frozenset(zip(owners(lists["head"]).tolist(), days, strict=True))
        elif source.id not in self._days:
            self._days |= {each.id: frozenset() for each in self._loaded}
            for part in self._parts.of("HOLDS", self._loaded):
                funds, known = part.keys["head"], part.keys["day"]
                # Of a run of rows that are on one list, the first is enough.
                firsts = np.append(True, (funds[1:] != funds[:-1]) | (known[1:] != known[:-1]))
                self._days[part.source.id] |= set(
                    zip(funds[firsts].tolist(), known[firsts].tolist(), strict=True)
                )
        return self._days[source.id]
