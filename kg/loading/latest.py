"""Each bond's newest valuation, on its node."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kg.columns import positions
from kg.daily.codes import bonds_of
from kg.daily.pieces import SCHEMAS
from kg.daily.settling import as_numbers, grade_names, settle
from kg.loading.versions import same
from kg.schema import LATEST, VALUATIONS
from kg.store.connection import Store
from kg.store.ledger import Shelved, Source
from kg.store.shelf import Bonds, Shelf
from kg.store.writer import Writer

_LEVELS = ("price", "yield", "spread")
_NO_ROWS = pa.schema(
    [*SCHEMAS[VALUATIONS], ("exported", pa.timestamp("s")), ("source", pa.string())]
).empty_table()
_ROWS_AT_ONCE = 1_000_000


class Latest:
    """Make it before a change is written, and call ``write`` after."""

    def __init__(
        self, store: Store, before: Sequence[Source], after: Sequence[Source], *, bonds_change: bool
    ) -> None:
        self._store, self._shelf = store, Shelf(store)
        self._sides = [_valuations(sources) for sources in (before, after)]
        self._bonds_change = bonds_change
        due = any(self._sides) and (bonds_change or self._sides[0].keys() != self._sides[1].keys())
        #: None if no bond's valuation can change.
        self.bonds = Bonds.read(store) if due else None

    def write(self, *, resumed: bool) -> None:
        """With ``resumed``, the nodes may have any part of the difference already."""
        if self.bonds is None:
            return
        old = _on_nodes(self._newest(self._sides[0]), self.bonds)
        self.bonds = Bonds.read(self._store) if self._bonds_change else self.bonds
        old = old.reindex(self.bonds.numbers.index)
        new = _on_nodes(self._newest(self._sides[1]), self.bonds)
        differs = pd.DataFrame(
            {name: ~same(old[name], new[name]) | resumed for name in LATEST}, index=new.index
        )
        wanted = new.loc[differs.any(axis="columns"), differs.any()]
        Writer(self._store).set_properties(wanted.set_axis(self.bonds.numbers[wanted.index]).sort_index())

    def summaries(self, *, with_earlier: bool) -> list[Path]:
        """The files worth keeping for the next change. The earlier makes it quick to take this one back."""
        return [self._shelf.folder / _name(side) for side in self._sides[not with_earlier :]]

    def _newest(self, pieces: dict[str, tuple[Source, Shelved]]) -> pa.Table:
        """The rows of each code's last day. They are kept as a summary, so one more day costs one day."""
        rows, covered = self._summary(pieces)
        waiting, lacking = [], [pieces[tag] for tag in pieces if tag not in covered]
        for source, entry in lacking:
            table = self._shelf.piece(source, entry).read()
            table = table.append_column(
                "exported", pa.repeat(pd.Timestamp(source.exported).as_unit("s"), len(table))
            )
            waiting.append(
                table.append_column("source", pa.repeat(source.name, len(table))).cast(rows.schema)
            )
            if sum(map(len, waiting)) >= _ROWS_AT_ONCE:
                rows, waiting = _last_days(pa.concat_tables([rows, *waiting])), []
        if lacking:
            rows, sink = _last_days(pa.concat_tables([rows, *waiting])), pa.BufferOutputStream()
            pq.write_table(rows.replace_schema_metadata({"pieces": json.dumps(list(pieces))}), sink)
            self._shelf.keep(_name(pieces), sink.getvalue())
        return rows

    def _summary(self, pieces: dict[str, tuple[Source, Shelved]]) -> tuple[pa.Table, set[str]]:
        """The kept summary that covers most of ``pieces``, and no other piece."""
        best, most = _NO_ROWS, set[str]()
        for path in self._shelf.folder.glob("newest-*.parquet"):
            with suppress(OSError, pa.ArrowException):
                covered = set(json.loads(pq.read_metadata(path).metadata[b"pieces"]))
                if covered <= pieces.keys() and len(covered) > len(most):
                    best, most = pq.ParquetFile(path).read().cast(_NO_ROWS.schema), covered
        return best, most


def _valuations(sources: Sequence[Source]) -> dict[str, tuple[Source, Shelved]]:
    return {
        f"{source.id} {entry.digest}": (source, entry)
        for source in sources
        for entry in source.pieces
        if entry.kind == VALUATIONS
    }


def _name(pieces: dict[str, tuple[Source, Shelved]]) -> str:
    return f"newest-{hashlib.sha256(repr(sorted(pieces)).encode()).hexdigest()[:16]}.parquet"


def _last_days(rows: pa.Table) -> pa.Table:
    """The rows of each code's last day with a price, yield or spread, and of its last with a grade."""
    codes = rows["key"].dictionary_encode().combine_chunks()
    code, days = codes.indices.to_numpy(), rows["date"].cast(pa.int32()).to_numpy()
    kept = np.zeros(len(rows), dtype=bool)
    for figures in (_LEVELS, ["grade"]):
        has = np.logical_or.reduce([pc.is_valid(rows[name]).to_numpy() for name in figures])
        last = np.full(len(codes.dictionary), np.iinfo("int32").min, dtype="int32")
        np.maximum.at(last, code[has], days[has])
        kept |= has & (days == last[code])
    return rows.filter(kept)


def _on_nodes(newest: pa.Table, bonds: Bonds) -> pd.DataFrame:
    """The properties ``LATEST`` of every bond."""
    rows = as_numbers(newest)
    key, keys = pd.factorize(rows["key"].astype("str"), sort=True)
    ids = bonds_of(keys, bonds.codes)
    rows = rows.assign(
        key=key,
        piece=pd.factorize(rows.pop("source"), sort=True)[0],
        subject=positions(ids, bonds.numbers.index)[key],
        other_listing=(ids.array != keys.array)[key],
    )
    settled = settle(VALUATIONS, rows[rows["subject"] >= 0], date.max).set_index("subject")
    levels = settled[["date", *_LEVELS]].dropna(subset=list(_LEVELS), how="all")
    grades = grade_names(settled["grade"].dropna())
    last = [
        part[~part.index.duplicated(keep="last")].reindex(range(len(bonds.numbers)))
        for part in (levels, grades)
    ]
    return (
        pd.concat(last, axis="columns").set_axis(list(LATEST), axis="columns").set_axis(bonds.numbers.index)
    )
