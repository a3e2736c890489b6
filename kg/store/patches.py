"""Kept tables of nodes or relationships, brought up to date by reading only what loads have touched.

A load notes Neo4j's numbers for all that it creates, changes or deletes, with the table's version before and
after. If such notes lead from a kept table to the present, only those rows are read again. They come from
Neo4j like any others, so a patched table is the one that a whole read would give.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kg.store import arrows, cache
from kg.store.connection import Store

#: By label or relationship type, lists of Neo4j's numbers.
Touched = dict[str, list[np.ndarray]]
#: The rows with these numbers, or with None all rows. The column ``number`` has each one's.
Fetch = Callable[[np.ndarray | None], pa.Table]

#: How many loads a kept table may fall behind.
_MOST_NOTES = 40


@contextmanager
def noting(store: Store) -> Iterator[Touched]:
    """Under the writers' lock. For each table that it names, the block must add all that it touches."""
    touched: Touched = defaultdict(list)
    before = cache.stamps(store) if cache.in_use(store.home) else None
    yield touched
    if not (before and touched):
        return
    after = cache.stamps(store)
    if not after or after.undeclared != before.undeclared:
        return
    folder = after.folder(store.home)
    for name, numbers in touched.items():
        old, new = (stamps.version([name]).declared for stamps in (before, after))
        # Without the note, the table is read whole.
        with suppress(OSError):
            note = pa.table({"number": np.concatenate(numbers)})
            arrows.write(folder / f"touched-{name}.{old}.{new}", [("touched", note)])
            notes = sorted(folder.glob(f"touched-{name}.*"), key=lambda path: path.stat().st_mtime)
            arrows.delete(notes[:-_MOST_NOTES])


def table(
    store: Store,
    stamps: cache.Stamps | None,
    entry: cache.Entry,
    fetch: Fetch,
    arrange: Callable[[pa.Table], pa.Table],
) -> pa.Table:
    """The one table that ``entry`` reads, in the order that ``arrange`` gives its rows."""

    def make() -> dict[str, pa.Table]:
        rows = _patched(stamps.folder(store.home), stamps, entry, fetch) if stamps else None
        return {entry.name: arrange(fetch(None) if rows is None else rows)}

    return cache.kept(store, stamps, entry, make, lambda made: made, lambda read: read)[entry.name]


def _patched(folder: Path, stamps: cache.Stamps, entry: cache.Entry, fetch: Fetch) -> pa.Table | None:
    assert entry.reads
    (name,) = entry.reads
    notes = {path.name.split(".")[2]: path for path in folder.glob(f"touched-{name}.*")}
    version, touched = stamps.version(entry.reads).declared, []
    with suppress(OSError):
        while note := notes.pop(version, None):
            touched.append(arrows.read(note)["touched"]["number"].to_numpy())
            version = note.name.split(".")[1]
            if (earlier := folder / entry.file(version)).exists():
                old, numbers = arrows.read(earlier)[entry.name], np.unique(np.concatenate(touched))
                if len(numbers) > len(old):
                    return None
                untouched = pc.invert(pc.is_in(old["number"], pa.array(numbers)))
                return pa.concat_tables([old.filter(untouched), fetch(numbers)])
    return None
