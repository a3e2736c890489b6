"""The writers' lock, under which loads and write-backs take turns.

The lock is an open transaction, so Neo4j frees it when its holder dies. Neo4j also frees it when that one
connection drops, or an administrator ends it, while the holder writes on. So each of the holder's
transactions ends by entering a gate and then making sure of the lock, and stays in the gate until it has
committed. A new holder first passes through every gate. An earlier holder's transaction has therefore
either committed before the new one reads anything, or never will.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from itertools import cycle

import neo4j
from neo4j.exceptions import DriverError, Neo4jError

from cypher import statement
from kg.errors import StoreError
from kg.language import t
from kg.schema import LATEST, RELATIONS, STORED_NODES, WRITTEN_BACK
from kg.store.connection import Store
from kg.store.ledger import Source

#: Several, so that the holder's own transactions can commit side by side.
_GATES = list(range(4))
_NAMES = {
    "labels": [*STORED_NODES, "Issuer", "Run", "Lock"],
    "types": [*RELATIONS, "SCORED"],
    "properties": [
        *(name for kind in STORED_NODES.values() for name in kind.properties),
        *(name for kind in RELATIONS.values() for name in kind.properties),
        *(field.name for field in fields(Source)),
        *(*WRITTEN_BACK, *LATEST, "until", "history", "declared", "changes", "taken"),
    ],
}


@contextmanager
def locked(store: Store) -> Iterator[None]:
    """Wait for other loads and write-backs, and keep them out meanwhile.

    Indexes cannot be made under the lock, since Neo4j lets no such transaction enter a gate.
    """
    with store.turn:
        store.write(statement("store/constraint"))
        with store.explained():
            session = store.session()
            try:
                # A timeout of 0 is none, and overrides the server's db.transaction.timeout.
                holder = session.begin_transaction(timeout=0)
                holder.run(statement("store/lock")).consume()
                store.fence = _Fence(holder)
                store.write(statement("store/gates"), gates=_GATES)
                yield
            finally:
                store.fence = None
                # A lost connection or an ended transaction has released the lock already.
                with suppress(DriverError, Neo4jError):
                    session.close()
                store.keep_receipt()
        # After a first load, since an index is built faster in one go than node by node.
        if not store.indexed:
            for name in ("company_index", "bond_index", "position_index"):
                store.write(statement(f"store/{name}"))
            store.write(statement("store/names"), **_NAMES)
            store.indexed = True


class _Fence:
    """Lets a transaction commit only while ``holder``, which has the lock, is still open."""

    def __init__(self, holder: neo4j.Transaction) -> None:
        self._holder = holder
        self._gates = cycle(_GATES)
        self._asking = threading.Lock()

    def __call__(self, tx: neo4j.ManagedTransaction) -> None:
        tx.run(statement("store/gates"), gates=[next(self._gates)]).consume()
        try:
            with self._asking:
                self._holder.run("RETURN 1").consume()
        except (DriverError, Neo4jError) as error:
            raise StoreError(
                t(
                    "Neo4j took the writers' lock away from this command, which has therefore stopped "
                    "writing. Run it again."
                )
            ) from error
