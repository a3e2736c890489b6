"""A query's rows for a table or chart: typed Cypher's as Cypher writes them, and a named query's in words."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from kg import library, library_words
from kg.headings import column
from kg.language import t
from kg.store.guard import Answer
from kg.totals import YUAN
from kg.values import native, plain
from risk.reports.workbook import spreadsheet_csv
from ui.explorer import blocks, values
from ui.explorer.table import Columns, downloads, filled

Row = Mapping[str, Any]

#: The table's kind for each of ``kg.headings``. Any other column becomes text.
_KINDS = {
    "money": "money",
    "pd": "percent",
    "share": "percent",
    "whole": "count",
    "date": "day",
    "grade": "grade",
}
#: A run's id says nothing to a reader, and a notice says what was cut.
_LEFT_OUT = ("run", "cut")
_SHORT_TEXT = 36


@dataclass(frozen=True)
class Listing:
    rows: pd.DataFrame
    columns: Columns
    #: For each column of figures, its text in a row.
    spelt: Mapping[str, Callable[[Row], str]]
    #: Draws the buttons that save some of the rows, in their order.
    offer: Callable[[pd.DataFrame], None]


def typed(answer: Answer) -> Listing:
    rows = _frame(answer, values.spelt)
    numbers = list(rows.select_dtypes("number"))

    def kind(name: str) -> str:
        is_long = rows[name].dtype == "str" and rows[name].str.len().max() > _SHORT_TEXT
        return "number" if name in numbers else "note" if is_long else "text"

    def spell(name: str, row: Row) -> str:
        return values.spelt(None if pd.isna(row[name]) else row[name])

    def offer(shown: pd.DataFrame) -> None:
        """Whole values, with nodes, paths and lists as JSON."""
        blocks.download("CSV", lambda: spreadsheet_csv(_frame(answer, _whole).loc[shown.index]), "query.csv")

    columns = {name: (name, kind(name)) for name in rows}
    return Listing(rows, columns, {name: partial(spell, name) for name in rows}, offer)


def named(query: library.NamedQuery, result: library.Result) -> Listing:
    records = result.records()
    rows = pd.DataFrame(records, columns=result.shown)
    is_foreign = "currency" in rows and bool((rows["currency"].fillna(YUAN) != YUAN).any())
    names = [name for name in library_words.readable(result.shown) if name not in _LEFT_OUT]
    columns = {}
    for name in names + ["currency"] * is_foreign:
        about = column(name, library_words.COLUMNS)
        kind = _KINDS.get(about.kind, "count" if rows[name].dtype.kind == "i" else "text")
        if kind == "text":
            is_list = any(isinstance(record[name], list) for record in records)
            rows[name] = [library_words.text(name, record) or None for record in records]
            kind = "prose" if is_list else kind
        columns[name] = _capitalised(t(about.heading)), kind
    shown = filled(rows, columns)
    # A workbook would head a column of money as yuan.
    saved = {
        name: (words, "number" if is_foreign and kind == "money" else kind)
        for name, (words, kind) in shown.items()
    }

    def offer(chosen: pd.DataFrame) -> None:
        title = t("{name} ({why})", name=t(query.title), why=result.as_of)
        downloads(
            chosen, saved, f"{query.name}-{result.as_of}", title=title, notes=list(filter(None, [result.cut]))
        )

    figures = [name for name, (_, kind) in shown.items() if kind in ("money", "percent", "count")]
    return Listing(rows, shown, {name: partial(library_words.text, name) for name in figures}, offer)


def _capitalised(heading: str) -> str:
    return re.sub(r"^pd\b|^.", lambda start: start[0].upper(), heading)


def _frame(answer: Answer, spell: Callable[[object], str]) -> pd.DataFrame:
    """Columns of numbers, dates or flags keep their type; anything else is spelt out."""
    columns = zip(answer.columns, zip(*answer.rows, strict=True), strict=True)
    return pd.DataFrame({name: _column(cells, spell) for name, cells in columns})


def _column(cells: tuple[object, ...], spell: Callable[[object], str]) -> pd.Series:
    kinds = {type(cell).__name__ for cell in cells if cell is not None}
    for allowed, dtype in (
        ({"int"}, "Int64"),
        ({"int", "float"}, "Float64"),
        ({"bool"}, "boolean"),
        ({"Date"}, object),
    ):
        if kinds and kinds <= allowed:
            return pd.Series(native(cells), dtype=dtype)
    return pd.Series([None if cell is None else spell(cell) for cell in cells], dtype="str")


def _whole(value: object) -> str:
    return data if isinstance(data := plain(value), str) else json.dumps(data, ensure_ascii=False)
