"""Every name and code of every party, as one table to search."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import chain, islice
from typing import Any

import neo4j
import pyarrow as pa
import pyarrow.compute as pc

from cypher import statement
from kg.errors import StoreError
from kg.identity import normalise_name
from kg.language import t
from kg.store import cache
from kg.store.connection import Store
from kg.store.ledger import EMPTY

#: A party's uid and name, and the name or code by which it was found.
Fields = tuple[str, str, str]

#: Endings that most names share, and that would make every name look like every other.
_LEGAL_FORM = r"(股份|集团|控股|有限|责任|公司|[(),.]|limited|ltd|inc|co)+$"
_MARKET_SUFFIX = re.compile(r"(?<=\d)\.[a-z]{2}$")
_LEAST_LIKENESS, _MOST_ALIKE = 55, 50
_TABLES = ("Company", "Person", "Government", "Bond", "ISSUED")


class Directory:
    """A key is a name or code as ``normalise_name`` gives it."""

    def __init__(self, store: Store) -> None:
        self._entries = cache.table(store, "directory", lambda: _read(store), reads=_TABLES)

    def called(self, key: str) -> list[tuple[date, Fields]]:
        """Who has this very key, or this bond code in any market, and from which day that was known."""
        begun = self._entries.filter(pc.starts_with(self._entries["key"], key))
        # No suffix is longer than three characters.
        close = begun.filter(
            pc.match_substring_regex(pc.utf8_slice_codeunits(begun["key"], len(key)), "^.{0,3}$")
        )
        return [
            (row["known"], _fields(row))
            for row in close.to_pylist()
            if key in (row["key"], _MARKET_SUFFIX.sub("", row["key"]))
        ]

    def like(self, key: str, day: date, limit: int) -> list[Fields]:
        """The parties known by ``day`` whose keys contain this one, the shortest first, then look-alikes."""
        best: dict[str, Fields] = {}
        for row in chain(self._containing(key), self._alike(key, day)):
            if row["known"] <= day:
                best.setdefault(row["uid"], _fields(row))
                if len(best) >= limit:
                    break
        return list(best.values())

    def _containing(self, key: str) -> Iterator[dict[str, Any]]:
        # The entries are in order of length already.
        for batch in self._entries.to_batches(10_000):
            yield from batch.filter(pc.match_substring(batch["key"], key)).to_pylist()

    def _alike(self, key: str, day: date) -> Iterator[dict[str, Any]]:
        from rapidfuzz import fuzz, process

        stems = self._entries["stem"].to_pylist()
        stem = re.sub(_LEGAL_FORM, "", key) or key
        found = process.extract(stem, stems, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS, limit=None)
        rows = (self._entries.slice(position, 1).to_pylist()[0] for _, _, position in found)
        yield from islice((row for row in rows if row["known"] <= day), _MOST_ALIKE)


def _fields(row: dict[str, Any]) -> Fields:
    return row["uid"], row["name"], row["text"]


def _read(store: Store) -> pa.Table:
    def batch(columns: neo4j.Record) -> pa.Table:
        uid, name, known, text = (pa.array(column, pa.string()) for column in columns)
        key = pa.array(map(normalise_name, columns["texts"]), pa.string())
        stem = pc.replace_substring_regex(key, _LEGAL_FORM, "")
        return pa.table(
            {"uid": uid, "name": name, "known": known.cast(pa.date32()), "text": text, "key": key}
            | {"stem": pc.if_else(pc.equal(stem, ""), key, stem), "length": pc.utf8_length(key)}
        )

    batches = store.transact(lambda tx: list(map(batch, tx.run(statement("search/names")))))
    if not any(map(len, batches)):
        raise StoreError(t(EMPTY))
    return pa.concat_tables(batches).sort_by(
        [(name, "ascending") for name in ("length", "key", "uid", "text")]
    )
