"""The aliases before and after a change. Those of before are kept, and only their neighbourhood is redone."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from kg.columns import among
from kg.facts.claims import conform
from kg.loading.aliases import BOND_TERMS, FIRM_LINKS, Aliases, find_aliases
from kg.loading.echoes import earliest
from kg.loading.keys import ends_of, owners
from kg.loading.parts import Part, Parts, together
from kg.loading.rows import Circle, Families, Rows, about, distinct, on_side
from kg.store import arrows, cache
from kg.store.ledger import Source

EVIDENCE = ("Company", FIRM_LINKS, BOND_TERMS)

#: ``Aliases.canonical`` and ``Aliases.listed``. Each row has the ``owner`` of its ``uid``.
_Tables = dict[str, pa.Table]


class Joining:
    """What is the same firm or bond depends only on evidence that is tied to it, however indirectly."""

    def __init__(
        self, parts: Parts, sources: Sequence[Source], before: Collection[str], after: Collection[str]
    ) -> None:
        """``before`` and ``after`` are ids of ``sources``, which are in the order of their exports."""
        self._folder, self._before, self._after = parts.folder, set(before), set(after)
        self._parts = {kind: parts.of(kind, sources) for kind in EVIDENCE}
        old = self._kept() or self._found(self._before)
        if old_evidence := self._uids(self._before):
            near = self._near(self._news())
            was, now = _within(old, near), self._found(self._after, near)
        else:
            near, was, now = None, old, self._found(self._after)
        changes = {name: _differing(was[name], now[name]) for name in old}
        new = {
            name: pa.concat_tables([_without(old[name], near), now[name]])
            if len(changes[name])
            else old[name]
            for name in old
        }
        self._tables = new
        self.before, self.after = _aliases(old), _aliases(new)
        #: The owners of the uids that stand for another than they did.
        self.rejoined = Circle(distinct([changes["canonical"]["owner"].to_numpy()]))
        #: The nodes whose lists of former names or codes change.
        self.relisted: pd.Series = changes["listed"]["uid"]
        self.relisted_owners = Circle(distinct([changes["listed"]["owner"].to_numpy()]))
        joins = pa.concat_tables([old["canonical"], now["canonical"]])
        self.families = Families(joins["owner"].to_numpy(), joins["its_owner"].to_numpy())
        #: Whether that is so of a firm or a bond that was there before.
        self.merges = bool(old_evidence and len(self.rejoined)) and any(
            among(self._claims(kind, self._before, self.rejoined)["uid"], changes["canonical"]["uid"]).any()
            for kind in ("Company", BOND_TERMS)
        )

    def evidence(self, kind: str, ids: Collection[str], uids: pd.Series) -> pd.DataFrame:
        """What some sources first claimed of ``uids`` and perhaps of others, with uids as they will be."""
        claims = self._claims(kind, ids, self.families.around(distinct([owners(uids)])))
        return claims.assign(uid=self.after.resolve(claims["uid"]))

    def keep(self) -> None:
        """Keep the aliases of after for the next change. With a full disk, that works them out again."""
        if not (path := self._path(self._after)).exists():
            with suppress(OSError):
                arrows.write(path, self._tables.items(), lasting=True)
        arrows.delete(set(self._folder.glob("aliases.*")) - {path})

    def _uids(self, ids: Collection[str]) -> list[str]:
        return sorted(part.uid for parts in self._parts.values() for part in parts if part.source.id in ids)

    def _path(self, ids: Collection[str]) -> Path:
        return self._folder / f"aliases.{cache.digest(self._uids(ids))}.arrow"

    def _kept(self) -> _Tables | None:
        with suppress(OSError, pa.ArrowException):
            return arrows.read(self._path(self._before))
        return None

    def _claims(self, kind: str, ids: Collection[str], circle: Circle | None) -> pd.DataFrame:
        parts = [part for part in self._parts[kind] if part.source.id in ids]
        chosen = [_whole(part) for part in parts] if circle is None else about(parts, circle)
        return conform(kind, together(kind, [(rows.part, rows.at) for rows in earliest(chosen)]), whole=True)

    def _found(self, ids: Collection[str], circle: Circle | None = None) -> _Tables:
        ties = [part for kind in EVIDENCE[1:] for part in self._parts[kind] if part.source.id in ids]
        if not any(circle is None or circle.has(part.keys["uid"]).any() for part in ties):
            return _NOTHING
        return _tables(find_aliases(*(self._claims(kind, ids, circle) for kind in EVIDENCE)))

    def _news(self) -> np.ndarray:
        """The owners in the evidence that only one side has."""
        found = []
        for kind, parts in self._parts.items():
            moving = [part for part in parts if part.source.id in self._before ^ self._after]
            if not moving:
                continue
            chosen = about(parts, Circle(distinct(part.keys["uid"] for part in moving)))
            sides = [earliest(on_side(chosen, ids)) for ids in (self._before, self._after)]
            for own, other in (sides, sides[::-1]):
                told = pd.Index(distinct(map(_said, other)))
                for rows in own:
                    news = rows.where(told.get_indexer(_said(rows)) < 0)
                    found += [news[end] for end in ends_of(kind)]
        return distinct(found)

    def _near(self, seeds: np.ndarray) -> Circle:
        """``seeds``, and all that evidence ties to them."""
        ties = [
            ends
            for kind, parts in self._parts.items()
            for part in parts
            if len(ends := [part.keys[end] for end in ends_of(kind) if end in part.keys]) > 1
        ]
        known = newest = seeds
        while len(newest):
            circle, found = Circle(newest), [known]
            for ends in ties:
                tied = np.logical_or.reduce([circle.has(end) for end in ends])
                found += [end[tied] for end in ends]
            grown = distinct(found)
            known, newest = grown, grown[len(known) :]
        return Circle(known)


def _whole(part: Part) -> Rows:
    return Rows.of(part, np.zeros(len(part), "int32"))


def _said(rows: Rows) -> np.ndarray:
    return rows["words"] + rows["day"].astype("uint64")


def _tables(aliases: Aliases) -> _Tables:
    def texts(column: pd.Series | pd.Index) -> pa.Array:
        return pa.array(column.astype("str").array, pa.large_string())

    uids, meant = texts(aliases.canonical.index), texts(aliases.canonical)
    listed = {name: texts(aliases.listed[name]) for name in ("uid", "property", "value")}
    return {
        "canonical": pa.table(
            {"uid": uids, "means": meant, "owner": owners(uids), "its_owner": owners(meant)}
        ),
        "listed": pa.table(listed | {"owner": owners(listed["uid"])}),
    }


def _aliases(tables: _Tables) -> Aliases:
    uids, meant = (tables["canonical"][name].to_pandas() for name in ("uid", "means"))
    return Aliases(meant.set_axis(uids.rename(None)), tables["listed"].drop_columns("owner").to_pandas())


def _within(tables: _Tables, circle: Circle) -> _Tables:
    return {name: table.filter(circle.has(table["owner"].to_numpy())) for name, table in tables.items()}


def _without(table: pa.Table, circle: Circle | None) -> pa.Table:
    return table[:0] if circle is None else table.filter(~circle.has(table["owner"].to_numpy()))


def _differing(was: pa.Table, now: pa.Table) -> pd.DataFrame:
    both = pa.concat_tables([was, now]).to_pandas()
    return both.drop_duplicates(keep=False) if len(was) and len(now) else both


_NOTHING = _tables(Aliases.none())
