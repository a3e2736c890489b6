"""One node that Cypher returned, as it was known on a day. A snapshot says the same of all nodes."""

import json
from collections.abc import Mapping
from datetime import date
from typing import Any

from kg.schema import ALWAYS, LATEST, NODES, RESULTS, WRITTEN_BACK
from kg.values import native

#: Bookkeeping, and what is on a node in its newest state alone.
_NO_FACTS = {"uid", "id", "known_from", "source", "history", *WRITTEN_BACK, *LATEST}
_NO_FACTS |= {f"{name}_run" for name in RESULTS}


def in_force(element: Mapping[str, Any], day: date) -> bool:
    """Whether a node or relationship was known by the end of ``day``, and had not ended."""
    since, until = (native(element.get(name)) for name in ("known_from", "until"))
    known = not isinstance(since, date) or _day(since) <= day
    return known and (not isinstance(until, date) or day < _day(until))


def known_from(element: Mapping[str, Any]) -> date | None:
    """None for an undated description."""
    since = native(element.get("known_from"))
    return _day(since) if isinstance(since, date) and since != ALWAYS else None


def values_on(node: Mapping[str, Any], label: str, day: date) -> dict[str, Any]:
    """Its declared properties but the lists of other names, then the numbers that files have added."""
    if label not in NODES or not in_force(node, day):
        return {}
    declared, values = NODES[label].properties, dict(node)
    for start, until, earlier in json.loads(node.get("history", "[]")):
        if start <= day.isoformat() < until:
            values |= earlier
    added = sorted(name for name in values.keys() - _NO_FACTS - declared.keys() if NODES[label].open)
    found = {name: native(values.get(name)) for name, kind in declared.items() if kind != "texts"}
    for name, value in found.items():
        if declared[name] == "date" and isinstance(value, str):
            found[name] = date.fromisoformat(value)
    found |= {name: values[name] for name in added if type(values[name]) in (int, float)}
    return {name: value for name, value in found.items() if value is not None}


def _day(moment: date) -> date:
    """What was typed in by hand may have a time too."""
    return date(moment.year, moment.month, moment.day)
