"""The writers' lock, under which loads and write-backs take turns."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import neo4j

from cypher import statement
from kg.store.connection import Store


@contextmanager
def locked(store: Store) -> Iterator[None]:
    """Wait for other loads and write-backs, and keep them out meanwhile."""
    store.write(statement("store/constraint"))
    with store.explained():
        session = store.session()
        try:
            session.begin_transaction().run(statement("store/lock")).consume()
            store.pinned = True
            yield
        finally:
            store.pinned = False
            # A lost connection has released the lock already.
            with suppress(neo4j.exceptions.DriverError):
                session.close()
    # After a first load, since an index is built faster in one go than node by node.
    for name in ("company_index", "bond_index"):
        store.write(statement(f"store/{name}"))
