"""The claims of loaded files, as today's rules need them."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from kg.facts.claims import conform
from kg.facts.ties import lots
from kg.schema import RELATIONS
from kg.store import ledger
from kg.store.connection import Store

#: The claims of the files that were just read, by source id and kind.
Fresh = Mapping[str, Mapping[str, pd.DataFrame]]


class ClaimsOf:
    """The claims of single sources, for comparing files. Each is read once."""

    def __init__(self, store: Store, fresh: Fresh) -> None:
        self._store, self._fresh = store, fresh
        self._read: dict[tuple[str, str], pd.DataFrame] = {}
        self._days: dict[str, frozenset[tuple[str, pd.Timestamp]]] = {}

    def __call__(self, source: ledger.Source, kind: str) -> pd.DataFrame:
        """One kind, with every declared column."""
        if (source.id, kind) not in self._read:
            parts = [part for _, part in claims_of(self._store, [source], kind, self._fresh)]
            claims = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
            self._read[source.id, kind] = conform(kind, claims, whole=True)
        return self._read[source.id, kind]

    def fund_days(self, source: ledger.Source) -> frozenset[tuple[str, pd.Timestamp]]:
        """The funds and the days of its lists of positions."""
        if source.id not in self._days:
            lists = self(source, "HOLDS")[["head", "known_from"]].drop_duplicates()
            self._days[source.id] = frozenset(lists.itertuples(index=False, name=None))
        return self._days[source.id]


def claims_of(
    store: Store, sources: Collection[ledger.Source], kind: str, fresh: Fresh
) -> Sequence[tuple[ledger.Source, pd.DataFrame]]:
    """The claims of one kind, in parts, from those of ``sources`` that have any."""
    wanted = {source.id: source for source in sources if kind in source.columns}
    parts = [(key, fresh[key][kind]) for key in wanted if key in fresh]
    if stored := wanted.keys() - fresh.keys():
        parts += ledger.claims(store, stored, kind)
    return [
        (wanted[key], part if wanted[key].format > 1 else _from_format_1(kind, part)) for key, part in parts
    ]


def _from_format_1(kind: str, claims: pd.DataFrame) -> pd.DataFrame:
    if kind == "HOLDS":
        # Each lot carried the total of its position.
        return claims.drop_duplicates().assign(lot=lambda rows: lots(rows["tail"]))
    if kind in RELATIONS and (listed_by := RELATIONS[kind].listed_by):
        in_passing = claims["weak"] | (claims["controls"].notna() if "controls" in claims else False)
        return claims.assign(listed_by=pd.Series(listed_by, index=claims.index).mask(in_passing))
    return claims
