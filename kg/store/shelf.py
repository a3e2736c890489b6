"""The pieces of daily figures. Neo4j keeps them, and the workspace has a copy of each under its digest.

A copy cannot go stale, since other contents have another name. The folder may be deleted at any time.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa

from cypher import statement
from kg.daily.pieces import Piece
from kg.errors import StoreError
from kg.language import t
from kg.store import arrows, ledger
from kg.store.connection import Store
from kg.store.ledger import Shelved, Source
from kg.store.reader import Reader

FOLDER = "daily"


def shelved(pieces: Mapping[str, Sequence[Piece]]) -> list[Shelved]:
    """What a source records of its pieces, which are given by kind."""
    return [
        Shelved(kind, piece.digest, str(piece.first), str(piece.last), piece.rows, piece.data.size)
        for kind, some in pieces.items()
        for piece in some
    ]


class Shelf:
    def __init__(self, store: Store, fresh: Iterable[Piece] = ()) -> None:
        """``fresh`` are the pieces of files that were just read."""
        self._store, self.folder = store, store.home / FOLDER
        self._data = {piece.digest: piece.data for piece in fresh}

    def pieces(self, sources: Iterable[Source], kind: str) -> list[Piece]:
        """The pieces of one kind, in the order of their files' names."""
        return [
            self.piece(source, entry)
            for source in sorted(sources, key=lambda source: (source.name, source.id))
            for entry in source.pieces
            if entry.kind == kind
        ]

    def piece(self, source: Source, entry: Shelved) -> Piece:
        first, last = map(date.fromisoformat, (entry.first, entry.last))
        data = self._data.get(entry.digest) or self._copy(entry) or self._fetched(source, entry)
        return Piece(data, entry.digest, first, last, entry.rows, source.name, source.exported)

    def stage(self, source: Source) -> None:
        """Store the pieces of a source that is staged."""
        for entry in source.pieces:
            data = self._data[entry.digest]
            part = {"uid": ledger.part_uid(), "kind": entry.key, "data": data.to_pybytes()}
            self._store.write(statement("store/put_claims"), id=source.id, parts=[part])
            self.keep(f"{entry.digest}.parquet", data)

    def keep(self, name: str, data: pa.Buffer) -> None:
        """Write a file that appears whole or not at all. With a full disk, Neo4j still has the pieces."""
        draft = self.folder / f"{name}.{os.getpid()}"
        with suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            draft.write_bytes(data)
            draft.replace(self.folder / name)

    def sweep(self, sources: Iterable[Source], but: Iterable[Path] = ()) -> None:
        """Delete all but the pieces of ``sources``. What was taken out must not linger on the disk."""
        kept = {f"{entry.digest}.parquet" for source in sources for entry in source.pieces}
        kept |= {path.name for path in but}
        arrows.delete(path for path in self.folder.glob("*") if path.name not in kept)

    def _copy(self, entry: Shelved) -> pa.Buffer | None:
        """Mapped and not read, so that a snapshot costs nothing for its prices and outlives an unload."""
        with suppress(OSError), pa.memory_map(str(self.folder / f"{entry.digest}.parquet")) as file:
            return file.read_buffer() if file.size() == entry.size else None
        return None

    def _fetched(self, source: Source, entry: Shelved) -> pa.Buffer:
        rows = ledger.claims(self._store, [source.id], entry.key)
        if not rows:
            raise StoreError(
                t(
                    "The graph no longer has the figures of {name}. Run this again, or unload that file.",
                    name=source.name,
                )
            )
        data = pa.py_buffer(rows[0]["data"])
        self.keep(f"{entry.digest}.parquet", data)
        return self._copy(entry) or data


@dataclass(frozen=True)
class Bonds:
    """The bonds of the graph at one moment."""

    #: Neo4j's own number for each id.
    numbers: pd.Series
    #: The id for each code, such as those of a bond's other listings.
    codes: pd.Series

    @classmethod
    def read(cls, store: Store) -> "Bonds":
        bonds = Reader(store).nodes("Bond", {"codes": "texts"}, "codes")
        ids, codes = pd.Index(bonds["id"].to_pandas()).rename(None), bonds["codes"].combine_chunks()
        listed = pd.Series(
            ids[codes.value_parent_indices().to_numpy()], index=pd.Index(codes.flatten().to_pandas())
        )
        others = listed[listed.index != listed.array]
        return cls(pd.Series(bonds["number"].to_numpy(), index=ids), pd.concat([ids.to_series(), others]))
