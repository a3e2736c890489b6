"""Bulk changes to nodes and relationships.

A batch travels as columns, each a list of distinct values and a list of positions in it. That is a fraction
of the bytes of a map per row, and relationships find their ends by Neo4j's own numbers with no index seek.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from cypher import statement
from kg.schema import OWN_LABEL, RELATIONS, STORED_NODES
from kg.store import cache
from kg.store.connection import Store
from kg.store.patches import Touched

_BATCH_CELLS = 120_000
_WRITERS = 2
_ROWS = "UNWIND range(0, $size - 1) AS i"
_ENDS = f"{_ROWS} MATCH (a) WHERE id(a) = $heads[i] MATCH (b) WHERE id(b) = $tails[i]"
_NUMBERS = "RETURN collect(id(x))"
_POSITION = {"number": "int64", "head": "int64", "tail": "int64", "known_from": "datetime64[s]"}

_Work = Callable[[pd.DataFrame], list[int]]


def quoted(name: str) -> str:
    """A label, type or property name for use in a statement. Only word characters pass."""
    if not re.fullmatch(r"\w+", name):
        raise ValueError(f"{name!r} cannot be a name in Cypher")
    return f"`{name}`"


class Writer:
    """Writes frames to the graph, a transaction per batch. It must run under the writers' lock.

    Each change of facts declares its table to the cache, and adds its rows' numbers to ``touched``.
    """

    def __init__(self, store: Store, touched: Touched | None = None) -> None:
        self._store = store
        self._touched = defaultdict(list) if touched is None else touched
        self._numbers = pd.Series(index=pd.Index([], dtype="str"), dtype="int64")

    def create_nodes(self, label: str, nodes: pd.DataFrame) -> None:
        """Create nodes that are known not to exist. Each column, ``uid`` among them, is a property."""

        def create(batch: pd.DataFrame) -> list[int]:
            properties, values = _encoded(batch.dropna(axis="columns", how="all"))
            text = f"{_ROWS} CREATE (x:{quoted(label)}:{OWN_LABEL} {properties}) {_NUMBERS}"
            return self._store.write(text, **values)[0][0]

        self._remember(nodes["uid"], self._change(label, create, nodes))

    def put_nodes(self, label: str, nodes: pd.DataFrame) -> None:
        """Create or update nodes. A missing value removes the property; other properties stay."""

        def put(batch: pd.DataFrame) -> list[int]:
            properties, values = _encoded(batch.drop(columns="uid"))
            text = f"{_ROWS} MERGE (x:{OWN_LABEL} {{uid: $uids[i]}}) SET x:{quoted(label)}, x += {properties}"
            return self._store.write(f"{text} {_NUMBERS}", uids=batch["uid"].tolist(), **values)[0][0]

        self._change(label, put, nodes)

    def set_properties(self, nodes: pd.DataFrame) -> None:
        """Set each column, which is no fact, on the node whose number is the index. A gap removes it."""

        def put(batch: pd.DataFrame) -> list[int]:
            properties, values = _encoded(batch)
            text = f"{_ROWS} MATCH (n) WHERE id(n) = $numbers[i] SET n += {properties}"
            self._store.write(text, numbers=batch.index.tolist(), **values)
            return []

        _side_by_side(put, nodes)

    def delete_nodes(self, uids: pd.Series) -> None:
        """A node takes its relationships with it."""
        for batch in _batches(uids.to_frame("uid")):
            found = self._store.read(statement("store/going"), uids=batch["uid"].tolist())
            going = {row[0]: row[1] for row in found}
            facts = [name for name in going if name in STORED_NODES or name in RELATIONS]
            with cache.changing(self._store, *facts):
                self._for_each("store/delete_nodes", batch["uid"])
            for name in facts:
                self._touched[name].append(np.array(going[name], "int64"))

    def mark_issuers(self, uids: pd.Series) -> None:
        self._for_each("store/mark_issuers", uids)

    def create_edges(self, relation: str, edges: pd.DataFrame) -> None:
        """Create relationships from ``head`` to ``tail``. Each other column is a property."""

        def create(batch: pd.DataFrame) -> list[int]:
            properties, values = _encoded(
                batch.drop(columns=["head", "tail"]).dropna(axis="columns", how="all")
            )
            text = f"{_ENDS} CREATE (a)-[x:{quoted(relation)} {properties}]->(b) {_NUMBERS}"
            return self._store.write(text, **_ends(batch), **values)[0][0]

        self._change(relation, create, self._numbered(edges))

    def delete_edges(self, relation: str, pairs: pd.DataFrame) -> None:
        """Delete what files put between each ``head`` and ``tail``. Relationships made by hand stay."""
        # Without the subquery, the planner walks all of a fund's positions for each one of them.
        between = f"MATCH (a)-[r:{quoted(relation)}]->(b) WHERE r.source IS NOT NULL"
        text = f"{_ENDS} CALL (a, b) {{ {between} RETURN collect(r) AS found }} UNWIND found AS x DELETE x"

        def delete(batch: pd.DataFrame) -> list[int]:
            return self._store.write(f"{text} {_NUMBERS}", **_ends(batch), size=len(batch))[0][0]

        self._change(relation, delete, self._numbered(pairs), writers=1)

    def delete_positions(self, positions: pd.DataFrame) -> None:
        """Delete the ``HOLDS`` from each ``head`` to its ``tail`` that has that ``known_from``."""

        def delete(batch: pd.DataFrame) -> list[int]:
            numbers = batch["number"].tolist()
            self._store.write(statement("store/delete_edges"), numbers=numbers)
            return numbers

        self._change("HOLDS", delete, self._found(positions), writers=1)

    def end_positions(self, positions: pd.DataFrame) -> None:
        """Likewise, give each its ``until``."""

        def end(batch: pd.DataFrame) -> list[int]:
            numbers, (properties, values) = batch["number"].tolist(), _encoded(batch[["until"]])
            text = f"{_ROWS} MATCH ()-[x]->() WHERE id(x) = $numbers[i] SET x += {properties}"
            self._store.write(text, numbers=numbers, **values)
            return numbers

        self._change("HOLDS", end, self._found(positions))

    def _found(self, positions: pd.DataFrame) -> pd.DataFrame:
        """``positions`` with the ``number`` of each relationship that a file made for them."""
        if positions.empty:
            return positions
        days = [day.date() for day in positions["known_from"].unique()]
        columns = self._store.read(statement("store/positions"), days=days)[0]
        found = pd.DataFrame(dict(columns.items())).astype(_POSITION)
        return self._numbered(positions).merge(found, on=["head", "tail", "known_from"])

    def _change(self, table: str, work: _Work, rows: pd.DataFrame, writers: int = _WRITERS) -> np.ndarray:
        """The numbers of what ``work`` touches, in the order of ``rows``."""
        if rows.empty:
            return np.zeros(0, "int64")
        with cache.changing(self._store, table):
            numbers = _side_by_side(work, rows, writers)
        self._touched[table].append(numbers)
        return numbers

    def _for_each(self, name: str, uids: pd.Series) -> None:
        for batch in _batches(uids.to_frame("uid")):
            self._store.write(statement(name), uids=batch["uid"].tolist())

    def _numbered(self, edges: pd.DataFrame) -> pd.DataFrame:
        """``edges`` with node numbers for uids, sorted so that a batch touches few of the store's pages."""
        if edges.empty:
            return edges
        positions, uids = pd.factorize(pd.concat([edges["head"], edges["tail"]]))
        unknown = uids[self._numbers.index.get_indexer(uids) < 0].to_frame(name="uid")
        lookup = statement("store/node_numbers")
        numbers = _side_by_side(
            lambda batch: self._store.read(lookup, uids=batch["uid"].tolist())[0][0], unknown
        )
        self._remember(unknown["uid"], numbers)
        head, tail = np.split(self._numbers.reindex(uids).to_numpy()[positions], 2)
        return edges.assign(head=head, tail=tail).iloc[np.argsort(head, kind="stable")]

    def _remember(self, uids: pd.Series, numbers: np.ndarray) -> None:
        if len(numbers):
            self._numbers = pd.concat([self._numbers, pd.Series(numbers, index=pd.Index(uids))])


