"""The difference between the graph of one set of sources and the graph of another, written to Neo4j."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from kg.columns import among
from kg.facts.claims import COLUMNS, conform
from kg.loading.aliases import BOND_TERMS, FIRM_LINKS, Aliases, find_aliases
from kg.loading.versions import settle_edges, settle_lists, settle_nodes
from kg.schema import NODES, RELATIONS
from kg.store import ledger
from kg.store.connection import Store
from kg.store.writer import Writer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Counts:
    """What a load did to one label or relationship type, in facts."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0


@dataclass(frozen=True)
class Change:
    """A move from the sources in ``before`` to those in ``after``.

    Only the subjects that the moving sources speak of are settled again, from every source's claims on them.
    """

    store: Store
    before: Sequence[ledger.Source]
    after: Sequence[ledger.Source]
    #: The claims of the sources that were just read, by id. They are counted even if they were loaded
    #: already.
    fresh: Mapping[str, Mapping[str, pd.DataFrame]]
    #: Whether an interrupted attempt may have written any part of the difference.
    resumed: bool

    def apply(self) -> dict[str, Counts]:
        writer, counts, gone = Writer(self.store), {}, []
        for kind in self._kinds():
            old, new, told = self._settled(kind)
            subject = ["uid"] if kind in NODES else ["head", "tail"]
            old, new = _aligned(kind, old, new)
            counts[kind] = _count(kind, old, new, told)
            stale, wanted = _differing(old, new, subject)
            if len(wanted):
                log.info("Writing %s: %s", kind, f"{len(wanted):,}")
            if kind in NODES:
                fresh = ~among(wanted["uid"], stale["uid"]) & (not self.resumed)
                writer.create_nodes(kind, wanted[fresh])
                writer.put_nodes(kind, wanted[~fresh])
                gone.append(stale.loc[~among(stale["uid"], wanted["uid"]), "uid"])
            else:
                both = pd.concat([stale[subject], wanted[subject]])
                writer.delete_edges(kind, (both if self.resumed else stale[subject]).drop_duplicates())
                writer.create_edges(kind, wanted)
                if kind == "ISSUED":
                    writer.mark_issuers(both["head"].drop_duplicates())
        for uids in gone:
            writer.delete_nodes(uids)
        return {kind: found for kind, found in counts.items() if found != Counts()}

    @cached_property
    def _moving(self) -> set[str]:
        return ({s.id for s in self.before} ^ {s.id for s in self.after}) | self.fresh.keys()

    @cached_property
    def _sources(self) -> list[ledger.Source]:
        """Each source once, so ordered that of two from one day the later in the list wins."""
        found = {source.id: source for source in [*self.before, *self.after]}
        return sorted(found.values(), key=lambda source: (source.name, source.modified, source.id))

    @cached_property
    def _evidence(self) -> dict[str, pd.DataFrame]:
        return {kind: self._read(kind) for kind in ("Company", FIRM_LINKS, BOND_TERMS)}

    @cached_property
    def _aliases(self) -> tuple[Aliases, Aliases]:
        old, new = (
            find_aliases(
                *(
                    conform(kind, self._of(claims, side), whole=True)
                    for kind, claims in self._evidence.items()
                )
            )
            for side in (self.before, self.after)
        )
        return old, new

    def _kinds(self) -> list[str]:
        """The labels, then the relationship types, that can differ. A firm's new identity can touch any."""
        known = pd.concat(
            self._of(self._evidence[kind], self.before)["uid"] for kind in ("Company", BOND_TERMS)
        )
        old, new = self._aliases
        merged = not old.resolve(known).equals(new.resolve(known))
        kinds = {kind for s in self._sources if merged or s.id in self._moving for kind in s.columns}
        return [kind for kind in (*NODES, *RELATIONS) if kind in kinds]

    def _read(self, kind: str) -> pd.DataFrame:
        sources = {s.id: (rank, s) for rank, s in enumerate(self._sources) if kind in s.columns}
        parts = [(key, self.fresh[key][kind]) for key in sources if key in self.fresh]
        parts += ledger.claims(self.store, sources.keys() - self.fresh.keys(), kind)
        frames = [
            part.assign(rank=rank, source=source.name, exported=np.datetime64(source.exported, "s"))
            for key, part in parts
            for rank, source in [sources[key]]
        ]
        return conform(
            kind,
            pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["rank"]),
            whole=not frames,
        )

    def _of(self, claims: pd.DataFrame, sources: Collection[ledger.Source | str]) -> pd.DataFrame:
        ids = {getattr(source, "id", source) for source in sources}
        return claims[claims["rank"].isin([rank for rank, s in enumerate(self._sources) if s.id in ids])]

    def _settled(self, kind: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """The touched subjects' rows before and after, and the claims that were just read."""
        claims = self._evidence[kind] if kind in self._evidence else self._read(kind)
        ends = ["uid"] if kind in NODES else ["head", "tail"]
        old, new = (
            part.assign(**{end: aliases.resolve(part[end]) for end in ends})
            for side, aliases in zip((self.before, self.after), self._aliases, strict=True)
            for part in [self._of(claims, side)]
        )
        told = self._of(new, self.fresh)
        # A new controller ends the old one, so a firm's owners are settled together.
        subject = "tail" if kind == "OWNS" else ends[0]
        if len(old):
            kept = old.index.intersection(new.index)
            moved = kept[(old.loc[kept, ends] != new.loc[kept, ends]).any(axis="columns")]
            touched = pd.concat(
                part[subject]
                for side in (old, new)
                for part in (self._of(side, self._moving), side.loc[moved])
            )
            old, new = old[among(old[subject], touched)], new[among(new[subject], touched)]
        return _settle(kind, old, self._aliases[0]), _settle(kind, new, self._aliases[1]), told


def _settle(kind: str, claims: pd.DataFrame, aliases: Aliases) -> pd.DataFrame:
    if claims.empty:
        return pd.DataFrame(columns=["uid"] if kind in NODES else ["head", "tail"], dtype="str")
    if kind in RELATIONS:
        return settle_lists(claims) if RELATIONS[kind].restated else settle_edges(claims, RELATIONS[kind])
    nodes = settle_nodes(claims)
    nodes["id"] = nodes["uid"].str.removeprefix(f"{kind}:")
    if "name" in NODES[kind].properties:
        nodes["name"] = nodes.get("name", nodes["id"]).fillna(nodes["id"])
    if kind == "Bond":
        nodes["code"] = nodes["id"]
    listed = aliases.listed[among(aliases.listed["uid"], nodes["uid"])].sort_values("value")
    if "name" in nodes:
        current = nodes.set_index("uid")["name"].reindex(listed["uid"]).array
        listed = listed[(listed["property"] == "codes") | (listed["value"] != current)]
    for name, rows in listed.groupby("property"):
        lists: dict[str, tuple[str, ...]] = {}
        for uid, value in zip(rows["uid"].tolist(), rows["value"].tolist(), strict=True):
            lists[uid] = (*lists.get(uid, ()), value)
        nodes[name] = nodes["uid"].map(pd.Series(lists, dtype="object"))
    return nodes


def _aligned(kind: str, old: pd.DataFrame, new: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both with the same columns and types, so that equal rows compare equal."""
    both = conform(kind, pd.concat([old, new], ignore_index=True))
    return both.iloc[: len(old)], both.iloc[len(old) :]


def _hashes(rows: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(
        rows.astype({c: "str" for c in rows if rows[c].dtype == object}), index=False
    )


def _differing(old: pd.DataFrame, new: pd.DataFrame, subject: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All old and all new rows of the subjects of which any row differs."""
    if old.empty or new.empty:
        return old, new
    was, now = _hashes(old), _hashes(new)
    old_subject, new_subject = _hashes(old[subject]), _hashes(new[subject])
    changed = pd.concat([old_subject[~was.isin(now)], new_subject[~now.isin(was)]])
    return old[old_subject.isin(changed)], new[new_subject.isin(changed)]


def _count(kind: str, old: pd.DataFrame, new: pd.DataFrame, told: pd.DataFrame) -> Counts:
    key = ["uid"] if kind in NODES else [c for c in ("head", *RELATIONS[kind].key) if c in new]
    if old.empty:
        return Counts(added=int((~new.duplicated(key)).sum()))
    stale, wanted = _differing(old.drop(columns="source"), new.drop(columns="source"), key)
    was, now, read, went, came = (
        pd.Index(_hashes(rows.reindex(columns=key).astype({c: COLUMNS[kind][c] for c in key}))).unique()
        for rows in (old, new, told, stale, wanted)
    )
    return Counts(
        added=len(now.difference(was)),
        changed=len(came.union(went).intersection(was).intersection(now)),
        unchanged=len(read.intersection(was).difference(came).difference(went)),
        removed=len(was.difference(now)),
    )
