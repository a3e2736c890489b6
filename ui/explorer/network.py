"""A drawing of any nodes and relationships, which grows as nodes are clicked."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

from neo4j.graph import Node, Path, Relationship

from kg.language import t
from kg.node_values import in_force
from ui.explorer import address, blocks, drawing, node_words, workspace
from ui.explorer.picture import Picture
from ui.explorer.values import label_of


def elements(value: Any) -> Iterator[Node | Relationship]:
    """The nodes and relationships in a Cypher value, at any depth."""
    match value:
        case Node() | Relationship():
            yield value
        case Path():
            yield from value.nodes
            yield from value.relationships
        case dict():
            yield from elements(list(value.values()))
        case list() if value and not (isinstance(value[0], float) and isinstance(value[-1], float)):
            for item in value:
                yield from elements(item)


def show(found: Iterable[Node | Relationship], day: date, *, around: str = "", height: int = 590) -> None:
    """Draw what was ``found``, with the neighbours of the uid ``around`` and of each node clicked open."""
    picture = Picture(found, around, drawing.clicks(), day)
    if not picture.nodes:
        blocks.small(t("It has no ties on this date."))
        return
    standing = workspace.standing(picture.nodes, day)
    names = {uid: node_words.node_name(node, day) for uid, node in picture.nodes.items()}
    nodes = [drawing.party(uid, label_of(n), names[uid], standing, day) for uid, n in picture.nodes.items()]
    nodes += [drawing.fold(fold, hidden) for fold, (*_, hidden) in picture.folds.items()]
    # Where not all names fit, those that come first are written.
    first = set(picture.first)
    nodes.sort(key=lambda node: (node.id not in first, not node.held, node.id not in standing))
    left, panel = drawing.beside_panel()
    with left:
        drawing.draw(nodes, picture.links(), picture.positions, cards=False, height=height, first=first)
        if picture.cut:
            count = f"{len(picture.nodes):,}"
            blocks.notice(
                t("Only the first {count} nodes and their links are drawn.", count=count), "warning"
            )
    with panel:
        if (uid := address.get("node") or around) in picture.nodes:
            _describe(uid, names[uid], picture.nodes[uid], day)
        if not address.get("node"):
            blocks.small(t("Click a node to see it and add its neighbours."))
        drawing.reset_button()


def _describe(uid: str, name: str, node: Node, day: date) -> None:
    if in_force(node, workspace.seen_on(day) if label_of(node) == "Portfolio" else day):
        drawing.describe(uid, name, day)
        blocks.details(node_words.node_details(node, day))
    else:
        blocks.subject(name)
        blocks.small(t("It was not yet known on {day}.", day=day))
