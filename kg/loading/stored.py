"""The claims of loaded files, as today's rules need them."""

from collections.abc import Callable, Collection, Mapping, Sequence

import pandas as pd

from kg.facts.claims import conform
from kg.facts.ties import lots
from kg.schema import RELATIONS
from kg.store import ledger
from kg.store.connection import Store

#: The claims of the files that were just read, by source id and kind.
Fresh = Mapping[str, Mapping[str, pd.DataFrame]]
#: Gives one source's claims of one kind, with every declared column.
ClaimsOf = Callable[[ledger.Source, str], pd.DataFrame]


def claims_by_source(store: Store, fresh: Fresh) -> ClaimsOf:
    def claims(source: ledger.Source, kind: str) -> pd.DataFrame:
        parts = [part for _, part in claims_of(store, [source], kind, fresh)]
        return conform(kind, pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(), whole=True)

    return claims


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
