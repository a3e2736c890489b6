"""A named query's columns and values, as the command line and the explorer put them into words."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from kg import formats
from kg.headings import Column, Columns, column, heading
from kg.language import joined, phrase, t

#: The library's columns that ``kg.headings`` lacks, or that mean something else here.
COLUMNS: Columns = {
    "agency": Column(phrase("rating agency")),
    "as_issued": Column(phrase("counted as issued"), "money"),
    "bonds": Column(phrase("bond count"), "whole"),
    "bonds_without_amount": Column(phrase("bonds with no amount"), "whole"),
    "circle": Column(phrase("circle")),
    "code": Column(phrase("code")),
    "controller": Column(phrase("controller")),
    "currency": Column(phrase("currency")),
    "cut": Column(phrase("cut short"), "yes"),
    "days": Column(phrase("days between"), "whole"),
    "default_rate": Column(phrase("default rate"), "pd"),
    "defaulted": Column(phrase("defaulted")),
    "defaulted_amount": Column(phrase("defaulted amount"), "money"),
    "due_in_a_year": Column(phrase("due in a year"), "money"),
    "extrapolated": Column(phrase("extrapolated")),
    "facts_changed": Column(phrase("facts changed"), "yes"),
    "firms": Column(phrase("firm count"), "whole"),
    "first": Column(phrase("first to default")),
    "first_date": Column(phrase("first date"), "date"),
    "flags": Column(phrase("flags")),
    "folded": Column(phrase("not followed"), "yes"),
    "foreseeable": Column(phrase("foreseeable"), "yes"),
    "head": Column(phrase("head of group")),
    "hops": Column(phrase("hops"), "whole"),
    "largest_issuer": Column(phrase("largest issuer")),
    "largest_share": Column(phrase("its share"), "share"),
    "level": Column(phrase("level in group"), "whole"),
    "link_count": Column(phrase("number of links"), "whole"),
    "links": Column(phrase("links")),
    "look_through": Column(phrase("look-through stake"), "share"),
    "maturity": Column(phrase("maturity"), "date"),
    "near": Column(phrase("near the default of")),
    "next": Column(phrase("next to default")),
    "next_date": Column(phrase("next date"), "date"),
    "other_amounts": Column(phrase("in other currencies")),
    "parameters": Column(phrase("parameters")),
    "parent": Column(phrase("parent")),
    "period": Column(phrase("falls due in")),
    "query": Column(phrase("query")),
    "role": Column(phrase("role"), "term"),
    "run": Column(phrase("run")),
    "scored_as_of": Column(phrase("scored on"), "date"),
    "stake": Column(phrase("stake"), "share"),
    "through": Column(phrase("through")),
    "title": Column(phrase("what it answers")),
    "underwriter": Column(phrase("underwriter")),
    "watched": Column(phrase("on record before default"), "whole"),
    "weakest": Column(phrase("weakest link"), "money"),
    "well_rated_before_default": Column(phrase("well rated before default"), "whole"),
}

#: A link of ``default_sequences``.
_TIES = {
    "GUARANTEES": phrase("{head} guarantees {tail}"),
    "OWNS": phrase("{head} has a stake in {tail}"),
    "BRANCH_OF": phrase("{head} is a branch of {tail}"),
    "SUPPLIES": phrase("{head} supplies {tail}"),
    "RELATED_TO": phrase("{head} is related to {tail}"),
}


def readable(columns: Sequence[str]) -> list[str]:
    """Those that a reader needs. An amount shows its currency, and a ``role`` says what the ``kind`` does."""
    said = {"currency", "kind"} if "role" in columns else {"currency"}
    return [name for name in columns if name not in said]


def text(name: str, row: Mapping[str, Any]) -> str:
    """The value in this column of the row. Where a row has a currency, its amounts are in it."""
    about, value = column(name, COLUMNS), row[name]
    if isinstance(value, list):
        return joined(_item(name, item, row) for item in value)
    if about.kind == "money":
        return formats.money(value, row.get("currency"))
    return f"{value:,}" if about.kind == "text" and type(value) is int else about.text(value)


def described(doc: str) -> str:
    """A query's description, with a heading wherever it names a column."""

    def worded(found: re.Match[str]) -> str:
        return f"“{heading(found[1], COLUMNS)}”"

    return re.sub(r"`(\w+)`", worded, t(doc))


def _item(name: str, item: Any, row: Mapping[str, Any]) -> str:
    match name, str(item).split():
        case "flags", _:
            from kg.views.flags import FLAGS

            return t(FLAGS.get(item, item))
        case "extrapolated", _:
            return heading(item)
        case "other_amounts", _:
            return formats.money(item["amount"], item["currency"])
        case "links", [("first" | "next") as head, tie, tail]:
            return t(_TIES[tie], head=row[head], tail=row[tail])
    return str(item)
