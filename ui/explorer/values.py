"""Any Cypher value as a line of text."""

from typing import Any

from neo4j.graph import Node, Path, Relationship

from kg.schema import ALWAYS, OWN_LABEL
from kg.values import native

_LONGEST_VECTOR = 8
#: Bookkeeping, which says nothing to a reader.
_HIDDEN = ("uid", "history")


def label_of(node: Node) -> str:
    return str(node.get("uid", "")).partition(":")[0] or min(node.labels - {OWN_LABEL}, default="")


def name_of(node: Node) -> str:
    """What to call a node in a path."""
    names = (node.get(key) for key in ("name", "period_end", "date", "id"))
    return next((spelt(name) for name in names if name is not None), label_of(node) or node.element_id)


def spelt(value: Any, *, quoted: bool = False) -> str:
    """``value`` much as Cypher writes it, with long vectors cut short."""
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case str():
            return f'"{value}"' if quoted else value
        case float():
            return f"{value:.0f}" if abs(value) >= 1e5 else f"{value:.6g}"
        case Node():
            return f"(:{label_of(value)} {spelt(_shown(value))})"
        case Relationship():
            return f"[:{value.type} {spelt(_shown(value))}]"
        case Path():
            steps = (
                f"-{spelt(link)}->({name_of(node)})"
                if link.end_node == node
                else f"<-{spelt(link)}-({name_of(node)})"
                for link, node in zip(value.relationships, value.nodes[1:], strict=True)
            )
            return f"({name_of(value.start_node)}){''.join(steps)}"
        case dict():
            return "{" + ", ".join(f"{key}: {spelt(item, quoted=True)}" for key, item in value.items()) + "}"
        case list() if len(value) > _LONGEST_VECTOR and all(isinstance(item, float) for item in value):
            return f"[{', '.join(f'{item:.3f}' for item in value[:3])}, … ×{len(value)}]"
        case list():
            return f"[{', '.join(spelt(item, quoted=True) for item in value)}]"
    return str(native(value))


def _shown(element: Node | Relationship) -> dict[str, Any]:
    """The name first, since a table's cell shows only the start."""
    keys = sorted(element.keys(), key=lambda key: (key != "name", key in ("known_from", "source"), key))
    return {key: element[key] for key in keys if _telling(key, element[key])}


def _telling(key: str, value: Any) -> bool:
    return key not in _HIDDEN and not (key == "known_from" and native(value) == ALWAYS)
