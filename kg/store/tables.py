"""The tables of a history, from those that the reader keeps. Nothing here sorts what has not changed."""

import json
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kg.errors import StoreError
from kg.language import t
from kg.readers.vocabulary import word
from kg.schema import ALWAYS, EDGE_TYPES, NODES, RELATIONS, EdgeType, ValueType
from kg.store import ledger
from kg.store.connection import Store
from kg.store.reader import Reader, as_frame, typed

Properties = Mapping[str, ValueType]

_ABOUT: Properties = {"known_from": "date", "history": "text"}
_SPAN: Properties = {"known_from": "date", "until": "date"}
#: A column of this prefix and a property's name has each node's list of that property's earlier values.
_EARLIER = "earlier "


class Tables(NamedTuple):
    """See the fields of ``kg.history.History``."""

    nodes: dict[str, pd.DataFrame]
    earlier: dict[str, dict[str, pd.DataFrame]]
    edges: dict[EdgeType, pd.DataFrame]


class _Places:
    """Each node's row in its label's table, by Neo4j's number for it."""

    def __init__(self, nodes: Mapping[str, pa.Table]) -> None:
        self._rows = {}
        for label, table in nodes.items():
            numbers = table["number"].to_numpy()
            # The last cell stands for all higher numbers. Untouched pages of zeros take no memory.
            self._rows[label] = np.zeros(numbers.max(initial=-1) + 2, "int32")
            self._rows[label][numbers] = np.arange(1, len(numbers) + 1)

    def ends(self, relation: str, edges: pa.Table) -> Iterator[tuple[EdgeType, np.ndarray, np.ndarray]]:
        """For each pair of labels, the rows of the relationships' heads and tails, or -1."""
        heads, tails = (
            {label: self._of(label, edges[end].to_numpy()) for label in labels}
            for end, labels in (("head", RELATIONS[relation].heads), ("tail", RELATIONS[relation].tails))
        )
        for kind in (kind for kind in EDGE_TYPES if kind.relation == relation):
            yield kind, heads[kind.head], tails[kind.tail]

    def _of(self, label: str, numbers: np.ndarray) -> np.ndarray:
        return np.subtract(self._rows[label].take(numbers, mode="clip"), 1, dtype="int64")


def read_tables(store: Store, properties: Mapping[str, Properties]) -> Tables:
    """``properties`` are those to read of each label."""
    reader = Reader(store)

    def read_nodes(label: str) -> pa.Table:
        decode = partial(_with_earlier, properties=properties[label])
        return reader.nodes(label, {**_ABOUT, **properties[label]}, decode=decode)

    def read_edges(name: str) -> pa.Table:
        return reader.edges(name, {**_SPAN, **RELATIONS[name].properties}, partial(_in_order, name, of_all))

    # While one thread waits for the server, the other decodes.
    with ThreadPoolExecutor(2) as pool:
        node_jobs = {label: pool.submit(read_nodes, label) for label in NODES}
        of_all = cache(lambda: _Places({label: job.result() for label, job in node_jobs.items()}))
        edge_jobs = pool.map(read_edges, RELATIONS)
        nodes = {label: job.result() for label, job in node_jobs.items()}
        if not any(map(len, nodes.values())):
            raise StoreError(t(ledger.EMPTY))
        nodes |= _without_our_grades(nodes["Rating"], nodes["Agency"])
        tables, places = Tables({}, {}, {}), _Places(nodes)
        for label, table in nodes.items():
            shown = table.select(["id", "known_from", *properties[label]])
            tables.nodes[label] = as_frame(_dated(shown)).set_index("id")
            tables.earlier[label] = dict(_earlier(table, properties[label]))
        for name, edges in zip(RELATIONS, edge_jobs, strict=True):
            tables.edges.update(_by_ends(name, edges, places))
    return tables


def _without_our_grades(grades: pa.Table, agencies: pa.Table) -> dict[str, pa.Table]:
    """Internal grades are opinions, and must train nothing. Their relationships go with their nodes."""
    of_others = [word("scale", name or "") != "internal" for name in agencies["name"].to_pylist()]
    return {
        "Rating": grades.filter(pc.not_equal(grades["scale"].fill_null(""), "internal")),
        "Agency": agencies.filter(pa.array(of_others, pa.bool_())),
    }


