"""How each column of a file is read, as far as that can be said even of a file that is refused."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from kg import formats
from kg.errors import InputError
from kg.language import joined, t
from kg.readers.cells import text
from kg.readers.daily import DailyTable
from kg.readers.layouts import column_rules
from kg.readers.mapping import IGNORE, INDICATOR, Mapping, TableRule
from kg.readers.plans import make_plans, understood
from kg.readers.portions import first_portion
from kg.readers.recognise import likeliest
from kg.readers.shapes import Unshaped, unshaped
from kg.readers.sheets import Sheet
from kg.readers.sorting import only_valuations, read_with_prices
from kg.readers.table import ColumnError, Table
from kg.readers.understanding import Understanding, place
from kg.readers.valuations import STORED, read_valuations
from kg.readers.vocabulary import RATES, TYPES
from kg.readers.wide import UnknownMeasure
from kg.schema import VALUATIONS

_SPELLINGS = {"price": "{:,.2f}", "full_price": "{:,.2f}", "yield": "{:.2f}%", "spread": "{:,.0f}bp"}


@dataclass(frozen=True)
class Surveyed:
    """One column."""

    header: str
    #: Its first cell that is not empty, and for a figure or a date, what that is read as.
    cell: str = ""
    value: str = ""
    #: Empty if it is not used.
    fields: tuple[str, ...] = ()


@dataclass(frozen=True)
class Survey:
    """One sheet, or a file that cannot be opened."""

    file: str
    sheet: str = ""
    #: The one that is given or remembered for it, with any note on that.
    rule: TableRule = field(default_factory=TableRule)
    notes: Sequence[str] = ()
    #: The headers by which a correction of it would be remembered.
    known_by: Sequence[str] = ()
    #: Those of its tables, its own first. If it is not ``recognised``, the one that it comes nearest.
    kinds: Sequence[str] = ()
    recognised: bool = False
    columns: Sequence[Surveyed] = ()
    #: Whether it has bonds by days, and so no columns with a meaning of their own.
    by_days: bool = False
    #: Why it cannot be read, and the header of the column at fault.
    problem: str | None = None
    blamed: str | None = None

    @property
    def place(self) -> str:
        return place(self.file, self.sheet)

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.columns]


def survey(
    file: str, data: bytes, mapping: Mapping, exported: date | None = None, fund: str | None = None
) -> list[Survey]:
    """Each sheet by itself. A very long file is judged by its beginning."""
    try:
        return [_of(sheet, mapping, exported, fund) for sheet in unshaped(file, first_portion(data), mapping)]
    except InputError as error:
        return [Survey(file, problem=str(error))]


def _of(cells: Unshaped, mapping: Mapping, exported: date | None, fund: str | None) -> Survey:
    rule, notes = cells.rule(mapping)
    found = Survey(cells.file, cells.name, rule, notes, cells.headers())
    try:
        sheet = cells.shaped(rule)
    except UnknownMeasure as error:
        return replace(found, kinds=[VALUATIONS], by_days=True, problem=str(error))
    except InputError as error:
        return _failed(replace(found, columns=list(map(Surveyed, found.known_by))), error)
    if isinstance(sheet, DailyTable):
        return _filled(
            replace(found, columns=list(map(Surveyed, sheet.understood.columns))), [sheet.understood]
        )

    sheet = sheet.of_fund(fund)
    found = replace(found, columns=_unread(sheet), by_days=bool(sheet.addresses))
    if rule.kind == IGNORE or sheet.cells.empty:
        return found
    try:
        return _read(found, sheet, exported)
    except InputError as error:
        return _failed(_planned(found, sheet, exported), error)


def _unread(sheet: Sheet) -> list[Surveyed]:
    columns = {}
    for at, header in enumerate(sheet.headers):
        if header.text and not sheet.addresses and header.text not in columns:
            first = "".join(map(text, sheet.cells[at].dropna().head(1).tolist()))
            columns[header.text] = Surveyed(header.text, first.removesuffix(" 00:00:00"))
    return list(columns.values())


def _read(found: Survey, sheet: Sheet, exported: date | None) -> Survey:
    if priced := only_valuations(sheet, None, exported):
        prices = [read_valuations([sheet], priced)]
        found, values = _filled(found, [prices[0].understood]), {}
    else:
        made, prices = read_with_prices(sheet, None, exported)
        found = _filled(found, made.understood)
        values = dict(pair for table in made.tables for pair in _values(sheet, table))
    values |= dict(pair for table in prices for pair in _prices(sheet, table))
    return replace(
        found, columns=[replace(each, value=values.get(each.header, "")) for each in found.columns]
    )


def _planned(found: Survey, sheet: Sheet, exported: date | None) -> Survey:
    """What the columns would have been read as."""
    rules = column_rules(sheet, None)
    with suppress(InputError):
        if not (priced := only_valuations(sheet, None, exported)):
            return _filled(found, understood(sheet, make_plans(sheet, rules, exported), rules))
        meanings = {sheet.headers[at].text: name for at, name in priced.meanings().items()}
        return _filled(found, [Understanding(sheet.file, sheet.name, VALUATIONS, sheet.rows, {**meanings})])
    layout = likeliest(sheet, rules)
    fields: dict[str, tuple[str, ...]] = {
        sheet.headers[at].text: (name,) for name, at in layout.columns.items()
    }
    fields |= {sheet.headers[at].text: tuple(set(rule.field) - {IGNORE}) for at, rule in rules.items()}
    columns = [replace(each, fields=fields.get(each.header, ())) for each in found.columns]
    is_telling = len(layout.columns) > 1 or sheet.rule.kind
    return replace(found, kinds=[layout.kind.name] if is_telling else [], columns=columns)


def _filled(found: Survey, tables: Sequence[Understanding]) -> Survey:
    meanings = {header: said for table in reversed(tables) for header, said in table.columns.items() if said}
    columns = [replace(each, fields=_fields(meanings.get(each.header, ""))) for each in found.columns]
    kinds = list(dict.fromkeys(table.kind for table in tables if table.kind))
    return replace(found, kinds=kinds, recognised=True, columns=columns)


def _fields(meaning: str) -> tuple[str, ...]:
    """A report calls a figure of the user's own ``indicator NAME``."""
    return tuple(INDICATOR if " " in each else each for each in meaning.split(", ") if each)


