"""A sheet as tables of clean values."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import pandas as pd

from kg.dates import readings
from kg.language import t
from kg.readers import cells as read
from kg.readers.headers import parse_header
from kg.readers.layouts import Rules
from kg.readers.plans import Plan, doubted_columns, make_plans, understood
from kg.readers.quantities import NUMERIC, Column, Quantities
from kg.readers.quotes import FULL_DATE
from kg.readers.sheets import Sheet
from kg.readers.table import DTYPES, Table, blaming
from kg.readers.understanding import Understanding
from kg.readers.units import parse_unit
from kg.readers.vocabulary import INDICATORS, TYPES
from kg.readers.words import read_word

#: The kinds whose ``amount`` is a deal's or a position's, and not the size of a bond.
_DEALS = ("guarantees", "portfolios", "supply", "related")


@dataclass(frozen=True)
class ReadSheet:
    tables: list[Table]
    #: One for each table.
    understood: list[Understanding]
    notes: list[str]


def read_sheet(sheet: Sheet, rules: Rules, exported: date | None) -> ReadSheet:
    """``exported`` is the export's day, if given."""
    plans = make_plans(sheet, rules, exported)
    columns = [_columns(sheet, plan, rules) for plan in plans]
    every_column = [column for found in columns for column in found.values()]
    parser = _Parser(sheet, rules, every_column, exported or date.today())
    tables = [parser.table(plan, found) for plan, found in zip(plans, columns, strict=True)]
    return ReadSheet(
        tables, understood(sheet, plans, rules), parser.notes + doubted_columns(sheet, plans, rules)
    )


def _columns(sheet: Sheet, plan: Plan, rules: Rules) -> dict[str, Column]:
    columns = {}
    of_bonds = "code" in plan.positions and plan.layout.kind.name not in _DEALS
    for name, at in plan.positions.items():
        header, cells, rule = sheet.headers[at], sheet.cells[at], rules.get(at)
        if rule and rule.unit and (unit := parse_unit(rule.unit)):
            # Another scale leaves the header's currency as it is.
            header = replace(header, about=replace(header.about, unit=unit.over(header.about.unit)))
        if rule and rule.values:
            cells = read.without_blanks(read.each(cells, read.text).replace(rule.values))
        type = "number" if name in plan.own else TYPES[name]
        columns[name] = Column(name, type, header, cells, of_bonds and name in ("amount", "balance"))
    for name, constant in plan.layout.constants.items():
        columns[name] = Column(
            name, TYPES[name], parse_header(name), pd.Series(constant, index=sheet.cells.index)
        )
    return columns


class _Parser:
    """Reads a sheet's columns, with the conventions that they show together."""

    def __init__(self, sheet: Sheet, rules: Rules, columns: list[Column], exported: date) -> None:
        self._sheet, self._rules, self._exported = sheet, rules, exported
        self._order = sheet.rule.dates or read.date_order(
            [each.cells for each in columns if each.type == "date"]
        )
        numeric = [each for each in columns if each.type in NUMERIC]
        units = next((each.cells for each in columns if each.name == "unit"), None)
        self._quantities = Quantities(sheet, numeric, units)
        self.notes = self._quantities.notes
        for column in numeric:
            with self._blaming(column):
                self._quantities.parse(column)

    def table(self, plan: Plan, columns: Mapping[str, Column]) -> Table:
        sheet, layout = self._sheet, plan.layout
        values = {name: self._values(column) for name, column in columns.items() if name != "unit"}
        values |= self._in_currencies(layout.kind.name, columns, values)
        if layout.kind.name in _DEALS and layout.columns.get("amount") in sheet.shared:
            # An amount that is merged over several rows is one sum for them all.
            values["amount"] /= sheet.shared[layout.columns["amount"]].reindex(sheet.cells.index)
        if "announced" in values:
            days = [values.pop(name) for name in ("published", "announced") if name in values]
            values["published"] = pd.concat(days, axis="columns").max(axis="columns")
        if sheet.rule.anonymous:
            stem = sheet.file.rpartition(".")[0] or sheet.file
            values["company"] = f"{stem} row " + sheet.cells.index.to_series().astype("str")

        labels = (
            {self._label_name(layout.columns["label"]): values.pop("label")}
            if "label" in layout.columns
            else {}
        )
        figures = {name: values.pop(name) for name in columns if name in plan.own or name in INDICATORS}
        day = None if layout.kind.dated_by else layout.part.when or sheet.remarks.about.day
        return Table(
            layout.kind.name,
            sheet.place,
            values=pd.DataFrame(values, index=sheet.cells.index),
            figures=pd.DataFrame(figures, index=sheet.cells.index),
            labels=pd.DataFrame(labels, index=sheet.cells.index),
            headers={name: column.header.text for name, column in columns.items()},
            day=pd.Timestamp(day).as_unit("s") if day else None,
            skipped=dict(sheet.skipped),
            origins=sheet.origins,
            across=layout.part.when is not None,
            trusted=sheet.rule.trust,
        )

    def _blaming(self, column: Column) -> AbstractContextManager[None]:
        return blaming(self._sheet.place, column.header.text, self._sheet.origins)

    def _values(self, column: Column) -> pd.Series:
        with self._blaming(column):
            if column.type in NUMERIC:
                return self._quantities.values(column)
            if column.name == "put_date":
                return read.dates(read.each(column.cells, self._next_put, "object"), self._order)
            if column.type == "date":
                return read.dates(column.cells, self._order)
            return read.each(column.cells, partial(read_word, column.type), DTYPES.get(column.type, "str"))

    def _next_put(self, cell: object) -> object:
        """Of a bond's several puts, the first that is still to come, or else the last."""
        days = sorted(filter(None, (readings(day)[0] for day in FULL_DATE.findall(read.text(cell)))))
        return next((day for day in days if day >= self._exported), days[-1]) if days else cell

    def _in_currencies(
        self, kind: str, columns: Mapping[str, Column], values: Mapping[str, pd.Series]
    ) -> dict[str, pd.Series]:
        """Each row's ``currency``. Money that has no place for a currency loses what is not in yuan."""
        own = INDICATORS if kind == "statements" else ("amount", "balance", "position_value")
        found: dict[str, pd.Series] = {}
        currency = pd.Series(index=self._sheet.cells.index, dtype="str")
        for name, column in ((name, column) for name, column in columns.items() if column.type == "money"):
            stated = self._quantities.currencies(column)
            if name in own:
                if (mixed := stated.notna() & currency.notna() & (stated != currency)).any():
                    with self._blaming(column):
                        raise read.CellError(
                            mixed.idxmax(), t("its currency is not that of the row's other money")
                        )
                currency = currency.fillna(stated)
            elif (foreign := stated.notna() & (stated != "CNY")).any():
                found[name] = values[name].mask(foreign)
                self.notes.append(
                    t(
                        "{place}: {header} is left out of the {count:,} rows that give it in a foreign "
                        "currency.",
                        place=self._sheet.place,
                        header=column.header.name,
                        count=foreign.sum(),
                    )
                )
        currency = currency.fillna(values.get("currency", currency))
        if (titled := self._sheet.remarks.about.unit) and titled.currency:
            currency = currency.fillna(titled.currency)
        return found | ({"currency": currency} if currency.notna().any() else {})

    def _label_name(self, at: int) -> str:
        return (at in self._rules and self._rules[at].name) or self._sheet.headers[at].property_name
