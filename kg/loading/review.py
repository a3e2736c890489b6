"""A look at what a change will do, before anything is written: its accounts, its news and its doubts."""

import math
from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from kg.columns import among, among_rows
from kg.formats import count, first_few
from kg.language import joined, t
from kg.loading.accounts import Account, GraphMoney
from kg.loading.aliases import BOND_TERMS, ISSUER_OF
from kg.loading.change import Change, Outcome
from kg.loading.doubts import Doubts
from kg.loading.lists import LISTED
from kg.loading.versions import in_force_on
from kg.readers.understanding import Understanding
from kg.schema import RELATIONS

_MOST_NAMED = 10


class Review:
    """Call it with each ``Outcome`` of a change, then read its attributes."""

    def __init__(
        self, change: Change, accounts: Sequence[Account] = (), trusted: Collection[str] = ()
    ) -> None:
        """``trusted`` are the ids of the sources whose figures the user vouches for."""
        self._change, self._accounts = change, accounts
        added = set(change.told) - {source.id for source in change.before}
        self._new = [rank for rank, source in enumerate(change.sources) if source.id in added]
        untrusted = [rank for rank in self._new if change.sources[rank].id not in trusted]
        self._doubts = Doubts([source.name for source in change.sources], self._new, untrusted, self._name)
        self._closed: dict[int, Understanding] = {}
        #: The names that have been looked up, by uid.
        self._known: dict[str, str] = {}
        self.notes: list[str] = []
        #: The names of the firms that were not in default before.
        self.defaulted: list[str] = []

    def __call__(self, outcome: Outcome) -> None:
        money = GraphMoney(outcome.new.rows)
        for at, account in enumerate(self._accounts):
            if account.entry and account.entry.kind == outcome.kind:
                self._closed[at] = account.closed(self._change.aliases, money)
                self.notes += _unexplained(self._closed[at])
        news = {"Company": self._unknown_issuers, "HOLDS": self._unknown_bonds, "DEFAULTED": self._defaults}
        news |= {"IN_EVENT": self._strangers, **dict.fromkeys(LISTED, self._endings)}
        if outcome.kind in news:
            self.notes += news[outcome.kind](outcome)
        self.notes += self._doubts(outcome)

    def tables(self) -> list[Understanding]:
        return [self._closed.get(at) or account.closed() for at, account in enumerate(self._accounts)]

    def _names(self, uids: Collection[str]) -> list[str]:
        """In alphabetical order."""
        self._look_up([uid for uid in uids if uid not in self._known])
        return sorted(self._known[uid] for uid in uids)

    def _look_up(self, uids: list[str]) -> None:
        self._known |= {uid: uid.partition(":")[2].rpartition("|")[2] for uid in uids}
        if wanted := [uid for uid in uids if uid.startswith("Company:")]:
            firms = self._change.evidence("Company", self._change.sources, pd.Series(wanted))
            firms = firms.sort_values(["known_from", "name"]).groupby("uid")[["name", "short_name"]].last()
            self._known |= firms["name"].fillna(firms["short_name"]).dropna().to_dict()

    def _name(self, uid: str) -> str:
        label, _, key = uid.partition(":")
        if label == "Statement":
            firm, _, period = key.rpartition("|")
            return f"{self._name(f'Company:{firm}')} {period}"
        return self._names([uid])[0]

    def _defaults(self, outcome: Outcome) -> Iterator[str]:
        before, after = self._change.aliases.resolve(outcome.old["head"]), outcome.new.rows["head"]
        was, now = (set(heads[heads.str.startswith("Company:")]) for heads in (before, after))
        self.defaulted = self._names(now - was)
        if cleared := self._names(was - now):
            yield t("No longer in default: {firms}.", firms=first_few(cleared, _MOST_NAMED))

    def _unknown_bonds(self, outcome: Outcome) -> Iterator[str]:
        held = outcome.told["tail"].drop_duplicates()
        issuing = [source for source in self._change.after if "ISSUED" in source.columns]
        issued = self._change.evidence(BOND_TERMS, issuing, held).dropna(subset="issuer")["uid"]
        codes = sorted(held[held.str.startswith("Bond:") & ~among(held, issued)].str.removeprefix("Bond:"))
        if codes:
            yield (
                t(
                    "No file gives the issuer of {bonds}: {codes}. Load a list of bonds that has them.",
                    bonds=count(len(codes), "held bond"),
                    codes=first_few(codes, 200),
                )
            )

    def _unknown_issuers(self, outcome: Outcome) -> Iterator[str]:
        uids, prefix = outcome.told["uid"].drop_duplicates(), f"Company:{ISSUER_OF}"
        if codes := sorted(uids[uids.str.startswith(prefix)].str.removeprefix(prefix)):
            yield (
                t(
                    "No file gives the issuer of {codes}. Until a list of bonds does, each stands as "
                    "'{prefix}CODE'.",
                    codes=first_few(codes, _MOST_NAMED),
                    prefix=ISSUER_OF,
                )
            )

    def _strangers(self, outcome: Outcome) -> Iterator[str]:
        """News under a short or misspelt name would never reach the issuer that it is about."""
        others = [source for source in self._change.after if source.kinds != ["events"]]
        firms = outcome.told["head"].drop_duplicates()
        firms = firms[firms.str.startswith("Company:") & ~firms.str.startswith(f"Company:{ISSUER_OF}")]
        unknown = firms[~among(firms, self._change.evidence("Company", others, firms)["uid"])]
        if len(unknown):
            yield t(
                "Only news speaks of {names}. If that is another name of an issuer, join the two with a "
                "table of renames.",
                names=first_few(self._names(unknown.tolist()), 10),
            )

    def _endings(self, outcome: Outcome) -> Iterator[str]:
        old, new = outcome.old, outcome.new.rows
        if not self._new or old.empty or new.empty:
            return
        day = pd.Timestamp(max(self._change.sources[rank].exported for rank in self._new))
        fact = [name for name in ("head", *RELATIONS[outcome.kind].key) if name in old and name in new]
        was, now = (in_force_on(rows, day)[fact] for rows in (old, new))
        was = was.assign(**{end: self._change.aliases.resolve(was[end]) for end in ("head", "tail")})
        ended = was[~among_rows(was, now, fact)]
        if len(ended):
            examples = ended[["head", "tail"]].head(3).to_numpy()
            self._look_up(examples.ravel().tolist())
            pairs = [" → ".join(map(self._name, ends)) for ends in examples]
            yield t(
                "Ended: {ties}, such as {pairs}.",
                ties=count(len(ended), LISTED[outcome.kind]),
                pairs=joined(pairs),
            )


def _unexplained(table: Understanding) -> Iterator[str]:
    for sums in table.money:
        accounted = (sums.in_graph or 0) + sums.repeated + sums.skipped
        if not math.isclose(accounted, sums.in_file, rel_tol=1e-4):
            yield (
                t(
                    "{place}: the graph does not have all of {column} as this file gives it. Other rows or "
                    "files dispute those figures, are later, or give them consolidated and in yuan.",
                    place=table.place,
                    column=sums.column,
                )
            )
