"""Tables worked out from the graph, kept on disk until a commit may have changed them.

Neo4j numbers all commits. Those of ours that :func:`declare` what they touch are also counted in the graph.
The difference between the two numbers moves with any other commit, by any client, and that empties the cache.
It outlasts a restart, but whatever takes the graph back to an earlier commit must :func:`clear` it.
"""

from __future__ import annotations

import hashlib
import secrets
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import pyarrow as pa
from filelock import FileLock

from cypher import statement
from kg.store import arrows
from kg.store.connection import Mark, Store

if TYPE_CHECKING:
    import neo4j
    import pandas as pd

T = TypeVar("T")

#: How many entries of one name stay, such as those of different days.
_KEPT = 3


class Version(NamedTuple):
    """Digests of the commits that declared nothing, and of the declared changes that matter to a reader."""

    undeclared: str
    declared: str


class Stamps(NamedTuple):
    """One moment of the graph: a digest of the undeclared commits, and each table's ``name=stamp``."""

    undeclared: str
    changes: list[str]

    def version(self, reads: Collection[str] | None) -> Version:
        read = [stamp for stamp in self.changes if reads is None or stamp.partition("=")[0] in reads]
        return Version(self.undeclared, digest(sorted(read)))

    def folder(self, home: Path) -> Path:
        return home / "cache" / self.undeclared


class Entry(NamedTuple):
    """What is kept. It depends on its ``key`` and on the tables that it ``reads``, by default all."""

    name: str
    key: object = None
    reads: Collection[str] | None = None

    def file(self, declared: str) -> str:
        return f"{self.name}.{declared}.{digest(self.key)}.arrow"


#: The stamps at the last mark that was seen.
_seen: dict[Mark, Stamps] = {}


@dataclass(frozen=True)
class _Declaring:
    fence: Callable[[neo4j.ManagedTransaction], None]
    tables: tuple[str, ...]

    def __call__(self, tx: neo4j.ManagedTransaction) -> None:
        declare(tx, *self.tables)
        self.fence(tx)


def frames(
    store: Store,
    name: str,
    key: object,
    make: Callable[[], Mapping[str, pd.DataFrame]],
    *,
    reads: Collection[str] | None = None,
) -> Mapping[str, pd.DataFrame]:
    """What ``make`` gives. That must depend on nothing but ``key`` and the facts, so on no score or note.

    If it ``reads`` only some labels and relationship types, it outlives changes to the others.
    """
    return kept(store, stamps(store), Entry(name, key, reads), make, pa.Table.from_pandas, pa.Table.to_pandas)


def table(
    store: Store, name: str, make: Callable[[], pa.Table], *, reads: Collection[str] | None = None
) -> pa.Table:
    """Likewise for one Arrow table, which is read without pandas."""
    entry = Entry(name, None, reads)
    return kept(store, stamps(store), entry, lambda: {name: make()}, lambda made: made, lambda read: read)[
        name
    ]


def declare(tx: neo4j.ManagedTransaction, *tables: str) -> None:
    """Say, once in a transaction, that it changes the facts of only these labels and relationship types."""
    tx.run(statement("store/declare"), tables=list(tables), stamp=secrets.token_hex(8)).consume()


def introduce(store: Store, names: Collection[str]) -> None:
    """Under the writers' lock, before the first use of properties, which would otherwise empty the cache."""

    def work(tx: neo4j.ManagedTransaction) -> None:
        tx.run(statement("store/introduce"), names=sorted(set(names))).consume()
        declare(tx)

    if in_use(store.home):
        store.transact(work, write=True)


@contextmanager
def changing(store: Store, *tables: str) -> Iterator[None]:
    """Under the writers' lock: :func:`declare` that of each write in the block. An inner block prevails."""
    outer = store.fence
    assert outer, "Only the holder of the writers' lock can speak for all its writes."
    if isinstance(outer, _Declaring):
        store.fence = _Declaring(outer.fence, tables)
    # Transactions that declare commit one at a time, which a first load has no reason to wait for.
    elif in_use(store.home):
        store.fence = _Declaring(outer, tables)
    try:
        yield
    finally:
        store.fence = outer


def version(store: Store, reads: Collection[str] | None = None) -> Version | None:
    """What stays equal while the facts do, or those that are read. None if that cannot be known."""
    now = stamps(store)
    return now.version(reads) if now else None


def stamps(store: Store) -> Stamps | None:
    if (mark := store.mark()) is None:
        return None
    if (found := _seen.get(mark)) is None:
        # This read waits for the marked commit. If the mark then stands, both tell of the same moment.
        count, changes = store.read(statement("store/declared"))[0]
        identity = store.read(statement("store/identity"))[0]["id"]
        if store.mark() != mark:
            return None
        found = Stamps(digest(identity, mark.transaction - count, arrows.CODE_DATE), changes)
        _seen.clear()
        _seen[mark] = found
    return found


def in_use(home: Path) -> bool:
    return any((home / "cache").glob("*/"))


def clear(home: Path, *, but: Path | None = None) -> None:
    for folder in (home / "cache").glob("*/"):
        if folder != but:
            shutil.rmtree(folder, ignore_errors=True)


def kept(
    store: Store,
    stamps: Stamps | None,
    entry: Entry,
    make: Callable[[], Mapping[str, T]],
    to_arrow: Callable[[T], pa.Table],
    from_arrow: Callable[[pa.Table], T],
) -> Mapping[str, T]:
    """``entry`` as it was kept at the moment of ``stamps``, or else what ``make`` gives."""
    if stamps is None:
        return make()
    now, folder = stamps.version(entry.reads), stamps.folder(store.home)
    path = folder / entry.file(now.declared)
    # Two processes that want one entry take turns, so that the work and its memory are needed once.
    with FileLock(folder.parent / f"{entry.name}.lock"):
        with suppress(FileNotFoundError):
            return {title: from_arrow(found) for title, found in arrows.read(path).items()}
        made = make()
        if version(store, entry.reads) == now:
            clear(store.home, but=folder)
            # With a full disk, the answer is still good.
            with suppress(OSError):
                arrows.write(path, ((title, to_arrow(part)) for title, part in made.items()))
                _thin_out(folder, entry.name, now)
        return made


def digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def _thin_out(folder: Path, name: str, now: Version) -> None:
    entries = sorted(folder.glob(f"{name}.*.arrow"), key=lambda file: file.stat().st_mtime)
    newest = [file for file in entries if now.declared in file.name][-_KEPT:]
    arrows.delete(set(entries) - set(newest))
