"""The whole graph out of Neo4j, as chunks of columns instead of a record per element."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cypher import statement
from kg.errors import StoreError
from kg.language import t
from kg.schema import OWN_LABEL, ValueType
from kg.store import cache, patches
from kg.store.connection import Store
from kg.store.writer import quoted

Shaping = Callable[[pa.Table], pa.Table]

_CHUNK_CELLS = 500_000
_ARROW_TYPES = {
    "text": pa.large_string(),
    "texts": pa.list_(pa.large_string()),
    "date": pa.string(),
    "number": pa.float64(),
    "flag": pa.bool_(),
}


def _as_it_is(rows: pa.Table) -> pa.Table:
    return rows


class Reader:
    """Reads each label and type with a query of its own, and spares the planner those that are not in use.

    Each table is kept by itself, and has Neo4j's own ``number`` for each row.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._stamps = store, cache.stamps(store)
        self._in_use = {row["name"] for row in store.read(statement("store/in_use"))}

    def nodes(
        self,
        label: str,
        properties: Mapping[str, ValueType],
        name: str = "table",
        decode: Shaping = _as_it_is,
    ) -> pa.Table:
        """Our nodes of one label that have an ``id``, in order of it. Each use needs a ``name`` of its own.

        ``decode`` works on rows as they come from Neo4j, and its work is kept.
        """
        pattern, columns = f"(x:{quoted(label)}:{OWN_LABEL})", {"id": "text", **properties}
        return self._read(
            cache.Entry(f"{name}-{label}", columns, [label]),
            lambda numbers: decode(self._fetch(label, pattern, {}, columns, numbers)),
            lambda rows: rows.take(pc.sort_indices(rows["id"])[: len(rows) - rows["id"].null_count]),
        )

    def edges(self, relation: str, properties: Mapping[str, ValueType], arrange: Shaping) -> pa.Table:
        """All relationships of one type, with the numbers of their ``head`` and ``tail`` nodes."""
        pattern = f"()-[x:{quoted(relation)}]->()"
        ends = {"head": "id(startNode(x))", "tail": "id(endNode(x))"}
        return self._read(
            cache.Entry(f"table-{relation}", properties, [relation]),
            lambda numbers: self._fetch(relation, pattern, ends, properties, numbers),
            arrange,
        )

    def _read(self, entry: cache.Entry, fetch: patches.Fetch, arrange: Shaping) -> pa.Table:
        if self._in_use.isdisjoint(entry.reads or ()):
            return fetch(None)
        return patches.table(self._store, self._stamps, entry, fetch, arrange)

    def _fetch(
        self,
        name: str,
        pattern: str,
        ends: Mapping[str, str],
        properties: Mapping[str, ValueType],
        numbers: np.ndarray | None,
    ) -> pa.Table:
        """The elements with these ``numbers``, or all."""
        integers = {"number": "id(x)", **ends}
        # The driver builds its date objects in pure Python, so dates travel as text.
        reads = [
            f"toString(x.{quoted(n)})" if kind == "date" else f"x.{quoted(n)}"
            for n, kind in properties.items()
        ]
        # A list comprehension keeps nulls in their place, where collect() would drop them.
        lists = [f"[x IN chunk | {read}]" for read in integers.values()] + [
            f"[x IN maps | {read}]" for read in reads
        ]
        columns = [f"{values} AS c{at}" for at, values in enumerate(lists)]
        chosen = "" if numbers is None else "WHERE id(x) IN $numbers"
        text = (
            f"MATCH {pattern} {chosen} WITH collect(x) AS everything UNWIND "
            "range(0, size(everything), $size) AS start "
            f"WITH everything[start..start + $size] AS chunk "
            # Neo4j chains an element's properties, and would walk the chain anew for each one that is asked.
            f"WITH chunk, [x IN chunk | properties(x)] AS maps RETURN {', '.join(columns)}"
        )

        def table(chunk: Iterable[list[Any]]) -> pa.Table:
            values = iter(chunk)
            return pa.table(
                {name: pa.array(next(values), pa.int64()) for name in integers}
                | {name: typed(next(values), kind) for name, kind in properties.items()}
            )

        if name not in self._in_use:
            return table([] for _ in columns)
        given = {
            "size": _CHUNK_CELLS // len(columns),
            "numbers": numbers if numbers is None else numbers.tolist(),
        }
        return pa.concat_tables(self._store.transact(lambda tx: list(map(table, tx.run(text, given)))))


def typed(values: list[Any], kind: ValueType) -> pa.Array:
    """``values`` as a column of the declared kind."""
    try:
        column = pa.array(values, _ARROW_TYPES[kind])
        if kind == "date":
            return pc.utf8_slice_codeunits(column, 0, 10).cast(pa.date32()).cast(pa.timestamp("s"))
    except pa.ArrowException as error:
        raise StoreError(
            t(
                "A property that was set by hand is not a {kind} ({error}). "
                "Correct it with `kg query --write`.",
                kind=kind,
                error=error,
            )
        ) from error
    return column


def as_frame(rows: pa.Table) -> pd.DataFrame:
    """``rows`` with the types of ``kg.schema.DTYPES``."""
    return rows.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
