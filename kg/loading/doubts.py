"""Figures of a load that cannot be right.

What is wrong with a few of a file's figures gives a note. What is wrong with most of them shows that the
file was misread, and refuses the load.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kg.columns import among
from kg.errors import InputError
from kg.formats import count, money, percent
from kg.loading.change import Outcome
from kg.loading.versions import in_force_on
from kg.schema import WHOLE_STAKE

#: Half of the thousandfold by which the nearest units differ.
_JUMP = 500
_EXAMPLES = 3
_TRUST = "If the figures are right, load it with `trust = true` in a mapping."


@dataclass(frozen=True)
class Doubts:
    """Each method yields notes, or raises InputError. Sources are known by their claims' ``rank``."""

    files: Sequence[str]
    #: The sources that are being added, and those of them that the user does not vouch for.
    new: Sequence[int]
    untrusted: Sequence[int]
    #: The name of a uid.
    name: Callable[[str], str]

    def __call__(self, outcome: Outcome) -> Iterator[str]:
        if not self.new:
            return
        yield from self._disputes(outcome)
        checks = {"Statement": self._jumps, "OWNS": self._stakes, "GUARANTEES": self._look_alikes}
        if outcome.kind in checks:
            yield from checks[outcome.kind](outcome)

    def _disputes(self, outcome: Outcome) -> Iterator[str]:
        disputes = [each for each in outcome.new.disputes if not each.ranks.isdisjoint(self.new)]
        if not disputes:
            return
        examples = "; ".join(f"{self.name(each.subject)}, {each}" for each in disputes[:_EXAMPLES])
        if outcome.kind == "RATED":
            yield f"In {count(len(disputes), 'case')} a day has two grades, and the lower stands: {examples}."
            return
        subjects = outcome.told["uid" if "uid" in outcome.told else "tail"]
        for rank in self.untrusted:
            with_others = [each for each in disputes if rank in each.ranks and len(each.ranks) > 1]
            if (
                2 * len({each.subject for each in with_others})
                > subjects[outcome.told["rank"] == rank].nunique()
            ):
                first = with_others[0]
                raise InputError(
                    f"{self.files[rank]} disagrees with another file of the same export date "
                    f"({self.name(first.subject)}, {first}). If it corrects that file, load it afterwards "
                    "with --edition correction. If it is a later export, give each its own --as-of."
                )
        yield f"Left out {count(len(disputes), 'figure')} on which one day's files disagree: {examples}."

    def _jumps(self, outcome: Outcome) -> Iterator[str]:
        if "total_assets" not in outcome.told:
            return
        steps = _steps_in_assets(outcome.claims)
        jumps = steps[steps["jump"] & (steps["rank"].isin(self.new) | steps["rank_before"].isin(self.new))]
        if jumps.empty:
            return
        near = {rank: _steps_of(steps, rank) for rank in self.untrusted}
        suspects = {rank: own for rank, own in near.items() if own["jump"].mean() > 0.5}
        if suspects:
            worst = max(suspects, key=lambda rank: (near[rank]["jump"].mean(), len(near[rank])))
            example = self._jump(near[worst][near[worst]["jump"]].to_dict("records")[0])
            raise InputError(
                f"{self.files[worst]}: total assets jump more than {_JUMP}-fold ({example}), so a unit must "
                f"be wrong. Correct it, or unload the file that has it wrong. {_TRUST}"
            )
        examples = "; ".join(map(self._jump, jumps.head(_EXAMPLES).to_dict("records")))
        yield f"Total assets jump more than {_JUMP}-fold in {count(len(jumps), 'statement')}: {examples}."

    def _jump(self, step: Mapping) -> str:
        now, before = (
            money(step[name], step["currency"]) for name in ("total_assets", "total_assets_before")
        )
        files = self.files[step["rank"]], self.files[int(step["rank_before"])]
        return f"{self.name(step['uid'])}: {now} in {files[0]} after {before} in {files[1]}"

    def _stakes(self, outcome: Outcome) -> Iterator[str]:
        told = outcome.told[outcome.told["rank"].isin(self.new)]
        if "stake" not in outcome.new.rows or told.empty:
            return
        stakes = in_force_on(outcome.new.rows, told["exported"].max()).dropna(subset="stake")
        totals = stakes.groupby("tail")["stake"].sum()
        over = totals[(totals > WHOLE_STAKE) & among(totals.index, told["tail"])]
        if over.empty:
            return
        for rank in self.untrusted:
            pairs = told.loc[told["rank"] == rank, ["head", "tail"]].drop_duplicates()
            own = pairs.merge(stakes).groupby("tail")["stake"].sum()
            if (own > WHOLE_STAKE).mean() > 0.5:
                raise InputError(
                    f"{self.files[rank]}: the stakes in {self.name(own.idxmax())} add up to "
                    f"{percent(own.max(), 0)}. Check their unit, and give lists of different days a column "
                    f"截止日期 (as of). {_TRUST}"
                )
        examples = [
            f"{self.name(uid)} ({percent(total, 0)})" for uid, total in over.nlargest(_EXAMPLES).items()
        ]
        yield (
            f"The stakes in {count(len(over), 'firm')} add up to more than 100%, as when a list also gives "
            f"indirect holdings: {', '.join(examples)}."
        )

    def _look_alikes(self, outcome: Outcome) -> Iterator[str]:
        """Two files that give the same parties another amount may tell of one guarantee or of two."""
        term = ["head", "tail", "start", "end", "period", "exported"]
        rows = outcome.claims.reindex(columns=[*term, "amount", "rank", "edition"]).dropna(subset="amount")
        rows = rows[~rows["edition"].isin(["part", "addition"])]
        if rows["rank"].nunique() < 2:
            return
        rows = rows[rows.groupby([*term, "amount"], dropna=False)["rank"].transform("nunique") == 1]
        rows = rows[rows.groupby(term, dropna=False)["rank"].transform("nunique") > 1]
        new = rows[rows["rank"].isin(self.new)].sort_values(["start", "end"])
        if new.empty:
            return
        first = new.iloc[0]
        rivals = rows.merge(new.head(1)[term]).drop_duplicates("rank")
        amounts = " and ".join(
            f"{money(row.amount)} in {self.files[row.rank]}" for row in rivals.itertuples()
        )
        example = f"{self.name(first['head'])} guarantees {self.name(first['tail'])} for {amounts}"
        if pd.notna(first["start"]) and pd.notna(first["end"]):
            raise InputError(
                f"{example}, over the same term. If these are two guarantees, load with --edition part. "
                "If one file corrects the other, load it afterwards with --edition correction."
            )
        yield f"{example}. Such rows of two files are added, as different guarantees."


def _steps_in_assets(claims: pd.DataFrame) -> pd.DataFrame:
    """Each figure of total assets beside the firm's figure before it, and whether the step is a ``jump``."""
    rows = claims.reindex(columns=["uid", "total_assets", "currency", "basis", "exported", "rank"])
    rows["currency"] = rows["currency"].astype("str").fillna("CNY")
    rows = rows[(rows["total_assets"] > 0) & rows["basis"].isna()].sort_values(["uid", "exported"])
    firm = rows["uid"].str.slice(stop=-len("|2000-12-31"))
    follows = (firm == firm.shift()) & (rows["currency"] == rows["currency"].shift())
    steps = rows.join(rows[["total_assets", "rank"]].shift().add_suffix("_before"))[follows]
    growth = steps["total_assets"] / steps["total_assets_before"]
    return steps.assign(jump=np.maximum(growth, 1 / growth) >= _JUMP)


def _steps_of(steps: pd.DataFrame, rank: int) -> pd.DataFrame:
    """Where a file meets others; failing that, the steps within it."""
    near = steps[(steps["rank"] == rank) | (steps["rank_before"] == rank)]
    between = near[near["rank"] != near["rank_before"]]
    return between if len(between) else near
