"""The record of which files are loaded and what each one says. The graph is derived from this record."""

import json
import logging
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from functools import cached_property
from io import BytesIO
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from uuid import uuid4

import neo4j

from cypher import statement
from kg.errors import StoreError
from kg.identity import undated_name
from kg.language import phrase, t
from kg.schema import DAILY, FORMAT_VERSION
from kg.store.connection import Store
from kg.values import native

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

log = logging.getLogger(__name__)

State = Literal["staged", "adding", "loaded", "removing"]
Edition = Literal["correction", "complete", "part", "addition"]

UNNAMED = "DataFrame"
EMPTY = phrase("The graph is empty. Load your files with `kg load PATH`, or try `kg demo`.")
_PART_ROWS = 250_000
_BYTES_AT_ONCE = 4_000_000
_AS_JSON = ("columns", "findings", "pieces")


class Shelved(NamedTuple):
    """One piece of a source's daily figures. See ``kg.store.shelf``."""

    kind: str
    digest: str
    #: Its first and last day, as ISO dates.
    first: str
    last: str
    rows: int
    #: In bytes.
    size: int

    @property
    def key(self) -> str:
        """The ``kind`` of the ``Claims`` node that holds it."""
        return f"{self.kind} {self.digest}"


@dataclass(frozen=True)
class Source:
    """A file, folder or DataFrame that was loaded."""

    id: str
    name: str
    #: Of the contents.
    digest: str
    #: The day of the export: ``--as-of``, else a date in the file, else the day it was first loaded.
    exported: date
    #: Whether ``exported`` came from ``--as-of``.
    stated: bool
    #: When the file was saved.
    modified: float
    #: The format of the release that read it. Format 1 misread some files, and kept no editions.
    format: int = 1
    #: The folder that held it; empty if that is not known.
    folder: str = ""
    #: The kinds of table in it.
    kinds: list[str] = field(default_factory=list)
    #: A digest of how its columns were read.
    reading: str = ""
    #: The fund that ``--fund`` named.
    fund: str | None = None
    #: What its lists are to those of other days, if the user said so or their contents showed it.
    edition: Edition | None = None
    #: Whether ``edition`` came from ``--edition``.
    edition_stated: bool = False
    #: The ids of the sources that it corrects. They count for nothing while it is loaded.
    corrects: list[str] = field(default_factory=list)
    #: The first and the last day for which this file has all defaults, if it lists defaults.
    defaults_from: date | None = None
    defaults_until: date | None = None
    #: The columns of its claims, by node label or relationship type.
    columns: Mapping[str, list[str]] = field(default_factory=dict)
    #: What in this file would spoil a model, as fields of ``kg.findings.Finding``.
    findings: list[dict[str, str]] = field(default_factory=list)
    #: Its valuations and market series.
    pieces: list[Shelved] = field(default_factory=list)
    #: In bytes. A file of the same place, size and time of saving is taken to be unchanged.
    size: int = 0
    #: A digest of the mapping and the label with which it was read.
    asked: str = ""
    rows: int = 0
    state: State = "staged"

    @property
    def is_daily(self) -> bool:
        """Whether it has nothing but valuations and market series."""
        return bool(self.pieces) and set(self.columns) <= set(DAILY)

    @cached_property
    def series(self) -> str:
        """What the editions of one file have in common. Frames with no name are no editions of each other."""
        if self.name == UNNAMED:
            return self.digest
        series = undated_name(PurePath(self.name).stem).casefold()
        return f"{series} in {undated_name(self.folder)}" if self.edition == "part" else series


def in_force(loaded: Sequence[Source]) -> list[Source]:
    """The sources that no other corrects."""
    corrected = {key for source in loaded for key in source.corrects}
    return [source for source in loaded if source.id not in corrected]


def revision(store: Store) -> int:
    """A number that grows whenever the facts change; 0 before the first load."""
    rows = store.read(statement("store/state"))
    if rows and rows[0]["format"] > FORMAT_VERSION:
        raise StoreError(
            t(
                "This graph has format {found}, and this creditgraph reads up to format {most}. "
                "Upgrade creditgraph.",
                found=rows[0]["format"],
                most=FORMAT_VERSION,
            )
        )
    return rows[0]["revision"] if rows else 0


def revise(tx: neo4j.ManagedTransaction) -> None:
    tx.run(statement("store/revise"), format=FORMAT_VERSION)


def sources(store: Store) -> list[Source]:
    """Every source in any state, by name."""
    found = [native(row["source"]) for row in store.read(statement("store/sources"))]
    read = [
        Source(
            **{key: value for key, value in row.items() if key not in ("uid", *_AS_JSON)},
            columns=json.loads(row["columns"]),
            findings=json.loads(row["findings"]),
            pieces=[Shelved(*piece) for piece in json.loads(row.get("pieces", "[]"))],
        )
        for row in found
    ]
    return [_with_first_default(store, source) for source in read]


def _with_first_default(store: Store, source: Source) -> Source:
    """Format 1 recorded only where a list of defaults ends. Its claims show where it begins."""
    if source.defaults_from or not source.defaults_until:
        return source
    import pandas as pd

    parts = (pd.read_parquet(BytesIO(row["data"])) for row in claims(store, [source.id], "DefaultEvent"))
    days = [part["date"].min().date() for part in parts]
    return replace(source, defaults_from=min(days, default=None))


def part_uid() -> str:
    """A part never changes, and no other has had its uid."""
    return f"Claims:{uuid4()}"


def cut(claims: "pd.DataFrame") -> Iterator[tuple[str, "pa.Table"]]:
    """One kind of claim in the parts in which it is stored, each with a new uid."""
    import pyarrow as pa

    table = pa.Table.from_pandas(claims, preserve_index=False, nthreads=1)
    for start in range(0, len(table), _PART_ROWS):
        yield part_uid(), table.slice(start, _PART_ROWS)


def stage(store: Store, source: Source, parts: Iterable[tuple[str, str, "pa.Table"]]) -> None:
    """Store a source without changing the graph. Each part has its kind, its uid and its claims."""
    import pyarrow.parquet as pq

    texts = {name: json.dumps(getattr(source, name)) for name in _AS_JSON}
    store.write(statement("store/put_source"), source=asdict(source) | texts)
    waiting: list[dict[str, Any]] = []
    for kind, uid, table in parts:
        if sum(len(part["data"]) for part in waiting) > _BYTES_AT_ONCE:
            store.write(statement("store/put_claims"), id=source.id, parts=waiting)
            waiting = []
        pq.write_table(table, data := BytesIO(), compression="zstd")
        waiting.append({"uid": uid, "kind": kind, "data": data.getvalue()})
    if waiting:
        store.write(statement("store/put_claims"), id=source.id, parts=waiting)


def claims(store: Store, ids: Collection[str], kind: str, but: Collection[str] = ()) -> list[neo4j.Record]:
    """The ``uid``, the source's ``id`` and the Parquet ``data`` of each stored part of one kind.

    The parts whose uids are in ``but`` come without their data.
    """
    return store.read(statement("store/claims"), ids=list(ids), kind=kind, but=list(but))


def move(store: Store, changes: Mapping[State | None, Collection[str]]) -> None:
    """Give sources new states in one transaction. The state None forgets them."""

    def work(tx: neo4j.ManagedTransaction) -> None:
        for state, ids in changes.items():
            if ids:
                text = statement("store/set_state" if state else "store/drop_sources")
                tx.run(text, ids=list(ids), state=state)
        revise(tx)

    if any(changes.values()):
        store.transact(work, write=True)
