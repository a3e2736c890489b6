"""Default chains: who is exposed if a firm defaults. The walk itself is ``queries/default_chain.cypher``."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

from kg.errors import InputError
from kg.language import joined, t
from kg.library import lookup, resolve, why_cut
from kg.schema import ALWAYS
from kg.search import Named
from kg.store.connection import Store
from kg.store.terms import earlier_names
from kg.totals import Size

if TYPE_CHECKING:
    import pandas as pd

#: What each kind of step means for the party at its end, and whether the loss runs the way of the arrow.
KINDS = {
    "guarantor": ("must pay as guarantor", "against"),
    "head_office": ("answers for its branch", "along"),
    "owner": ("loses on its stake", "against"),
    "guaranteed": ("loses its guarantor", "along"),
    "subsidiary": ("loses its parent's support", "along"),
    "branch": ("falls with its head office", "against"),
    "supplier": ("goes unpaid as supplier", "against"),
    "related": ("is a related party", "either"),
}


@dataclass(frozen=True)
class Step:
    """A link along which a loss travels from ``start`` to ``end``, both uids."""

    start: str
    end: str
    start_name: str
    end_name: str
    kind: str
    relation: str
    amount: float | None
    #: None means yuan.
    currency: str | None
    stake: float | None
    #: The guaranteed bond's code, when the guarantee is of one bond.
    bond: str | None
    #: The day from which the link was known. None for an undated one.
    date: date | None
    source: str | None

    @property
    def meaning(self) -> str:
        """What happens to the party at the end, in words."""
        return t(KINDS[self.kind][0])

    @property
    def direction(self) -> str:
        """Whether the loss runs ``along`` the relationship's arrow, ``against`` it, or ``either`` way."""
        return KINDS[self.kind][1]

    @property
    def size(self) -> Size:
        return Size(self.amount, self.currency, self.stake)

    def row(self) -> dict[str, Any]:
        """The step as JSON-ready data."""
        shown = ("kind", "meaning", "relation", "direction", "amount", "currency", "stake", "bond", "source")
        return {
            "from": self.start_name,
            "to": self.end_name,
            **{name: getattr(self, name) for name in shown},
            "date": self.date and self.date.isoformat(),
        }


@dataclass(frozen=True)
class Party(Named):
    """A firm, person or state owner on a chain."""

    #: A shortest route, from the chain's origin outwards.
    path: tuple[Step, ...]
    #: The day of its first default, if that was known by the chain's date.
    defaulted: date | None
    #: Whether it is a hub, which the walk reached but did not pass through.
    folded: bool

    @property
    def hops(self) -> int:
        return len(self.path)


@dataclass(frozen=True)
class Chains:
    """The parties in reach of one default, nearest first, and among those the most telling links first."""

    origin: Party
    exposed: list[Party]
    #: Every link that the walk followed, second routes and those that close a circle included.
    steps: list[Step]
    as_of: date
    #: Why the result is not everything within the depth, as a sentence. None when it is complete.
    cut: str | None
    #: Whether the walk went against the losses, to those whose default would hit the origin.
    upstream: bool = False

    @property
    def parties(self) -> list[Party]:
        return [self.origin, *self.exposed]

    def ends(self, step: Step) -> tuple[str, str]:
        """The uids of the party that the walk left by this step, and of the one that it came to."""
        return (step.end, step.start) if self.upstream else (step.start, step.end)

    def through(self, party: Party) -> str:
        """The uid of the party before this one on its route."""
        return self.ends(party.path[-1])[0]

    def rows(self) -> list[dict[str, Any]]:
        """One JSON-ready object for each exposed party. ``cut`` is on each, so that no reader can miss it."""
        return [
            {
                "name": party.name,
                "hops": party.hops,
                "path": [step.row() for step in party.path],
                "id": party.id,
                "label": party.label,
                "defaulted": party.defaulted and party.defaulted.isoformat(),
                "folded": party.folded,
                "cut": self.cut is not None,
            }
            for party in self.exposed
        ]

    def to_frame(self) -> pd.DataFrame:
        """The rows as a table, with each party's last step spread into columns."""
        import pandas as pd

        step = ["from", "to", "kind", "direction", "amount", "currency", "stake", "bond", "date", "source"]
        columns = ["name", "hops", *step, "defaulted", "folded", "cut", "id", "label", "path"]
        return pd.DataFrame([row | row["path"][-1] for row in self.rows()], columns=columns)


def chains(
    store: Store,
    name: str,
    depth: int = 3,
    as_of: date | str | None = None,
    *,
    limit: int = 500,
    upstream: bool = False,
    kinds: Collection[str] | None = None,
) -> Chains:
    """Who is exposed if ``name`` defaults, by links in force on ``as_of``; with ``upstream``, the reverse.

    At most ``limit`` parties are listed. ``kinds`` chooses among the steps in :data:`KINDS`.
    """
    if unknown := sorted(set(kinds or ()) - set(KINDS)):
        raise InputError(
            t(
                "There is no kind of step called {name!r}. Choose from {kinds}.",
                name=unknown[0],
                kinds=joined(KINDS),
            )
        )
    values = resolve(
        store,
        "default_chain",
        firm=name,
        as_of=as_of,
        depth=depth,
        limit=limit,
        upstream=upstream,
        kinds=[kind for kind in KINDS if not kinds or kind in kinds],
        draw=False,
    )
    records = store.read(lookup("default_chain").text, **values)
    names = {record["uid"]: record["name"] or record["uid"].partition(":")[2] for record in records}
    names |= {uid: called.then for uid, called in earlier_names(store, values["as_of"]).items()}
    parties: dict[str, Party] = {}
    steps: list[Step] = []
    for record in records:
        uid, links, failed = record["uid"], record["steps"], record["defaulted"]
        arrivals = [_step(link, uid, names, values["upstream"]) for link in links]
        path = (*parties[links[0]["near"]].path, arrivals[0]) if record["hops"] else ()
        parties[uid] = Party(uid, names[uid], path, failed and failed.to_native(), record["folded"])
        steps += arrivals
    origin, *exposed = parties.values()
    cut = why_cut(len(exposed), [party.name for party in exposed if party.folded], records[0]["cut"])
    return Chains(origin, exposed, steps, values["as_of"], cut, values["upstream"])


def _step(link: dict[str, Any], far: str, names: dict[str, str], upstream: bool) -> Step:
    near, known = link["near"], date.fromisoformat(link["date"])
    start, end = (far, near) if upstream else (near, far)
    return Step(
        start=start,
        end=end,
        start_name=names[start],
        end_name=names[end],
        kind=link["kind"],
        relation=link["relation"],
        amount=link["amount"],
        currency=None if link["currency"] == "CNY" else link["currency"],
        stake=link["stake"],
        bond=link["bond"],
        date=None if known == ALWAYS else known,
        source=link["source"],
    )