def _dated(rows: pa.Table) -> pa.Table:
    """What was typed in by hand with no date is an undated description."""
    if not rows["known_from"].null_count:
        return rows
    days = rows["known_from"].fill_null(typed([str(ALWAYS)], "date")[0])
    return rows.set_column(rows.column_names.index("known_from"), "known_from", days)


def _in_order(name: str, places: Callable[[], _Places], edges: pa.Table) -> pa.Table:
    """One type's relationships by their ends' labels and ids, in an order that loading does not affect."""
    keys = [*(key for key in RELATIONS[name].key if key != "tail"), "known_from", "number"]
    ordered, left = [], np.ones(len(edges), bool)
    for _, head, tail in places().ends(name, edges):
        rows = np.flatnonzero((head >= 0) & (tail >= 0) & left)
        pairs = head[rows] << 32 | tail[rows]
        # This sort is quick on what is nearly in order.
        order = np.argsort(pairs, kind="stable")
        rows, pairs = rows[order], pairs[order]
        again = np.flatnonzero(pairs[1:] == pairs[:-1])
        if len(again):
            tied = np.zeros(len(rows), bool)
            tied[again] = tied[again + 1] = True
            rows[tied] = rows[tied][_order(pairs[tied], edges.select(keys).take(rows[tied]))]
        left[rows] = False
        ordered.append(rows)
    return edges.take(np.concatenate([*ordered, np.flatnonzero(left)]))


def _order(first: np.ndarray, then: pa.Table) -> np.ndarray:
    """The order of some rows, in which a missing value comes before any other."""
    columns = [pa.array(first)]
    for column in then.columns:
        columns += [column.is_valid(), column] if column.null_count else [column]
    rows = pa.table({str(at): column for at, column in enumerate(columns)})
    return pc.sort_indices(rows, [(name, "ascending") for name in rows.column_names]).to_numpy()


def _by_ends(name: str, edges: pa.Table, places: _Places) -> Iterator[tuple[EdgeType, pd.DataFrame]]:
    properties = _dated(edges.drop_columns(["number", "head", "tail"]))
    for kind, head, tail in places.ends(name, edges):
        ours = (head >= 0) & (tail >= 0)
        rows = properties.add_column(0, "head", pa.array(head)).add_column(1, "tail", pa.array(tail))
        yield kind, as_frame(rows if ours.all() else rows.filter(ours))


def _with_earlier(nodes: pa.Table, properties: Properties) -> pa.Table:
    """``nodes`` with lists of earlier values in place of the JSON of their ``history``."""
    histories = nodes["history"].combine_chunks()
    rows = pc.indices_nonzero(histories.is_valid()).to_pylist()
    cells: dict[str, list[tuple[int, str, str, Any]]] = {name: [] for name in properties}
    for row, history in zip(rows, histories.drop_null().to_pylist(), strict=True):
        for start, until, values in json.loads(history):
            for name in values.keys() & cells.keys():
                cells[name].append((row, start, until, values[name]))
    for name, found in cells.items():
        owners, starts, untils, earlier = ([cell[at] for cell in found] for at in range(4))
        fields = typed(starts, "date"), typed(untils, "date"), typed(earlier, properties[name])
        versions = pa.StructArray.from_arrays(fields, ["start", "until", "value"])
        counts = np.bincount(np.array(owners, "int64"), minlength=len(nodes))
        offsets = pa.array(np.append(0, np.cumsum(counts)), pa.int32())
        nodes = nodes.append_column(_EARLIER + name, pa.ListArray.from_arrays(offsets, versions))
    return nodes.drop_columns("history")


def _earlier(nodes: pa.Table, properties: Properties) -> Iterator[tuple[str, pd.DataFrame]]:
    for name in properties:
        lists = nodes[_EARLIER + name]
        if len(versions := pc.list_flatten(lists)):
            rows = pa.Table.from_struct_array(versions).add_column(0, "row", pc.list_parent_indices(lists))
            yield name, as_frame(rows)
