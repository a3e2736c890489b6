"""Writing a change so that an interruption loses nothing and wedges nothing.

The sources are marked as on their way in or out, the graph is changed, and the marks are cleared. While a
mark stands no snapshot is taken. The next load finishes the work, or undoes it if it cannot be finished.
"""

import logging
from collections.abc import Sequence
from contextlib import suppress

import neo4j

from kg.errors import CreditGraphError, StoreError
from kg.language import joined, t
from kg.loading.change import Change
from kg.loading.latest import Latest
from kg.loading.parts import Parts
from kg.loading.steps import Step, write
from kg.store import cache, ledger
from kg.store.connection import Store
from kg.store.ledger import Source, in_force
from kg.store.shelf import Shelf

log = logging.getLogger(__name__)

_FAILURES = (neo4j.exceptions.Neo4jError, CreditGraphError)


def write_or_undo(
    change: Change, steps: list[Step], adding: Sequence[Source], removing: Sequence[Source]
) -> None:
    """A load that Neo4j refuses half way is taken back at once, if the server still lets us."""
    try:
        carry_out(change, steps, adding, removing)
    except _FAILURES as error:
        undone = None
        with suppress(*_FAILURES):
            undone = undo(change.parts.store, error)
        if undone:
            raise StoreError(undone) from error
        raise


def carry_out(
    change: Change, steps: list[Step], adding: Sequence[Source], removing: Sequence[Source]
) -> None:
    store = change.parts.store
    coming, going = [source.id for source in adding], [source.id for source in removing]
    bonds_change = change.resumed or any(
        step.kind == "Bond" and len(step.stale) + len(step.wanted) for step in steps
    )
    latest = Latest(store, change.before, change.after, bonds_change=bonds_change)
    ledger.move(store, {"adding": coming, "removing": going})
    write(store, steps)
    latest.write(resumed=change.resumed)
    ledger.move(store, {"loaded": coming, None: going})
    if coming or going:
        loaded = ledger.sources(store)
        Shelf(store).sweep(loaded, but=latest.summaries(with_earlier=not going))
        change.tidy(loaded)
    if going:
        # What was taken out must not linger on the disk.
        cache.clear(store.home)


def recover(store: Store) -> list[str]:
    """Leave no source unfinished, and return a note if a load had to be undone."""
    if all(source.state == "loaded" for source in ledger.sources(store)):
        return []
    ledger.move(store, {None: [source.id for source in _in_state(store, "staged")]})
    adding = _in_state(store, "adding")
    if adding or _in_state(store, "removing"):
        log.info(t("Finishing an interrupted load first"))
        try:
            _resume(store)
        except _FAILURES as error:
            if not adding:
                raise
            return [undo(store, error)]
    return []


def undo(store: Store, cause: Exception | None = None) -> str:
    """Take back an unfinished load, and return a sentence that says so."""
    adding, removing = _in_state(store, "adding"), _in_state(store, "removing")
    ledger.move(store, {"removing": [each.id for each in adding], "adding": [each.id for each in removing]})
    _resume(store)
    files = joined(source.name for source in adding)
    if not cause:
        return t("The unfinished load of {files} was undone.", files=files)
    why = " ".join(str(getattr(cause, "message", cause)).split())[:200]
    return t("The unfinished load of {files} was undone: {why}", files=files, why=why)


def _resume(store: Store) -> None:
    adding, loaded, removing = (_in_state(store, state) for state in ("adding", "loaded", "removing"))
    change = Change(Parts(store), in_force(loaded + removing), in_force(loaded + adding), resumed=True)
    carry_out(change, change.plan(), adding, removing)


def _in_state(store: Store, state: str) -> list[Source]:
    return [source for source in ledger.sources(store) if source.state == state]
