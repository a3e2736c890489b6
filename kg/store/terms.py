"""Names and bonds' terms on an earlier day, for Cypher that cannot read them out of a node's ``history``."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from cypher import statement
from kg.store.connection import Store
from kg.values import native

if TYPE_CHECKING:
    import pyarrow as pa

TERMS = ("amount", "balance", "currency", "maturity", "put_date")
_DAYS = ("start", "until", "maturity", "put_date")


class Renamed(NamedTuple):
    then: str
    newest: str


def earlier_names(store: Store, day: date) -> dict[str, Renamed]:
    """By uid, the firms and bonds that were called otherwise on ``day``."""
    versions = _of_the_day(store, day, "earlier-names", lambda: _names(store), ["Company", "Bond"])
    return {row["uid"]: Renamed(row["name"], row["newest"]) for row in versions}


def earlier_terms(store: Store, day: date, terms: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Some of the :data:`TERMS` as known on ``day``, by uid, of the bonds that now show others."""
    name = f"bond-terms-{'-'.join(terms)}"
    versions = _of_the_day(store, day, name, lambda: _versions(store, terms), ["Bond"])
    return {row["uid"]: {term: row[term] for term in terms} for row in versions}


def _of_the_day(
    store: Store, day: date, name: str, versions: Callable[[], pa.Table], reads: Sequence[str]
) -> list[dict[str, Any]]:
    if not store.read(statement("store/exported_after"), as_of=day)[0]["later"]:
        return []
    import pyarrow.compute as pc

    from kg.store import cache

    every = cache.table(store, name, versions, reads=reads)
    return every.filter((pc.field("start") <= day) & (pc.field("until") > day)).to_pylist()


def _names(store: Store) -> pa.Table:
    import pyarrow as pa

    rows = [
        {"uid": uid, "name": name, "newest": newest, "start": _as_date(start), "until": _as_date(until)}
        for uid, newest, history in store.read(statement("store/renamed"))
        for start, until, earlier in json.loads(history)
        if (name := earlier.get("name"))
    ]
    texts = dict.fromkeys(["uid", "name", "newest"], pa.string())
    return pa.Table.from_pylist(rows, pa.schema(texts | dict.fromkeys(["start", "until"], pa.date32())))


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