def _batches(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    size = _BATCH_CELLS // max(frame.shape[1], 5)
    return (frame.iloc[start : start + size] for start in range(0, len(frame), size))


def _side_by_side(work: _Work, frame: pd.DataFrame, writers: int = _WRITERS) -> np.ndarray:
    """The results of ``work`` on each batch, in order.

    One transaction keeps only one of the server's cores busy.
    """
    batches = list(_batches(frame))
    with ThreadPoolExecutor(writers) as pool:
        results = pool.map(work, batches) if len(batches) > 1 else map(work, batches)
        return np.fromiter(chain.from_iterable(results), "int64")


def _ends(batch: pd.DataFrame) -> dict[str, list[int]]:
    return {"heads": batch["head"].tolist(), "tails": batch["tail"].tolist()}


def _encoded(batch: pd.DataFrame) -> tuple[str, dict[str, Any]]:
    """A Cypher map of row ``i``, and the parameters that it reads."""
    entries, parameters = [], dict[str, Any](size=len(batch))
    for at, (name, column) in enumerate(batch.items()):
        positions, values = pd.factorize(column)
        distinct = values.date if isinstance(values, pd.DatetimeIndex) else values
        # A missing value has position -1, which in Cypher too means the last of the list.
        parameters[f"v{at}"], parameters[f"p{at}"] = [*distinct.tolist(), None], positions.tolist()
        entries.append(f"{quoted(str(name))}: $v{at}[$p{at}[i]]")
    return "{" + ", ".join(entries) + "}", parameters
