"""A drawn graph, with risk as colour, in which a click selects a node and opens it."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import streamlit as st

from kg import formats
from kg.formats import money
from kg.language import t
from kg.totals import Total, side_by_side
from risk.reports.charts import GREY
from ui.explorer import address, blocks, drawn_reads, palette, workspace
from ui.explorer.layout import Positions
from ui.explorer.node_words import label_words

#: The names that a drawing keeps in the address. Its zoom is in the fragment, which drawing.js writes.
STATE = ("node", "open")
#: How the id of a fold begins.
FOLD = "more:"
#: Each click on a fold shows this many times as many.
UNFOLDING = 4


@dataclass(frozen=True)
class Node:
    id: str
    name: str
    #: A second line, such as the PD.
    note: str
    colour: str
    held: bool = False
    fold: bool = False


@dataclass(frozen=True)
class Link:
    start: str
    end: str
    #: It may have several lines.
    label: str
    #: Shown on hovering.
    detail: str = ""
    faint: bool = False


def clicks() -> list[str]:
    """The uids that were clicked open and the folds that were, in order."""
    return st.query_params.get_all("open")


def fold(fold_id: str, hidden: int, note: str = "") -> Node:
    """The node that stands for ``hidden`` others."""
    return Node(fold_id, t("+{count:,} more", count=hidden), note, "#ffffff", fold=True)


def party(uid: str, label: str, name: str, standing: Mapping[str, workspace.Standing], day: date) -> Node:
    """A firm in the colour of its risk, or any other node in the colour of its label."""
    if (firm := standing.get(uid)) is None:
        return Node(uid, name, label_words(label), palette.LABELS.get(label, GREY))
    scored = firm.pd is not None and t("PD {pd}", pd=formats.probability(firm.pd))
    amount = _held(uid, firm, day)
    parts = [t("In default") if firm.defaulted else scored, amount and t("held {amount}", amount=amount)]
    if scored and amount and not firm.defaulted:
        # A card has room for both only in fewer Chinese words.
        parts = [t("PD {pd} · held {amount}", pd=formats.probability(firm.pd), amount=amount)]
    colour = palette.IN_DEFAULT if firm.defaulted else palette.risk(firm.pd)
    return Node(uid, name, " · ".join(part for part in parts if part), colour, held=bool(amount))


def caption(words: str, summed: Total) -> str:
    """What a link is, and under it what it comes to, with a line for each currency."""
    links = f" ({summed.links:,})" if summed.links > 1 else ""
    size = str(summed).replace(" + ", "\n+ ")
    return f"{words}\n{size}{links}" if size else words + links


def draw(
    nodes: Collection[Node],
    links: Sequence[Link],
    positions: Positions,
    *,
    cards: bool,
    height: int,
    first: Collection[str] | None = None,
) -> None:
    """Draw the nodes as a tree of cards, or else as dots, at least ``height`` pixels high.

    ``first`` are the ids that were there before any click. The zoom stays for as long as they do.
    """

    def picked(node: str) -> None:
        if node.startswith(FOLD):
            address.put(open=[*clicks(), node])
        else:
            address.put(node=node, open=clicks() if node in clicks() else [*clicks(), node])

    first = set(positions if first is None else first)
    data = {
        "nodes": [
            vars(node) | dict(zip("xy", positions[node.id], strict=True)) | {"added": node.id not in first}
            for node in nodes
        ],
        "first": sorted(positions[node] for node in first),
        "links": [vars(link) for link in links],
        "scene": _digest(sorted((node, positions[node]) for node in first)),
        # The drawing must hear of each new address, to put its zoom back in.
        "address": _digest([(name, st.query_params.get_all(name)) for name in st.query_params]),
        "legend": _legend(nodes),
        "words": {
            "tools": [t("Zoom in"), t("Zoom out"), t("Fit to view")],
            "how": t("Drag to move. Hold Ctrl and scroll to zoom."),
            "some": t("Names in view: {shown} of {count:,}", shown="{shown}", count=len(nodes)),
        },
        "selected": address.get("node"),
        "cards": cards,
        "height": height,
    }
    blocks.component("drawing", "drawing", data, picked)


def beside_panel() -> tuple[Any, Any]:
    """The containers of a drawing, and of the panel that follows the page beside it."""
    left, right = st.columns([3.8, 1])
    return left, right.container(border=True, key="panel")


def describe(uid: str, name: str, day: date) -> None:
    """The top of the panel beside a drawing: who is selected, how it stands, and where to go from it."""
    blocks.subject(name)
    if firm := workspace.standing([uid], day).get(uid):
        watch = workspace.watchlist(day)
        blocks.details(
            {
                t("PD"): "" if firm.defaulted else formats.probability(firm.pd) or t("Not scored"),
                t("Scored on"): formats.day(watch.scored_on) if watch and firm.pd is not None else "",
                t("In default since"): formats.day(firm.defaulted),
                t("We hold"): _held(uid, firm, day) or t("Nothing"),
            }
        )
        with st.container(horizontal=True, gap="xsmall"):
            for page, label in (("company", t("Open company")), ("chains", t("Its chains"))):
                st.button(label, on_click=address.go, args=(page,), kwargs={"firm": uid}, size="small")


def reset_button() -> None:
    if clicks():
        closed = dict.fromkeys(STATE)
        st.button(
            t("Close what I opened"),
            type="tertiary",
            icon=":material/undo:",
            on_click=address.put,
            kwargs=closed,
        )


def _held(uid: str, firm: workspace.Standing, day: date) -> str:
    amounts = money(firm.held) if firm.held else "", side_by_side(drawn_reads.foreign_held([uid], day))
    return " + ".join(filter(None, amounts))


def _legend(nodes: Collection[Node]) -> list[tuple[str, str]]:
    """Words with their colours. The ring of a holding has none."""
    colours = {node.colour for node in nodes}
    others = {colour: label_words(label) for label, colour in palette.LABELS.items() if colour in colours}
    risks = palette.risk_legend() if any(node.id.startswith("Company:") for node in nodes) else {}
    ring = [(t("We hold it"), "")] if any(node.held for node in nodes) else []
    return [(words, colour) for colour, words in (risks | others).items()] + ring


def _digest(value: object) -> str:
    return f"{zlib.crc32(repr(value).encode()):08x}"
