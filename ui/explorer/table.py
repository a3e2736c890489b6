"""A table whose rows open something. Only the page in view is formatted and sent."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from kg import formats
from kg.formats import money
from kg.language import t
from kg.views.grades import BEST_FIRST
from risk.reports import unjudged
from ui.explorer import address, blocks, palette
from ui.explorer.words import titled

#: By the name of a column, its heading and its kind.
Columns = Mapping[str, tuple[str, str]]

#: Figures stand to the right and sort largest first.
_FIGURES: Mapping[str, Callable[[Any], str]] = {
    "risk": formats.probability,
    "percent": formats.percent,
    "share": lambda value: formats.percent(value, 0),
    "change": lambda value: f"{100 * value:+.2f}" if abs(value) >= 5e-5 else "0.00",
    "money": lambda value: money(value) if value else "",
    "count": lambda value: formats.number(value, 0),
    "notches": lambda value: f"{value:+.0f}" if value else "0",
    "number": formats.number,
    "score": lambda value: formats.number(value, 3),
}
#: The other kinds are ``text``, ``figure`` (a number already in words), ``link``, ``chip``, ``grade``
#: (sorts by the rating scale), ``note`` (fills the room left) and ``prose`` (wraps).
_FORMATS: Mapping[str, Callable[[Any], str]] = {
    **_FIGURES,
    "day": formats.day,
    "term": titled,
    "phrase": t,
    "why": unjudged.in_words,
}


def table(
    name: str,
    frame: pd.DataFrame,
    columns: Columns,
    *,
    on_open: Callable[[str], None] | None = None,
    key: str = "id",
    derived: Mapping[str, Callable[[str], Any]] | None = None,
    selected: str = "",
    size: int = 15,
    empty: str = "",
) -> pd.DataFrame:
    """Returns all the rows, in the order on the screen.

    A click on a row passes its ``key`` to ``on_open``. ``derived`` columns are made from that key too.
    """
    if frame.empty:
        blocks.small(empty or t("Nothing to show."))
        return frame
    sort = address.get(f"{name}_sort")
    if (by := sort.removeprefix("-")) in frame and by in columns:
        order = partial(_order, kind=columns[by][1])
        frame = frame.sort_values(by, ascending=sort == by, kind="stable", key=order)
    pages, asked = -(-len(frame) // size), address.get(name + address.PAGE)[:9]
    page = min(max(int(asked), 1), pages) - 1 if asked.isdecimal() else 0
    shown = frame.iloc[page * size : (page + 1) * size].to_dict("records")
    shown = [row | {column: make(row[key]) for column, make in (derived or {}).items()} for row in shown]

    def picked(wish: Mapping[str, Any]) -> None:
        if "sort" in wish:
            address.put(**{f"{name}_sort": wish["sort"], name + address.PAGE: None})
        elif "page" in wish:
            address.put(**{name + address.PAGE: str(wish["page"] + 1) if wish["page"] else None})
        elif on_open:
            on_open(wish["open"])

    pager = {
        "text": f"{page * size + 1:,}–{page * size + len(shown):,} / {len(frame):,}",
        "turns": [
            ("‹", t("Previous page"), page - 1 if page else None),
            ("›", t("Next page"), page + 1 if page + 1 < pages else None),
        ],
    }
    data = {
        "columns": [
            _head(column, label, kind, sort, column in frame and kind != "figure")
            for column, (label, kind) in columns.items()
        ],
        "rows": [
            {
                "key": row[key] if on_open and not formats.missing(row[key]) else None,
                "selected": bool(selected) and row[key] == selected,
                "cells": [_cell(row[column], kind) for column, (_, kind) in columns.items()],
            }
            for row in shown
        ],
        "pager": pager if pages > 1 else None,
    }
    blocks.component("table", name, data, picked)
    return frame


def filled(rows: pd.DataFrame, columns: Columns) -> Columns:
    """Those of ``columns`` in which some row has a value."""
    return {name: column for name, column in columns.items() if name in rows and rows[name].notna().any()}


def open_company(firm: str) -> None:
    address.go("company", firm=f"Company:{firm}")


def _order(values: pd.Series, kind: str) -> pd.Series:
    """What a column is sorted by."""
    if kind == "grade":
        return values.astype(object).map({grade: place for place, grade in enumerate(BEST_FIRST)})
    if kind in _FIGURES or kind == "day":
        return values
    words = values.astype(object).map(_FORMATS.get(kind, str), na_action="ignore")
    # This encoding has the common Chinese characters in the order of their pinyin.
    return words.map(lambda text: text.casefold().encode("gb18030", "replace"), na_action="ignore")


def _head(column: str, label: str, kind: str, sort: str, sorts: bool) -> dict[str, Any]:
    order = {column: "ascending", f"-{column}": "descending"}.get(sort)
    down = order == "ascending" if order else kind in _FIGURES
    return {"label": label, "kind": kind, "order": order, "sort": sorts and "-" * down + column}


def _cell(value: Any, kind: str) -> dict[str, Any]:
    if formats.missing(value):
        return {"text": ""}
    cell: dict[str, Any] = {"text": _FORMATS.get(kind, str)(value)}
    if kind == "risk":
        cell["colour"] = palette.risk(value)
    elif kind == "change":
        cell["colour"] = palette.RED if value >= 5e-4 else palette.GREEN if value <= -5e-4 else ""
    elif kind == "share":
        cell["share"] = value
    return cell
