"""The claims of one kind that a change must read: all that bear on a subject that it touches."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kg.loading.echoes import Echoes
from kg.loading.joining import Joining
from kg.loading.keys import DAY_BITS, ends_of
from kg.loading.parts import Part
from kg.loading.rows import Circle, Families, Rows, about, distinct, on_side
from kg.schema import RELATIONS


def subject_of(kind: str) -> str:
    """The column by which claims are settled apart from one another."""
    return (kind in RELATIONS and RELATIONS[kind].listed_by) or ends_of(kind)[0]


@dataclass(frozen=True)
class Reach:
    kind: str
    #: In the order of their exports, and then of their sources' ranks.
    parts: Sequence[Part]
    #: The ids of the sources that come, go or were read again.
    moving: Collection[str]
    joining: Joining

    def everything(self) -> list[Rows]:
        """All claims on the touched units."""
        stirring = [(part, self._stirring(part)) for part in self.parts]
        subject, families = subject_of(self.kind), self.joining.families

        def around(end: str) -> Circle:
            return families.around(distinct(part.keys[end][rows] for part, rows in stirring))

        if not _is_by_pair(self.kind):
            return about(self.parts, self._with_holdings(around(subject), families), subject)
        # An agency or an underwriter has ties to half the market, and one more concerns none of the others.
        heads, tails = around("head"), around("tail")

        def pairs(rows: Rows) -> np.ndarray:
            return rows.unit.astype("int64") << 32 | tails.families(rows["tail"]).view("uint32")

        chosen = about(self.parts, heads, "head")
        touched = [pairs(rows)[stirs[rows.at]] for rows, (_, stirs) in zip(chosen, stirring, strict=True)]
        units = Circle(pd.unique(np.concatenate(touched)))
        found = [Rows(rows.part, rows.at, units.families(pairs(rows))) for rows in chosen]
        return [rows.where(rows.unit >= 0) for rows in found]

    def sides(self, chosen: list[Rows], *sides: Collection[str]) -> list[list[Rows]]:
        """For each set of sources, those of the ``chosen`` that can count."""
        if self.kind == "HOLDS":
            recent = self._recent(chosen)
            return [on_side(recent, ids) for ids in sides]
        if len(chosen) < 2:
            return [on_side(chosen, ids) for ids in sides]
        echoes, days = Echoes(self.kind, chosen), [rows.part.source.exported for rows in chosen]
        moves = [day for day, rows in zip(days, chosen, strict=True) if rows.part.source.id in self.moving]
        # The exports before the first that moves are the same on each side.
        shared = days.index(moves[0]) if moves else len(chosen)
        early = echoes.without(chosen[:shared])
        return [echoes.without(early + on_side(chosen[shared:], ids)) for ids in sides]

    def _stirring(self, part: Part) -> np.ndarray:
        """Whether each claim comes, goes or is about something that has a new identity."""
        stirs = np.full(len(part), part.source.id in self.moving)
        for end in ends_of(self.kind) if len(self.joining.rejoined) else ():
            stirs |= self.joining.rejoined.has(part.keys[end])
        if self.kind in ("Company", "Bond") and len(self.joining.relisted):
            stirs |= self.joining.relisted_owners.has(part.keys["uid"])
        return stirs

    def _with_holdings(self, firms: Circle, families: Families) -> Circle:
        """A firm's list of its subsidiaries ties their holders together, who may have such lists too."""
        lists = [part.keys for part in self.parts if "of_head" in part.keys]
        while lists:
            investors = families.around(
                distinct(k["head"][k["of_head"] & firms.has(k["tail"])] for k in lists)
            )
            held = [k["tail"][k["of_head"] & investors.has(k["head"])] for k in lists]
            if len(grown := families.around(distinct([firms.members.to_numpy(), *held]))) == len(firms):
                break
            firms = grown
        return firms

    def _recent(self, chosen: list[Rows]) -> list[Rows]:
        """A fund's positions, from its last whole list before the first that is touched.

        That list has ended all earlier ones, unless two custodians have shared a day between them.
        """
        chosen = list(filter(len, chosen))
        if len(chosen) < 2:
            return chosen
        lists = pd.DataFrame(
            (*divmod(day, 1 << DAY_BITS), source.series, source.edition == "addition", day in touched)
            for rows in chosen
            for source, days in [(rows.part.source, rows.unit.astype("int64") << DAY_BITS | rows["day"])]
            for touched in [set(pd.unique(days[self._stirring(rows.part)[rows.at]]))]
            for day in pd.unique(days).tolist()
        ).set_axis(["fund", "day", "series", "is_addition", "is_touched"], axis="columns")
        first_touched = lists["day"].where(lists["is_touched"]).groupby(lists["fund"]).transform("min")
        earlier = lists[(lists["day"] < first_touched) & ~lists["is_addition"]]
        is_shared = earlier.groupby(["fund", "day"])["series"].transform("nunique") > 1
        last = earlier[~earlier["fund"].isin(earlier.loc[is_shared, "fund"])].groupby("fund")["day"].max()
        since = last.reindex(range(lists["fund"].max() + 1), fill_value=0).to_numpy()
        return [rows.where(rows["day"] >= since[rows.unit]) for rows in chosen]


def _is_by_pair(kind: str) -> bool:
    """Whether a claim bears only on the ties between its two ends. A review asks who has ever defaulted."""
    relation = RELATIONS.get(kind)
    return bool(relation and "tail" in relation.key and not relation.listed_by) and kind not in (
        "HOLDS",
        "DEFAULTED",
    )
