"""A run's results onto the nodes, in one transaction: readers see the earlier run whole or the new
one whole.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import neo4j

from cypher import statement
from kg.schema import OWN_LABEL, WRITTEN_BACK
from kg.store.connection import Store
from kg.store.writer import quoted

if TYPE_CHECKING:
    import pandas as pd

_BATCH_CELLS = 500_000


def write_back(
    store: Store, run: Mapping[str, Any], name: str | None, values: Mapping[str, "pd.Series | pd.DataFrame"]
) -> None:
    """Record ``run`` and make ``values`` (per label, by id) the property ``name`` of just those nodes."""
    if name == "embedding":
        for index in ("company_vectors", "entity_vectors"):
            store.write(statement(f"store/{index}"))

    def work(tx: neo4j.ManagedTransaction) -> None:
        tx.run(statement("store/lock"))
        tx.run(statement("store/put_run"), run=dict(run))
        for label, rows in values.items():
            _replace(tx, run["id"], str(name), label, rows)

    store.transact(work, write=True)


def _replace(
    tx: neo4j.ManagedTransaction, run: str, name: str, label: str, rows: "pd.Series | pd.DataFrame"
) -> None:
    if name not in WRITTEN_BACK:
        raise ValueError(f"{name!r} is not one of {WRITTEN_BACK}")
    tx.run(
        f"MATCH (n:{quoted(label)}:{OWN_LABEL}) WHERE n.{name}_run IS NOT NULL REMOVE n.{name}, n.{name}_run"
    )
    if name == "embedding":
        # This procedure stores 32-bit floats, half the size of a Cypher list.
        keep = f"WITH n, i CALL db.create.setNodeVectorProperty(n, '{name}', $values[i])"
    else:
        keep = f"SET n.{name} = $values[i] CREATE (r)-[:SCORED {{{name}: $values[i]}}]->(n)"
    text = (
        f"MATCH (r:{OWN_LABEL} {{uid: 'Run:' + $run}}) UNWIND range(0, size($uids) - 1) AS i "
        f"MATCH (n:{OWN_LABEL} {{uid: $uids[i]}}) SET n.{name}_run = $run {keep}"
    )
    size = _BATCH_CELLS // (rows.shape[1] if rows.ndim == 2 else 10)
    for start in range(0, len(rows), size):
        batch = rows.iloc[start : start + size]
        uids = [f"{label}:{key}" for key in batch.index]
        tx.run(text, run=run, uids=uids, values=batch.to_numpy().tolist()).consume()
