"""A table whose rows open something. Only the page in view is formatted and sent."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from kg import formats
from kg.formats import money
from kg.headings import Column, Kind
from kg.language import t
from kg.sample import PREFIX
from kg.views.grades import BEST_FIRST
from risk.reports import unjudged
from risk.reports.workbook import Sheet, spreadsheet_csv, workbook
from ui.explorer import address, blocks, palette, workspace
from ui.explorer.words import titled

#: By the name of a column, its heading and its kind. A heading may have a second line.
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
#: (sorts by the rating scale), ``note`` (fills the room left), ``prose`` (wraps) and ``code`` (wraps too).
_FORMATS: Mapping[str, Callable[[Any], str]] = {
    **_FIGURES,
    "day": formats.day,
    "term": titled,
    "phrase": t,
    "why": unjudged.in_words,
}
#: Each kind as a workbook knows it.
_SAVED_KINDS: Mapping[str, Kind] = {
    **dict.fromkeys(["percent", "share"], "share"),
    **dict.fromkeys(["change", "number", "score"], "number"),
    **dict.fromkeys(["note", "prose", "code"], "prose"),
    **{"risk": "pd", "money": "money", "count": "whole", "notches": "notches", "day": "date", "link": "name"},
}


def table(
    name: str,
    frame: pd.DataFrame,
    columns: Columns,
    *,
    on_open: Callable[[str], None] | None = None,
    key: str = "id",
    derived: Mapping[str, Callable[[str], Any]] | None = None,
    spelt: Mapping[str, Callable[[Mapping[str, Any]], str]] | None = None,
    selected: str = "",
    size: int = 15,
    empty: str = "",
) -> pd.DataFrame:
    """Returns all the rows, in the order on the screen.

    A click on a row passes its ``key`` to ``on_open``. ``derived`` columns are made from that key too. A
    ``spelt`` column sorts by its value, and takes its text from the whole row.
    """
    if frame.empty:
        blocks.small(empty or t("Nothing to show."))
        return frame
    sort = address.get(f"{name}_sort")
    by = sort if sort in columns else sort.removeprefix("-")
    if by in frame and by in columns:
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
                "cells": [
                    {"text": spelt[column](row)} if spelt and column in spelt else _cell(row[column], kind)
                    for column, (_, kind) in columns.items()
                ],
            }
            for row in shown
        ],
        "pager": pager if pages > 1 else None,
    }
    blocks.component("table", name, data, picked)
    return frame


def downloads(
    rows: pd.DataFrame, columns: Columns, name: str, *, title: str = "", notes: Sequence[str] = ()
) -> None:
    """Buttons for the ``rows`` that :func:`table` gave, under the same headings. ``name`` is the files'.

    The workbook's summary has the ``title`` and ``notes``.
    """
    name = PREFIX * workspace.is_generated() + name

    def sheet() -> Sheet:
        cells = pd.DataFrame({column: _saved(rows[column], kind) for column, (_, kind) in columns.items()})
        headings = {
            column: Column(label.replace("\n", " "), _SAVED_KINDS.get(kind, "text"))
            for column, (label, kind) in columns.items()
        }
        return Sheet(t("List"), title or name, cells, headings, unprinted=())

    def csv() -> bytes:
        made = sheet()
        return spreadsheet_csv(
            made.table.set_axis([head.with_unit for head in made.columns.values()], axis=1)
        )

    tip = t("The rows of this list, as they are filtered and sorted here.")
    blocks.download("Excel", lambda: workbook(title or name, [sheet()], [], notes), f"{name}.xlsx", tip)
    blocks.download("CSV", csv, f"{name}.csv", tip)


def filled(rows: pd.DataFrame, columns: Columns) -> Columns:
    """Those of ``columns`` in which some row has a value."""
    return {name: column for name, column in columns.items() if name in rows and rows[name].notna().any()}


def open_company(firm: str) -> None:
    address.go("company", firm=f"Company:{firm}")


def _saved(values: pd.Series, kind: str) -> pd.Series:
    """Figures and dates stay what they are, so that Excel can work with them."""
    if kind == "change":
        return 100 * values
    return values if kind in _FIGURES or kind == "day" else _words(values, kind)


def _words(values: pd.Series, kind: str) -> pd.Series:
    return values.astype(object).map(_FORMATS.get(kind, str), na_action="ignore")


def _order(values: pd.Series, kind: str) -> pd.Series:
    """What a column is sorted by."""
    if kind == "grade":
        return values.astype(object).map({grade: place for place, grade in enumerate(BEST_FIRST)})
    if kind in _FIGURES or kind == "day" or pd.api.types.is_numeric_dtype(values):
        return values
    words = _words(values, kind)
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
