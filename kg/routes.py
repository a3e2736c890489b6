"""A walk of ``kg.chains`` as it is read: its links summed, and taken further from chosen parties."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from kg.chains import KINDS, Chains, Party, Step, chains
from kg.language import t
from kg.store.connection import Store
from kg.totals import Size, Total, total

#: A step's kind names the party that is hit. This is what the party whose default hits it is called.
SOURCES = {
    "guarantor": "guaranteed",
    "head_office": "branch",
    "owner": "investee",
    "guaranteed": "guarantor",
    "subsidiary": "parent",
    "branch": "head_office",
    "supplier": "customer",
    "related": "related",
}
_DEEPEST = 10


@dataclass(frozen=True)
class Link:
    """All the steps of one kind from the party ``near`` the origin to a ``far`` one, both uids."""

    near: str
    far: str
    #: What the far party is to the near one.
    role: str
    steps: tuple[Step, ...]

    @property
    def total(self) -> Total:
        return total(step.size for step in self.steps)


def links(walk: Chains) -> list[Link]:
    """Every tie on the walk once, nearest first. The first link into a party is that of its route.

    A walk meets most ties from both ends: the guarantor must pay, and the guaranteed firm loses its
    guarantor. Such a tie is given as it is met first.
    """
    hops = {party.uid: party.hops for party in walk.parties}
    routes = {party.path[-1] for party in walk.exposed}
    parallel: dict[tuple[str, str, str], list[Step]] = defaultdict(list)
    for step in walk.steps:
        parallel[*walk.ends(step), step.kind].append(step)

    def order(key: tuple[str, str, str]) -> tuple[int, bool, int]:
        near, _, kind = key
        return hops[near], routes.isdisjoint(parallel[key]), list(KINDS).index(kind)

    found: dict[tuple[str, ...], Link] = {}
    for near, far, kind in sorted(parallel, key=order):
        steps = tuple(parallel[near, far, kind])
        found.setdefault(_tie(steps[0]), Link(near, far, SOURCES[kind] if walk.upstream else kind, steps))
    return list(found.values())


def branch_totals(walk: Chains, amounts: Mapping[str, float]) -> Counter[str]:
    """By uid: the sum of ``amounts`` over a party and all those that are reached through it."""
    totals = Counter({party.uid: amounts.get(party.uid, 0) for party in walk.parties})
    for party in reversed(walk.exposed):
        totals[walk.through(party)] += totals[party.uid]
    return totals


def among(uids: Iterable[str], yuan: Mapping[str, float]) -> Total:
    """The sum of ``yuan`` over these parties. Its ``links`` counts those that have any."""
    return total(Size(yuan[uid], None, None) for uid in uids if yuan.get(uid))


def extended(store: Store, walk: Chains, opened: Collection[str], limit: int = 500) -> Chains:
    """``walk``, and one step further from each of the ``opened`` uids that it comes to.

    Each party has a shortest route in the whole graph, so the order of opening does not matter. A party
    through which such a route runs is added too.
    """

    def walk_from(uid: str, depth: int) -> Chains:
        return chains(store, uid, depth, walk.as_of, limit=limit, upstream=walk.upstream)

    parties = {party.uid: party for party in walk.parties}
    further: dict[str, Chains] = {}
    deep, depth = walk, walk.parties[-1].hops
    whole = walk
    while due := [p.uid for p in whole.exposed if p.uid in opened and p.uid not in further and _goes_on(p)]:
        further |= {uid: walk_from(uid, 1) for uid in due}
        parties = {party.uid: party for uid in due for party in further[uid].parties} | parties
        steps = _steps_from(walk) | {uid: further[uid].steps for uid in sorted(further)}
        whole = _joined(walk, deep, parties, steps)
        # A walk from the origin that goes as far finds any shorter route.
        if (needed := min(whole.exposed[-1].hops, _DEEPEST)) > depth:
            deep, depth = walk_from(walk.origin.uid, needed), needed
            whole = _joined(walk, deep, parties, steps)
    cuts = [walk.cut, *(further[uid].cut for uid in sorted(further))]
    if deep.cut and {party.uid for party in whole.exposed} - {party.uid for party in deep.exposed}:
        cuts.append(t("So many parties are in reach that a far one may have a shorter route than is shown."))
    return replace(whole, cut=next(filter(None, cuts), None))


def _goes_on(party: Party) -> bool:
    return party.label != "Government"


def _steps_from(walk: Chains) -> dict[str, list[Step]]:
    found = defaultdict(list)
    for step in walk.steps:
        found[walk.ends(step)[0]].append(step)
    return dict(found)


def _joined(
    walk: Chains, deep: Chains, wanted: Mapping[str, Party], steps: Mapping[str, list[Step]]
) -> Chains:
    """The ``wanted`` parties and their ``steps``, with whatever lies on their routes in the ``deep`` walk."""
    own = [step for each in steps.values() for step in each]
    paths = _shortest(walk, [*deep.steps, *own])
    on_routes = {walk.ends(step) for uid in wanted for step in paths[uid]}
    others = [s for s in deep.steps if walk.ends(s) in on_routes and walk.ends(s)[0] not in steps]
    kept = {far for _, far in on_routes}
    parties = {party.uid: party for party in deep.parties} | dict(wanted)
    exposed = [replace(parties[uid], path=path) for uid, path in paths.items() if uid in kept]
    return replace(walk, exposed=exposed, steps=[*own, *others])


def _shortest(walk: Chains, steps: list[Step]) -> dict[str, tuple[Step, ...]]:
    """By uid, nearest first. Among equally short routes, the step that comes first wins."""
    paths: dict[str, tuple[Step, ...]] = {walk.origin.uid: ()}
    frontier = set(paths)
    while frontier:
        reached: dict[str, tuple[Step, ...]] = {}
        for step in steps:
            near, far = walk.ends(step)
            if near in frontier and far not in paths:
                reached.setdefault(far, (*paths[near], step))
        paths |= reached
        frontier = set(reached)
    return paths


def _tie(step: Step) -> tuple[str, ...]:
    """The relationship type with its head and tail, which is the same from both ends."""
    ends = [step.start, step.end]
    return step.relation, *{"along": ends, "against": ends[::-1], "either": sorted(ends)}[step.direction]
