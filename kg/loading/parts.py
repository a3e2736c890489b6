"""The stored parts of the sources' claims, of which a change takes only some rows.

Neo4j keeps the parts. The workspace has a copy of each large one, with its keys, in a form that is read
a few rows at a time. A copy cannot go stale, since a part never changes. It may be deleted at any time.
"""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from kg.facts.claims import conform
from kg.facts.ties import lots
from kg.loading.keys import Keys, keys_of
from kg.schema import RELATIONS
from kg.server import folders
from kg.store import arrows, cache, ledger
from kg.store.connection import Store
from kg.store.ledger import Source

#: A part of fewer rows comes from Neo4j each time. A copy is packed in batches of so many.
_BATCH = 2048


@dataclass(frozen=True, eq=False)
class Part:
    uid: str
    source: Source
    keys: Keys
    claims: pa.Table | pa.ipc.RecordBatchFileReader

    def __len__(self) -> int:
        return len(self.keys["day"])

    def take(self, rows: np.ndarray) -> pa.Table:
        """``rows`` are in ascending order."""
        if isinstance(self.claims, pa.Table):
            return self.claims if len(rows) == len(self) else self.claims.take(rows)
        batches, starts = np.unique(rows // _BATCH, return_index=True)
        taken = [
            self.claims.get_batch(batch).take(some)
            for batch, some in zip(batches.tolist(), np.split(rows % _BATCH, starts)[1:], strict=True)
        ]
        return pa.Table.from_batches(taken, self.claims.schema).combine_chunks()


class Parts:
    """Each is fetched once, until its kind is forgotten."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.folder = store.home / folders.CLAIMS / cache.digest(arrows.CODE_DATE)
        self._stored: dict[str, dict[str, list[Part]]] = defaultdict(dict)
        self._fresh: dict[str, dict[str, list[Part]]] = defaultdict(dict)

    def add(self, source: Source, claims: Mapping[str, pd.DataFrame]) -> None:
        """Take in a file that was just read, and is not stored yet."""
        for kind, frame in claims.items():
            self._fresh[kind][source.id] = [
                Part(uid, source, keys_of(kind, table), table) for uid, table in ledger.cut(frame)
            ]

    def stage(self, source: Source) -> None:
        """Store a source that was added."""
        parts = [(kind, part) for kind, some in self._fresh.items() for part in some.get(source.id, ())]
        ledger.stage(self.store, source, ((kind, part.uid, part.claims) for kind, part in parts))
        for kind, part in parts:
            self._copied(kind, part)

    def of(self, kind: str, sources: Iterable[Source]) -> list[Part]:
        """The parts of one kind, in the order of ``sources``."""
        having = [source for source in sources if kind in source.columns]
        stored, fresh = self._stored[kind], self._fresh[kind]
        if lacking := {each.id: each for each in having if each.id not in stored and each.id not in fresh}:
            stored |= {key: [] for key in lacking}
            for part in sorted(self._fetch(kind, lacking), key=lambda part: part.uid):
                stored[part.source.id].append(part)
        return [part for source in having for part in (fresh if source.id in fresh else stored)[source.id]]

    def forget(self, kind: str) -> None:
        self._stored.pop(kind, None)

    def sweep(self, sources: Collection[Source]) -> None:
        """Delete all but the copies of ``sources``. What was taken out must not linger on the disk."""
        ids = {source.id for source in sources}
        arrows.delete(path for path in self.folder.glob("*.*.*.*") if path.name.partition(".")[0] not in ids)
        for other in set(self.folder.parent.glob("*")) - {self.folder}:
            shutil.rmtree(other, ignore_errors=True)

    def _fetch(self, kind: str, sources: Mapping[str, Source]) -> Iterator[Part]:
        copies = {part.uid: part for part in self._copies(kind, sources)}
        # A year of daily files has hundreds of small parts. Those with the same columns get keys in one go.
        small: dict[pa.Schema, list[tuple[str, Source, pa.Table]]] = defaultdict(list)
        for uid, key, data in ledger.claims(self.store, sources, kind, but=copies):
            if data is None:
                yield copies[uid]
                continue
            table = pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
            table = table if sources[key].format > 1 else _from_format_1(kind, table)
            if len(table) < _BATCH:
                small[table.schema.remove_metadata()].append((uid, sources[key], table))
            else:
                yield self._copied(kind, Part(uid, sources[key], keys_of(kind, table), table))
        for alike in small.values():
            keys, start = keys_of(kind, pa.concat_tables(table for _, _, table in alike)), 0
            for uid, source, table in alike:
                own = {name: values[start : start + len(table)] for name, values in keys.items()}
                yield Part(uid, source, own, table)
                start += len(table)

    def _copies(self, kind: str, sources: Mapping[str, Source]) -> Iterator[Part]:
        for path in self.folder.glob(f"*.{kind}.*.keys"):
            if source := sources.get(path.name.partition(".")[0]):
                with suppress(OSError, KeyError, pa.ArrowException):
                    yield _opened(path, source)

    def _copied(self, kind: str, part: Part) -> Part:
        """``part`` as its copy, which takes no memory. With a full disk, Neo4j still has it."""
        if len(part) < _BATCH:
            return part
        path = self.folder / f"{part.source.id}.{kind}.{part.uid.partition(':')[2]}.keys"
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with suppress(OSError):
            with (
                arrows.drafted(path.with_suffix(".rows"), lasting=True) as file,
                pa.ipc.new_file(file, part.claims.schema, options=options) as packed,
            ):
                packed.write_table(part.claims.combine_chunks(), _BATCH)
            arrows.write(path, [("keys", pa.table(dict(part.keys)))], lasting=True)
            return _opened(path, part.source)
        return part


def together(kind: str, taken: Sequence[tuple[Part, np.ndarray]]) -> pd.DataFrame:
    """Some rows of each of some parts, as one frame."""
    tables = [part.take(rows).replace_schema_metadata() for part, rows in taken if len(rows)]
    if not tables:
        return conform(kind, pd.DataFrame(), whole=True)
    return conform(kind, pa.concat_tables(tables, promote_options="permissive").to_pandas(use_threads=False))


def _opened(path: Path, source: Source) -> Part:
    keys = arrows.read(path)["keys"]
    with pa.memory_map(str(path.with_suffix(".rows"))) as file:
        claims = pa.ipc.open_file(file.read_buffer(), options=pa.ipc.IpcReadOptions(use_threads=False))
    uid = f"Claims:{path.name.split('.')[2]}"
    return Part(uid, source, {name: keys[name].to_numpy() for name in keys.column_names}, claims)


def _from_format_1(kind: str, table: pa.Table) -> pa.Table:
    claims = table.to_pandas()
    if kind == "HOLDS":
        # Each lot carried the total of its position.
        claims = claims.drop_duplicates().assign(lot=lambda rows: lots(rows["tail"]))
    elif kind in RELATIONS and (listed_by := RELATIONS[kind].listed_by):
        in_passing = claims["weak"] | (claims["controls"].notna() if "controls" in claims else False)
        claims = claims.assign(listed_by=pd.Series(listed_by, index=claims.index).mask(in_passing))
    return pa.Table.from_pandas(claims, preserve_index=False)
