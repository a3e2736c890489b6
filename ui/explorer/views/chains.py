"""Who is exposed if a firm defaults, drawn outwards from that firm."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import date

import pandas as pd
import streamlit as st

from kg import formats
from kg.chains import Chains, Party, Step
from kg.formats import money
from kg.language import t
from ui.explorer import address, blocks, drawing, finder, freshness, layout, workspace
from ui.explorer.table import filled, open_company, table
from ui.explorer.words import titled

_DEPTHS = {str(depth): str(depth) for depth in range(1, 6)}
#: How many branches show before a fold: at the origin, and further out.
_FIRST_BRANCHES, _BRANCHES = 10, 4

#: About the pixels that a drawing gets on a laptop.
_PANE_WIDTH = 1080
#: A step's kind names the party that is hit. This is what the party whose default hits it is called.
_SOURCES = {
    "guarantor": "guaranteed",
    "guaranteed": "guarantor",
    "owner": "investee",
    "subsidiary": "parent",
    "head_office": "branch",
    "branch": "head_office",
    "supplier": "customer",
}

Standings = dict[str, workspace.Standing]


def show() -> None:
    day = address.as_of()
    firm = finder.chosen(day)
    upstream = address.get("way") == "up"
    question = t("Whose default would hit {name}?") if upstream else t("Who is exposed if {name} defaults?")
    blocks.heading(t("Default chains"), question.format(name=firm.name if firm else t("a firm")))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = finder.search_box()
        ways = {"down": t("Exposed to it"), "up": t("It is exposed to")}
        address.choice(st.segmented_control, t("Direction"), "way", ways, resets=drawing.STATE)
        depth = address.choice(
            st.segmented_control, t("Depth"), "depth", _DEPTHS, default="2", resets=drawing.STATE
        )
    if text or not firm:
        finder.offer(text, day)
        return
    walk = _extended(workspace.graph().chains(firm.uid, int(depth), day, upstream=upstream), upstream)
    if not walk.exposed:
        blocks.notice(
            t(
                "It has no guarantee, stake, branch or supplier in force on this date. Load such files "
                "on the Data page, or choose another date."
            )
        )
        return
    standing = workspace.standing([party.uid for party in [walk.origin, *walk.exposed]], day)
    freshness.warn(workspace.watchlist(day), day)
    _totals(walk, standing)
    if walk.cut:
        blocks.notice(walk.cut, "warning")
    left, right = st.columns([3.6, 1])
    with left:
        _draw(walk, standing, upstream)
    with right, st.container(border=True, key="panel"):
        _panel(walk, day)
    with st.card(t("Every party on the chains")):
        _table(walk, standing, upstream)


def _extended(walk: Chains, upstream: bool) -> Chains:
    """The walk, taken one step further from each party that was clicked open."""
    parties = {party.uid: party for party in [walk.origin, *walk.exposed]}
    steps, cut = dict.fromkeys(walk.steps), walk.cut
    for uid in drawing.opened():
        if uid in parties and uid != walk.origin.uid and parties[uid].label != "Government":
            further = workspace.graph().chains(uid, 1, walk.as_of, upstream=upstream)
            steps |= dict.fromkeys(further.steps)
            cut = cut or further.cut
            for party in further.exposed:
                parties.setdefault(party.uid, replace(party, path=parties[uid].path + party.path))
    return replace(walk, exposed=list(parties.values())[1:], steps=list(steps), cut=cut)


def _totals(walk: Chains, standing: Standings) -> None:
    others = [standing[party.uid] for party in walk.exposed if party.uid in standing]
    held = [firm.held for firm in others if firm.held]
    own = standing.get(walk.origin.uid)
    blocks.tiles(
        [
            (
                t("Parties in reach"),
                f"{len(walk.exposed):,}",
                t("{count} directly", count=sum(p.hops == 1 for p in walk.exposed)),
            ),
            (t("Already in default"), f"{sum(bool(firm.defaulted) for firm in others):,}", ""),
            (t("We hold of the firm itself"), money(own.held) if own and own.held else "", ""),
            (
                t("We hold along its chains"),
                money(sum(held)) if held else "",
                t("Issuers: {count}", count=len(held)),
            ),
        ]
    )


def _near(party: Party, upstream: bool) -> str:
    """The uid of the party through which the walk came."""
    return party.path[-1].end if upstream else party.path[-1].start


def _draw(walk: Chains, standing: Standings, upstream: bool) -> None:
    branches: dict[str, list[Party]] = defaultdict(list)
    held = Counter({uid: firm.held for uid, firm in standing.items()})
    beyond: Counter[str] = Counter()
    for party in reversed(walk.exposed):
        near = _near(party, upstream)
        branches[near].insert(0, party)
        held[near] += held[party.uid]
        beyond[near] += 1 + beyond[party.uid]
    nodes, links = [], []
    parents: dict[str, str] = {}
    queue = [walk.origin]
    for party in queue:
        nodes.append(drawing.party(party.uid, party.label, party.name, standing))
        # Branches that lead to our holdings are the last to be folded away.
        ranked = sorted(branches[party.uid], key=lambda branch: -held[branch.uid])
        room = drawing.room(party.uid, _BRANCHES if party.hops else _FIRST_BRANCHES)
        shown, hidden = (ranked, []) if len(ranked) <= room + 1 else (ranked[:room], ranked[room:])
        queue += shown
        parents |= {branch.uid: party.uid for branch in shown}
        if hidden:
            amount = sum(held[branch.uid] for branch in hidden)
            count = sum(1 + beyond[branch.uid] for branch in hidden)
            nodes.append(
                drawing.fold(party.uid, count, t("held {amount}", amount=money(amount)) if amount else "")
            )
            parents[nodes[-1].id] = party.uid
            links.append(drawing.Link(party.uid, nodes[-1].id, "", faint=True))
    positions = layout.tree(walk.origin.uid, parents)
    routes = {party.path[-1] for party in queue[1:]}
    pairs = {frozenset((step.start, step.end)) for step in routes}
    for step in walk.steps:
        pair = frozenset((step.start, step.end))
        if step in routes:
            links.append(
                drawing.Link(
                    step.start, step.end, f"{titled(_role(step, upstream))} {_size(step)}", _sentence(step)
                )
            )
        elif pair not in pairs and pair <= positions.keys():
            pairs.add(pair)
            links.append(drawing.Link(step.start, step.end, "", _sentence(step), faint=True))
    width, height = map(max, zip(*positions.values(), strict=True))
    height = min(height * min(0.9, _PANE_WIDTH / (width + layout.COLUMN)) + 110, 1600)
    drawing.draw(nodes, links, positions, cards=True, height=int(max(height, 340)))
    blocks.small(
        t(
            "Arrows follow the loss. A dashed arrow is a second route, such as the one that closes a "
            "guarantee circle."
        )
    )


def _role(step: Step, upstream: bool) -> str:
    """What the party further from the origin is to the nearer one."""
    return _SOURCES.get(step.kind, step.kind) if upstream else step.kind


def _size(step: Step) -> str:
    return formats.percent(step.stake, 0) or money(step.amount, step.currency)


def _sentence(step: Step) -> str:
    about = " · ".join(filter(None, [_size(step), step.bond, formats.day(step.date), step.source]))
    return f"{step.end_name} {step.meaning} ({about})"


def _panel(walk: Chains, day: date) -> None:
    party = next((party for party in walk.exposed if party.uid == address.get("node")), walk.origin)
    drawing.describe(party.uid, party.name, day)
    if party.path:
        steps = reversed(party.path) if address.get("way") == "up" else party.path
        blocks.details({f"{number}.": _sentence(step) for number, step in enumerate(steps, 1)})
    else:
        blocks.small(
            t("Click a party to see how the loss reaches it, and to go one step further from there.")
        )
    drawing.reset_button()


def _table(walk: Chains, standing: Standings, upstream: bool) -> None:
    rows = pd.DataFrame(
        {
            "id": party.id if party.uid in standing else None,
            "name": party.name,
            "hops": party.hops,
            "through": step.end_name if upstream else step.start_name,
            "kind": _role(step, upstream),
            **{name: getattr(step, name) for name in ("stake", "date", "source")},
            "amount": None if step.currency else step.amount,
            **vars(standing.get(party.uid, workspace.Standing())),
        }
        for party in walk.exposed
        for step in party.path[-1:]
    )
    columns = {
        "name": (t("Name"), "link"),
        "hops": (t("Steps"), "count"),
        "kind": (t("Link"), "term"),
        "through": (t("Through"), "text"),
        "amount": (t("Amount"), "money"),
        "stake": (t("Stake"), "percent"),
        "pd": (t("PD"), "risk"),
        "held": (t("We hold"), "money"),
        "defaulted": (t("Defaulted"), "day"),
        "date": (t("Known from"), "day"),
        "source": (t("Source"), "note"),
    }
    table("parties", rows, filled(rows, columns), on_open=open_company)
