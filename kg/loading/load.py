"""Loading and unloading files.

Every file is read and checked before anything is written. Its claims are then stored, the file is marked
as on its way in, the graph is changed, and the mark is cleared. A load that dies in between leaves the mark:
no snapshot is taken while it stands, and the next load or unload finishes the work first.
"""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from kg.errors import InputError
from kg.loading.change import Change, Counts
from kg.loading.inputs import Found, Input, Options, Reading, find_inputs
from kg.memory import require_room
from kg.readers.table import Understanding
from kg.store import cache, ledger
from kg.store.connection import Store
from kg.store.lock import locked
from kg.store.size import require_room_for_graph

log = logging.getLogger(__name__)

#: A change reads what all loaded files say of the firms and bonds.
_BYTES = {"relationships": 250}


@dataclass(frozen=True)
class LoadReport:
    #: How each sheet and column was understood.
    tables: list[Understanding]
    #: What was ignored or assumed, a sentence each.
    notes: list[str]
    #: By node label and relationship type. Empty for a dry run.
    counts: Mapping[str, Counts]
    seconds: float

    @property
    def total(self) -> Counts:
        return Counts(
            *(sum(column) for column in zip(*(asdict(c).values() for c in self.counts.values()), strict=True))
        )

    def mapping(self) -> str:
        """A mapping file that says what was understood, to edit and pass back."""
        from kg.readers.mapping import offer

        return offer(self.tables)

    def summary(self) -> dict[str, Any]:
        return {**asdict(self.total), **asdict(self)}


def preview(given: Sequence[Input], options: Options) -> LoadReport:
    """Read and check the files, with no database."""
    began = time.perf_counter()
    inputs, notes = find_inputs(given, options)
    require_room("Reading these files", sum(map(Found.memory, inputs)), "read a few at a time")
    return _report([found.read(options, []) for found in inputs], notes, {}, began)


def load(store: Store, given: Sequence[Input], options: Options) -> LoadReport:
    began = time.perf_counter()
    inputs, notes = find_inputs(given, options)
    require_room_for_graph(store, "Loading these files", _BYTES, sum(map(Found.memory, inputs)))
    known = [source for source in ledger.sources(store) if source.state in ("adding", "loaded")]
    readings = [found.read(options, known) for found in inputs]
    # Two copies of a file are one source, named after the first in the alphabet.
    unique = {r.source.id: r for r in sorted(readings, key=lambda r: r.source.name, reverse=True) if r.claims}
    if not unique:
        raise InputError(
            f"Nothing to load. {' '.join(notes + [n for r in readings for n in r.notes])}".strip()
        )
    with locked(store):
        sources = _recover(store)
        new = [reading for key, reading in unique.items() if key not in {source.id for source in sources}]
        for reading in new:
            ledger.stage(store, reading.source, reading.claims)
        replaced = [old for old in sources if any(_replaces(reading.source, old) for reading in new)]
        notes += [
            f"{old.name} was loaded before with another date or mapping; this load replaces that."
            for old in replaced
        ]
        fresh = {key: reading.claims for key, reading in unique.items()}
        counts = _change(store, sources, [reading.source for reading in new], replaced, fresh)
    return _report(readings, notes, counts, began)


def unload(store: Store, names: Sequence[str]) -> LoadReport:
    """Take out the sources with these names or ids, as if they had never been loaded."""
    began = time.perf_counter()
    require_room_for_graph(store, "Unloading", _BYTES)
    with locked(store):
        sources = _recover(store)
        chosen = {source.id: source for name in names for source in [_named(sources, name)]}
        return _report([], [], _change(store, sources, [], list(chosen.values()), {}), began)


def _named(sources: list[ledger.Source], name: str) -> ledger.Source:
    base = Path(name).name
    found = [source for source in sources if base in (source.name, source.id)]
    if not found:
        raise InputError(f"No file named {name!r} is loaded. `kg sources` lists them.")
    if len(found) > 1:
        choices = ", ".join(f"{source.id} (as of {source.exported})" for source in found)
        raise InputError(f"{len(found)} files are named {base!r}. Give the id of one: {choices}.")
    return found[0]


def _replaces(new: ledger.Source, old: ledger.Source) -> bool:
    """Whether ``new`` is the same export, read with a corrected mapping or now given its date."""
    return new.digest == old.digest and (not old.stated or new.exported == old.exported)


def _recover(store: Store) -> list[ledger.Source]:
    """Finish what an interrupted load began, and return the sources that are then loaded."""
    sources = ledger.sources(store)
    staged, adding, loaded, removing = (
        [source for source in sources if source.state == state]
        for state in ("staged", "adding", "loaded", "removing")
    )
    ledger.move(store, {None: [source.id for source in staged]})
    if adding or removing:
        log.info("Finishing an interrupted load first")
        _change(store, loaded + removing, adding, removing, {}, resumed=True)
    return loaded + [replace(source, state="loaded") for source in adding]


def _change(
    store: Store,
    before: list[ledger.Source],
    adding: list[ledger.Source],
    removing: list[ledger.Source],
    fresh: Mapping[str, Mapping[str, pd.DataFrame]],
    *,
    resumed: bool = False,
) -> dict[str, Counts]:
    coming, going = [source.id for source in adding], [source.id for source in removing]
    ledger.move(store, {"adding": coming, "removing": going})
    after = [source for source in before if source.id not in going] + adding
    counts = Change(store, before, after, fresh, resumed).apply()
    ledger.move(store, {"loaded": coming, None: going})
    if going:
        # What was taken out must not linger on the disk.
        cache.clear(store.home)
    return counts


def _report(
    readings: list[Reading], notes: list[str], counts: Mapping[str, Counts], began: float
) -> LoadReport:
    return LoadReport(
        tables=[table for reading in readings for table in reading.tables],
        notes=notes + [note for reading in readings for note in reading.notes],
        counts=counts,
        seconds=time.perf_counter() - began,
    )
