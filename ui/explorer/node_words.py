"""A drawn node or relationship in the reader's words, as it was known on the day."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any

from neo4j.graph import Node, Relationship

from kg import formats
from kg.language import either, phrase, t, term
from kg.node_values import known_from, values_on
from kg.roles import roles
from kg.schema import NODES
from kg.totals import Size, total
from kg.views.events import kind_name, severity_name
from risk.features import declared
from risk.reports.reason_words import in_units
from ui.explorer.values import label_of
from ui.explorer.words import factor, titled

#: The declared properties that a panel shows.
_HEADINGS = {
    "short_name": phrase("Short name"),
    "credit_code": phrase("Credit code"),
    "founded": phrase("Founded"),
    "registered_capital": phrase("Registered capital"),
    "code": phrase("Code"),
    "amount": phrase("Amount"),
    "balance": phrase("Balance"),
    "coupon": phrase("Coupon"),
    "start": phrase("Start"),
    "maturity": phrase("Maturity"),
    "put_date": phrase("Put date"),
    "seniority": phrase("Seniority"),
    "collateral": phrase("Collateral"),
    "period_end": phrase("Accounts of"),
    "months": phrase("Months"),
    "audit_opinion": phrase("Audit opinion"),
    "date": phrase("Date"),
    "cause": phrase("Cause of action"),
    "court": phrase("Court"),
    "kind": phrase("Kind"),
    "severity": phrase("Severity"),
    "text": phrase("Report"),
    "outlet": phrase("Reported by"),
}
_MONEY = ("amount", "balance", "registered_capital")
_WORDS: Mapping[str, Callable[[Any], str]] = {
    "coupon": lambda rate: f"{formats.number(rate)}%",
    "months": lambda months: formats.number(months, 0),
    "severity": severity_name,
}
_MOST_FIGURES = 12
_MOST_LISTED = 8


def label_words(label: str) -> str:
    """Such as ``Default event``."""
    return either(re.sub("(?<=[a-z])(?=[A-Z])", " ", label).capitalize(), t(label))


def node_name(node: Node, day: date) -> str:
    """What has no name, such as a statement, goes by its kind and date."""
    label = label_of(node)
    values = values_on(node, label, day) or node
    if name := values.get("name") or values.get("code"):
        return str(name)
    if dated := values.get("period_end") or values.get("date"):
        return f"{label_words(label)} {dated}"
    is_named = label in NODES and "name" in NODES[label].properties
    return str(node.get("id", "")) if is_named else label_words(label)


def node_details(node: Node, day: date) -> dict[str, str]:
    label = label_of(node)
    values = values_on(node, label, day)
    details = {t(_HEADINGS[name]): _value(label, name, values) for name in values if name in _HEADINGS}
    figures = [name for name in values if name not in NODES[label].properties and name not in _HEADINGS]
    for name in figures[:_MOST_FIGURES]:
        details[factor(name)] = in_units(declared(name).unit, values[name], values.get("currency"))
    return details


def verb(tie: Relationship | str) -> str:
    """Such as ``guarantees``. A row of a triples file has its own."""
    if not isinstance(tie, str):
        return str(tie.get("relation") or verb(tie.type))
    return either(titled(tie).lower(), t(tie))


def size_of(tie: Relationship) -> Size:
    """Typed Cypher may return relationships that are not ours, with anything in these properties."""
    amount, stake = (
        tie.get(name) if type(tie.get(name)) in (int, float) else None for name in ("amount", "stake")
    )
    return Size(amount, str(tie.get("currency") or "CNY"), stake)


def tie_details(ties: Sequence[Relationship]) -> str:
    """A line for each of some parallel relationships."""
    return listed([_tie_line(tie) for tie in ties])


def listed(lines: Sequence[str]) -> str:
    rest = [t("+{count:,} more", count=len(lines) - _MOST_LISTED)] if len(lines) > _MOST_LISTED else []
    return "\n".join([*lines[:_MOST_LISTED], *rest])


def _tie_line(tie: Relationship) -> str:
    since = known_from(tie)
    parts = [
        verb(tie),
        str(total([size_of(tie)])),
        roles(str(tie.get("role", ""))),
        t("known {day}", day=since) if since else "",
        str(tie.get("source", "")),
    ]
    return " · ".join(filter(None, parts))


def _value(label: str, name: str, values: Mapping[str, Any]) -> str:
    value = values[name]
    if name in _MONEY:
        return formats.money(value, values.get("currency"))
    if name == "kind":
        return kind_name(value) if label == "Event" else term(value)
    return _WORDS.get(name, str)(value)
