"""Who is exposed if a firm defaults, drawn outwards from that firm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import streamlit as st

from kg import formats, routes
from kg.chains import Chains, Party
from kg.formats import money
from kg.language import joined, t
from kg.routes import Link
from kg.totals import side_by_side
from ui.explorer import address, blocks, drawing, drawn_reads, finder, freshness, node_words, workspace
from ui.explorer.branches import Branches
from ui.explorer.views import chain_tables
from ui.explorer.words import titled

_DEPTHS = {str(depth): str(depth) for depth in range(1, 6)}
_LIMITS = {str(limit): f"{limit:,}" for limit in (500, 2000, 10_000)}
_LEAST_HEIGHT = 360

Standings = Mapping[str, workspace.Standing]


@dataclass(frozen=True)
class _Question:
    day: date
    upstream: bool
    depth: int
    limit: int

    def walk(self, uid: str, opened: Sequence[str] = ()) -> Chains:
        return drawn_reads.chains(uid, self.depth, self.day, self.upstream, self.limit, opened)


def show() -> None:
    day = address.as_of()
    firm = finder.chosen(day)
    upstream = address.get("way") == "up"
    asked = t("Whose default would hit {name}?") if upstream else t("Who is exposed if {name} defaults?")
    blocks.heading(t("Default chains"), asked.format(name=firm.name if firm else t("a firm")))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = finder.search_box()
        ways = {"down": t("Exposed to it"), "up": t("It is exposed to")}
        address.choice(st.segmented_control, t("Direction"), "way", ways, resets=drawing.STATE)
        depth = address.choice(
            st.segmented_control, t("Depth"), "depth", _DEPTHS, default="2", resets=drawing.STATE
        )
        limit = address.choice(st.selectbox, t("Limit"), "limit", _LIMITS, width=110)
    with blocks.guard():
        if text or not firm:
            finder.offer(text, day)
        else:
            _answer(firm.uid, _Question(day, upstream, int(depth), int(limit)))


def _answer(uid: str, question: _Question) -> None:
    day, first = question.day, question.walk(uid)
    if not first.exposed:
        _nobody(uid, question)
        return
    walk = question.walk(uid, [click for click in drawing.clicks() if not click.startswith(drawing.FOLD)])
    standing = workspace.standing([party.uid for party in walk.parties], day)
    held = {uid: firm.held for uid, firm in standing.items()}
    links = routes.links(walk)
    freshness.warn(workspace.watchlist(day), day)
    _totals(walk, standing, held)
    left, panel = drawing.beside_panel()
    with left:
        _draw(walk, Branches(first, walk, drawing.clicks(), held), links, standing, held)
        if walk.cut:
            blocks.notice(walk.cut, "warning")
        blocks.small(
            t(
                "Arrows follow the loss, and each is the sum of the links of its kind. A dashed arrow is a "
                "second route, such as the one that closes a guarantee circle."
            )
        )
    with panel:
        _panel(walk, links)
    chain_tables.show(walk, links, standing)


def _nobody(uid: str, question: _Question) -> None:
    """A supplier or a small shareholder has ties, and yet its default hits nobody."""
    other_way = _Question(question.day, not question.upstream, 1, question.limit).walk(uid)
    if not other_way.exposed:
        blocks.notice(
            t(
                "It has no guarantee, stake, branch, supply tie or related party in force on this date. "
                "Load such files on the Data page, or choose another date."
            )
        )
        return
    names = formats.first_few([party.name for party in other_way.exposed], 3, "; ")
    if question.upstream:
        text = t("No default would hit it by the ties in force. Its own would hit {names}.", names=names)
    else:
        text = t("Its default would hit nobody by the ties in force. It is exposed to {names}.", names=names)
    blocks.notice(text)
    turned = {"way": "down" if question.upstream else "up"}
    st.button(t("Turn the direction"), on_click=address.choose, kwargs=turned)


def _totals(walk: Chains, standing: Standings, held: Mapping[str, float]) -> None:
    day, origin, others = walk.as_of, walk.origin.uid, [party.uid for party in walk.exposed]
    along = routes.among(others, held)
    issuers = t("Issuers: {count}", count=f"{along.links:,}") if along.links else ""
    foreign = side_by_side(drawn_reads.foreign_held(others, day))
    directly = t("{count} directly", count=f"{sum(party.hops == 1 for party in walk.exposed):,}")
    defaulted = [uid for uid in others if uid in standing and standing[uid].defaulted]
    blocks.tiles(
        [
            (t("Parties in reach"), f"{len(others):,}", t("cut short") if walk.cut else directly),
            (t("Already in default"), f"{len(defaulted):,}", ""),
            (
                t("We hold of the firm itself"),
                money(held.get(origin) or None),
                side_by_side(drawn_reads.foreign_held([origin], day)),
            ),
            (t("We hold along its chains"), money(along.yuan), " · ".join(filter(None, [issuers, foreign]))),
        ]
    )


def _draw(
    walk: Chains, branches: Branches, links: Sequence[Link], standing: Standings, held: Mapping[str, float]
) -> None:
    parties = {party.uid: party for party in walk.parties}
    drawn = [parties[uid] for uid in branches.parties]
    nodes = [drawing.party(party.uid, party.label, party.name, standing, walk.as_of) for party in drawn]
    arrows = [
        drawing.Link(
            link.steps[0].start,
            link.steps[0].end,
            drawing.caption(titled(link.role), link.total),
            _in_words(link),
            faint=branches.parents.get(link.far) != link.near,
        )
        for link in links
        if link.near in branches.positions and link.far in branches.positions
    ]
    for fold, hidden in branches.folds().items():
        amount = money(routes.among(hidden, held).yuan)
        nodes.append(drawing.fold(fold, len(hidden), amount and t("held {amount}", amount=amount)))
        ends = [branches.parents[fold], fold]
        start, end = reversed(ends) if walk.upstream else ends
        arrows.append(drawing.Link(start, end, ""))
    drawing.draw(nodes, arrows, branches.positions, cards=True, height=_LEAST_HEIGHT, first=branches.first)


def _sentence(links: Sequence[Link]) -> str:
    """Of the links between two parties, such as: If A defaults, B must pay as guarantor (¥500m)."""
    step, meanings = links[0].steps[0], joined(map(_meaning, links), ", and ")
    return t(
        "If {start} defaults, {end} {meaning}", start=step.start_name, end=step.end_name, meaning=meanings
    )


def _meaning(link: Link) -> str:
    meaning, count = link.steps[0].meaning, len(link.steps)
    about = " · ".join(filter(None, [str(link.total), formats.count(count, "link") if count > 1 else ""]))
    return t("{name} ({why})", name=meaning, why=about) if about else meaning


def _in_words(link: Link) -> str:
    """The sentence, and a line for each step."""
    steps = (
        [money(step.amount, step.currency), step.bond, formats.day(step.date), step.source]
        for step in link.steps
    )
    return f"{_sentence([link])}\n" + node_words.listed([" · ".join(filter(None, parts)) for parts in steps])


def _panel(walk: Chains, links: Sequence[Link]) -> None:
    party = next((party for party in walk.exposed if party.uid == address.get("node")), walk.origin)
    drawing.describe(party.uid, party.name, walk.as_of)
    if party.path:
        blocks.details(_route(walk, party, links))
    else:
        blocks.small(
            t("Click a party to see how the loss reaches it, and to go one step further from there.")
        )
    drawing.reset_button()


def _route(walk: Chains, party: Party, links: Sequence[Link]) -> dict[str, str]:
    """Numbered in the order in which the loss travels, with every link between two parties on it."""
    steps = reversed(party.path) if walk.upstream else party.path
    sentences = {}
    for number, step in enumerate(steps, 1):
        between = [link for link in links if (link.near, link.far) == walk.ends(step)]
        sentences[f"{number}."] = _sentence(between)
    return sentences
