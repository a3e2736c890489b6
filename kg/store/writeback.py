"""A run's results onto the nodes in one transaction, so that readers never see half a run."""

import math
from collections.abc import Mapping
from datetime import date
from typing import TYPE_CHECKING, Any

import neo4j

from cypher import statement
from kg.errors import StoreError
from kg.language import t
from kg.schema import BESIDE_PD, OWN_LABEL, RESULTS
from kg.store import cache
from kg.store.connection import Store
from kg.store.lock import locked
from kg.store.writer import quoted

if TYPE_CHECKING:
    import pandas as pd

_BATCH_CELLS = 500_000
#: What a transaction holds of Neo4j's heap for each node that it changes, and for each number of a vector.
_NODE_BYTES, _NUMBER_BYTES = 5500, 24
#: A property of its own, on the node and on ``SCORED``, takes as much as so many numbers of a vector.
_NUMBERS_A_PROPERTY = 10


def require_heap(store: Store, nodes: int, width: int) -> None:
    """Refuse a write-back of ``width`` numbers to each of ``nodes`` that one transaction cannot hold."""
    needed = nodes * (_NODE_BYTES + width * _NUMBER_BYTES)
    if needed > (room := store.transaction_room()):
        raise StoreError(
            t(
                "Writing to {nodes:,} nodes at once needs about {needed:.1f} GB of Neo4j's heap, and it "
                "allows {room:.1f} GB. Run `kg db stop` and set KG_HEAP={heap}g.",
                nodes=nodes,
                needed=needed / 1e9,
                room=room / 1e9,
                heap=math.ceil(needed / 0.6e9),
            )
        )


def write_back(
    store: Store, run: Mapping[str, Any], name: str | None, values: Mapping[str, "pd.Series | pd.DataFrame"]
) -> None:
    """Record ``run`` and make ``values`` (per label, by id) the property ``name`` of just those nodes.

    For ``pd`` they may be a table, with that column and any of ``BESIDE_PD``. The rest of those are cleared.
    A run's values never change, so its ``SCORED`` relationships are made only once.
    """
    if values and name not in RESULTS:
        raise ValueError(f"{name!r} is not one of {RESULTS}")
    nodes = sum(map(len, values.values()))
    width = max(map(_width, values.values()), default=0)
    require_heap(store, nodes, width if name == "embedding" else width * _NUMBERS_A_PROPERTY)
    names = [str(name), *(BESIDE_PD if name == "pd" else ())]
    dated = {"scored_on": run.get("as_of")} if name == "pd" else {}
    cleared = ", ".join(f"n.{each}" for each in [*names, *dated, f"{name}_run"])
    node = {**run, **dated, "scored_revision": run.get("revision")}
    if name == "embedding":
        for index in ("company_vectors", "entity_vectors"):
            store.write(statement(f"store/{index}"))

    def work(tx: neo4j.ManagedTransaction) -> None:
        recorded = tx.run(statement("store/put_run"), run=node, scores=nodes).single(strict=True)[0]
        # Firms and bonds can have scores from different runs. Vectors of two runs would not compare.
        for labels in ["!Statement"] if name == "embedding" else map(quoted, values):
            tx.run(f"MATCH (n:{OWN_LABEL}&{labels}) WHERE n.{name}_run IS NOT NULL REMOVE {cleared}")
        for label, rows in values.items():
            table = rows.to_frame(name) if rows.ndim == 1 else rows
            shown = table if name == "embedding" else table.filter(names)
            _put(tx, run["id"], str(name), label, shown, dated, recorded=recorded)
        cache.declare(tx)

    with locked(store):
        cache.introduce(store, [*node, *names, f"{name}_run"] if name else node)
        store.transact(work, write=True)


def write_scores(store: Store, run: str, day: date, revision: int, scores: "pd.DataFrame") -> None:
    """Put the current ``run``'s ``scores`` for ``day`` on the firms. The other firms lose theirs.

    They are by id, with ``pd`` and any of ``BESIDE_PD``. What the run recorded on ``SCORED`` stays.
    """
    require_heap(store, len(scores), _width(scores) * _NUMBERS_A_PROPERTY)
    about = {"run": run, "day": day, "revision": revision}
    cleared = dict.fromkeys(["pd", *BESIDE_PD, "scored_on"])

    def work(tx: neo4j.ManagedTransaction) -> None:
        uids = [f"Company:{key}" for key in scores.index]
        if not tx.run(statement("runs/rescored"), about, uids=uids, cleared=cleared).single():
            raise StoreError(t("Another run became current meanwhile. Run `kg score` again."))
        _put(tx, run, "pd", "Company", scores, {"scored_on": day}, recorded=True)
        cache.declare(tx)

    with locked(store):
        store.transact(work, write=True)


def _width(rows: "pd.Series | pd.DataFrame") -> int:
    return rows.shape[1] if rows.ndim == 2 else 1


def _put(
    tx: neo4j.ManagedTransaction,
    run: str,
    name: str,
    label: str,
    rows: "pd.DataFrame",
    dated: Mapping[str, date | None],
    *,
    recorded: bool,
) -> None:
    if name == "embedding":
        # This procedure stores 32-bit floats, half the size of a Cypher list.
        keep = f"WITH n, i CALL db.create.setNodeVectorProperty(n, '{name}', $values[i])"
    else:
        properties = ", ".join(f"{column}: $values[i][{place}]" for place, column in enumerate(rows))
        keep = f"SET n += {{{properties}}}"
        if not recorded:
            keep += f" CREATE (r)-[:SCORED {{{properties}}}]->(n)"
    text = (
        f"MATCH (r:{OWN_LABEL} {{uid: 'Run:' + $run}}) UNWIND range(0, size($uids) - 1) AS i "
        f"MATCH (n:{OWN_LABEL} {{uid: $uids[i]}}) SET n.{name}_run = $run, n += $dated {keep}"
    )
    size = _BATCH_CELLS // max(_width(rows), 10)
    for start in range(0, len(rows), size):
        batch = rows.iloc[start : start + size]
        uids = [f"{label}:{key}" for key in batch.index]
        tx.run(text, run=run, uids=uids, dated=dict(dated), values=batch.to_numpy().tolist()).consume()
