"""A bond's terms on an earlier day, for Cypher that cannot read them out of the node's ``history``."""

from __future__ import annotations

import json
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

from cypher import statement
from kg.store.connection import Store
from kg.values import native

if TYPE_CHECKING:
    import pyarrow as pa

TERMS = ("amount", "balance", "currency", "maturity", "put_date")
_DAYS = ("start", "until", "maturity", "put_date")


def earlier_terms(store: Store, day: date, terms: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Some of the :data:`TERMS` as known on ``day``, by uid, of the bonds that now show others."""
    if not store.read(statement("store/exported_after"), as_of=day)[0]["later"]:
        return {}
    import pyarrow.compute as pc

    from kg.store import cache

    versions = cache.table(
        store, f"bond-terms-{'-'.join(terms)}", lambda: _versions(store, terms), reads=["Bond"]
    )
    then = versions.filter((pc.field("start") <= day) & (pc.field("until") > day))
    return {row["uid"]: {term: row[term] for term in terms} for row in then.to_pylist()}


def _versions(store: Store, terms: Sequence[str]) -> pa.Table:
    import pyarrow as pa

    rows = []
    for uid, history, values in store.read(statement("store/revised_bonds"), terms=list(terms)):
        newest = dict(zip(terms, native(values), strict=True))
        for start, until, earlier in json.loads(history):
            if earlier.keys() & newest.keys():
                rows.append(newest | earlier | {"uid": uid, "start": start, "until": until})
    for row in rows:
        row |= {name: _as_date(row.get(name)) for name in _DAYS}
    columns = {
        **dict.fromkeys(["uid", "currency"], pa.string()),
        **dict.fromkeys(["amount", "balance"], pa.float64()),
        **dict.fromkeys(_DAYS, pa.date32()),
    }
    return pa.Table.from_pylist(rows, pa.schema(columns))


def _as_date(value: date | str | None) -> date | None:
    return date.fromisoformat(value) if isinstance(value, str) else value