def _failed(found: Survey, error: InputError) -> Survey:
    return replace(found, problem=str(error), blamed=error.header if isinstance(error, ColumnError) else None)


def _first_rows(sheet: Sheet) -> dict[str, int]:
    """By header, the row of the cell that is shown."""
    columns = reversed(list(enumerate(sheet.headers)))
    return {header.text: sheet.cells[at].first_valid_index() for at, header in columns}


def _values(sheet: Sheet, table: Table) -> Iterator[tuple[str, str]]:
    rows = _first_rows(sheet)
    for name, header in table.headers.items():
        column = table.figures.get(name, table.values.get(name))
        if column is not None and (row := rows.get(header)) is not None:
            yield header, _in_words(column[row], TYPES.get(name, "number"), table["currency"][row])


def _prices(sheet: Sheet, table: DailyTable) -> Iterator[tuple[str, str]]:
    """A measure with a column for each of several days is left out."""
    rows, counts = _first_rows(sheet), Counter(table.understood.columns.values())
    for header, name in table.understood.columns.items():
        if (stored := STORED.get(name or "")) in _SPELLINGS and counts[name] == 1:
            values = table.rows.loc[table.rows.index == rows.get(header), stored].dropna()
            yield header, joined(map(_SPELLINGS[stored].format, values.head(1)))


def _in_words(value: Any, type: str, currency: str | None) -> str:
    if formats.missing(value):
        return ""
    if type in RATES:
        return formats.percent(value / 100 if type == "coupon" else value, 2)
    match type:
        case "money":
            return formats.money(value, currency)
        case "number":
            return formats.number(value)
        case "date":
            return formats.day(value)
        case "flag":
            return t("yes") if value else t("no")
    return ""
