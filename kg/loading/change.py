"""The difference between the graph of one set of sources and the graph of another."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from kg.columns import among
from kg.loading.aliases import Aliases
from kg.loading.differences import Difference
from kg.loading.joining import Joining
from kg.loading.keys import ends_of
from kg.loading.parts import Parts, together
from kg.loading.reach import Reach, subject_of
from kg.loading.rows import on_side
from kg.loading.settling import Settled, has_editions, settle
from kg.loading.steps import Step
from kg.schema import RELATIONS, STORED_NODES
from kg.store.ledger import Source


@dataclass(frozen=True)
class Outcome:
    """What a change does to one label or relationship type, before it is written."""

    kind: str
    #: The subjects that it touches, as they were and as they will be.
    old: pd.DataFrame
    new: Settled
    #: What the sources will then claim of those subjects, and what the files that were just read do.
    claims: pd.DataFrame
    told: pd.DataFrame


@dataclass(frozen=True)
class Change:
    """A move from the sources in force ``before`` to those in force ``after``.

    Only the subjects that the moving sources speak of are settled again, from every source's claims on them.
    """

    parts: Parts
    before: Sequence[Source]
    after: Sequence[Source]
    #: The ids of the sources that were just read. They are counted even if they were loaded already.
    told: Collection[str] = ()
    #: Whether an interrupted attempt may have written any part of the difference.
    resumed: bool = False

    def plan(self, review: Callable[[Outcome], None] | None = None) -> list[Step]:
        """Work out all that must be written. ``review`` sees each kind, and may refuse the change."""
        steps = []
        for kind in self._kinds:
            outcome = self._outcome(kind)
            if review:
                review(outcome)
            steps.append(self._step(outcome))
            self.parts.forget(kind)
        return steps

    @cached_property
    def sources(self) -> list[Source]:
        """Each source once, in a fixed order. A claim's ``rank`` is its source's place here."""
        found = {source.id: source for source in [*self.before, *self.after]}
        return sorted(found.values(), key=lambda source: (source.name, source.modified, source.id))

    @property
    def aliases(self) -> Aliases:
        """Which names and codes are one, after the change."""
        return self._joining.after

    def evidence(self, kind: str, sources: Sequence[Source], uids: pd.Series) -> pd.DataFrame:
        """The claims of ``Company`` or ``BOND_TERMS`` that ``sources`` make on ``uids``, and some more."""
        return self._joining.evidence(kind, _ids(sources), uids)

    def tidy(self, loaded: Sequence[Source]) -> None:
        """Once it is written: keep what makes the next change quick, and nothing of what has gone."""
        if self._has_claims:
            self._joining.keep()
        self.parts.sweep(loaded)

    @cached_property
    def _moving(self) -> set[str]:
        return (_ids(self.before) ^ _ids(self.after)) | set(self.told)

    @property
    def _has_claims(self) -> bool:
        return not all(source.is_daily for source in self.sources if source.id in self._moving)

    @cached_property
    def _by_export(self) -> list[Source]:
        return sorted(self.sources, key=lambda source: source.exported)

    @cached_property
    def _joining(self) -> Joining:
        return Joining(self.parts, self._by_export, _ids(self.before), _ids(self.after))

    @property
    def _kinds(self) -> list[str]:
        """The labels, then the relationship types, that can differ. A firm's new identity can touch any."""
        if not self._has_claims:
            return []
        merges = self._joining.merges
        kinds = {kind for s in self.sources if merges or s.id in self._moving for kind in s.columns}
        return [kind for kind in (*STORED_NODES, *RELATIONS) if kind in kinds]

    def _inexact(self, kind: str) -> bool:
        """What format 1 wrote is not quite what today's rules make of its claims."""
        return any(source.format == 1 and kind in source.columns for source in self.sources)

    def _step(self, outcome: Outcome) -> Step:
        kind = outcome.kind
        difference = Difference(kind, outcome.old, outcome.new.rows.drop(columns="day", errors="ignore"))
        counts = difference.count(outcome.told)
        if not self._inexact(kind):
            return (Step.resuming if self.resumed else Step.least)(kind, difference, counts)
        old, new = difference.split(np.ones_like(difference.is_old))
        # Whatever may stand in the graph for the touched subjects is written anew.
        claimed = [outcome.claims] if kind == "HOLDS" else []
        stale = pd.concat([rows[ends_of(kind)] for rows in (old, *claimed, *[new] * self.resumed)])
        return Step(kind, stale, new, counts)

    def _outcome(self, kind: str) -> Outcome:
        claims, was, now = self._read(kind)
        joining, subject = self._joining, subject_of(kind)
        new = old = _resolved(kind, claims, joining.after)
        stirs = was != now
        if len(joining.rejoined) and was.any():
            old = _resolved(kind, claims, joining.before)
            stirs |= (old[ends_of(kind)] != new[ends_of(kind)]).any(axis="columns").to_numpy()
        if kind in STORED_NODES and was.any():
            stirs |= among(new["uid"], joining.relisted)
        settled = settle(kind, new[now], joining.after)

        # A subject whose claims are the same on both sides is settled once.
        before = settled.rows[:0]
        if was.any():
            stirred = _stirred(kind, pd.concat([old[was & stirs], new[now & stirs]]), [old[was], new[now]])
            calm = settled.rows[~among(settled.rows[subject], stirred)]
            others = settle(kind, old[was & among(old[subject], stirred)], joining.before).rows
            before = pd.concat([others, calm], ignore_index=True) if len(calm) else others

        is_told = new["rank"].isin(self._ranks[key] for key in self.told).to_numpy()
        if settled.disputes and (echoes := ~now & self._is_of_the_day(new)).any():
            settled = Settled(
                settled.rows, [*settled.disputes, *settle(kind, new[echoes], joining.after).disputes]
            )
        return Outcome(
            kind, before.drop(columns="day", errors="ignore"), settled, new[now | is_told], new[is_told]
        )

    def _read(self, kind: str) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """The claims that bear on the change, and whether each counts before it, and after."""
        reach = Reach(kind, self.parts.of(kind, self._by_export), self._moving, self._joining)
        everything, ids = reach.everything(), (_ids(self.before), _ids(self.after))
        # An interrupted attempt may have taken out any of a position's history.
        if self._inexact(kind) or (self.resumed and kind == "HOLDS"):
            sides = [on_side(everything, side) for side in ids]
        else:
            sides = reach.sides(everything, *ids)
        # The day's files are reviewed whole, even where they say nothing new.
        reviewed = on_side(everything, self.told if kind == "HOLDS" else _ids(self._of_the_day))
        was, now, shown = ({rows.part: rows.at for rows in some if len(rows)} for some in (*sides, reviewed))
        taken, counting = [], [np.zeros((2, 0), bool)]
        for part in (part for part in reach.parts if part in was or part in now or part in shown):
            uses = np.zeros((3, len(part)), bool)
            for use, rows in zip(uses, (was, now, shown), strict=True):
                use[rows.get(part, [])] = True
            taken.append((part, at := np.flatnonzero(uses.any(axis=0))))
            counting.append(uses[:2, at])
        of_parts = np.array([self._ranks[part.source.id] for part, _ in taken], "int64")
        ranks = np.repeat(of_parts, [len(at) for _, at in taken])
        about = self._about if has_editions(kind) else self._about[["rank", "source", "exported"]]
        claims = together(kind, taken).join(about.take(ranks).reset_index(drop=True))
        return claims, *np.concatenate(counting, axis=1)

    @cached_property
    def _of_the_day(self) -> list[Source]:
        """The sources that were just read, and the others of their export dates."""
        days = {source.exported for source in self.after if source.id in self.told}
        return [source for source in self.after if source.exported in days]

    def _is_of_the_day(self, claims: pd.DataFrame) -> np.ndarray:
        return claims["rank"].isin([self._ranks[source.id] for source in self._of_the_day]).to_numpy()

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {source.id: rank for rank, source in enumerate(self.sources)}

    @cached_property
    def _about(self) -> pd.DataFrame:
        """What a claim carries of its source, by rank."""
        return pd.DataFrame(
            {
                "rank": rank,
                "source": source.name,
                "exported": np.datetime64(source.exported, "s"),
                "series": source.series,
                "edition": source.edition or "",
                "format": source.format,
            }
            for rank, source in enumerate(self.sources)
        ).astype({"exported": "datetime64[s]"})


def _ids(sources: Sequence[Source]) -> set[str]:
    return {source.id for source in sources}


def _resolved(kind: str, claims: pd.DataFrame, aliases: Aliases) -> pd.DataFrame:
    return claims.assign(**{end: aliases.resolve(claims[end]) for end in ends_of(kind)})


def _stirred(kind: str, moving: pd.DataFrame, sides: Sequence[pd.DataFrame]) -> pd.Series:
    """The subjects whose claims must be settled together with the ``moving`` ones."""
    touched = moving[subject_of(kind)]
    if subject_of(kind) == "tail" and "listed_by" in moving:
        # See `Reach._with_holdings`.
        lists = pd.concat([side.loc[side["listed_by"] == "head", ["head", "tail"]] for side in sides])
        while (near := among(lists["head"], lists.loc[among(lists["tail"], touched), "head"])).any():
            touched, lists = pd.concat([touched, lists.loc[near, "tail"]]), lists[~near]
    return touched
