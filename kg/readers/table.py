"""A recognised sheet as columns of clean values."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kg.errors import InputError
from kg.identity import clean_name, normalise_code
from kg.readers import cells as read
from kg.readers.cells import CellError
from kg.readers.headers import Header, parse_header
from kg.readers.mapping import IGNORE, INDICATOR
from kg.readers.quantities import check_range, money_unit, rate_scale
from kg.readers.recognise import Layout
from kg.readers.sheets import Sheet
from kg.readers.units import Unit, parse_unit
from kg.readers.vocabulary import INDICATORS, TYPES, WORDS, word
from kg.schema import NODES, WRITTEN_BACK

MAX_INDICATORS = 1000

_RATES = ("share", "coupon", "ratio", "percent")
_NUMERIC = ("money", "number", *_RATES)
_DTYPES = {"date": "datetime64[s]", "flag": "boolean", **dict.fromkeys(_NUMERIC, "float64")}
# A value outside these lists is an error; other lists leave such a value as it is.
_CLOSED = ("flag", "opinion", "split", "side")
_ROW_NUMBER = re.compile(r"序号|编号|unnamed.*|index|no|row|id|")
_RESERVED = {
    *("uid", "id", "source", "known_from", "history", "weak", "exported", "rank", "until", "fact", "number"),
    *("label", "kind", "known", *WRITTEN_BACK, *(f"{name}_run" for name in WRITTEN_BACK)),
    *(name for node in NODES.values() if node.open for name in node.properties),
}


@dataclass(frozen=True)
class Understanding:
    """How one sheet was read, for the load report."""

    file: str
    sheet: str
    #: None if it was not recognised.
    kind: str | None
    rows: int
    #: What each header was read as; None if its column was ignored.
    columns: dict[str, str | None]
    #: The mapping that says the same; None for a folder in a fixed format.
    rule: dict[str, Any] | None = None


@dataclass(frozen=True)
class Table:
    kind: str
    place: str
    #: By field. The index is the row number that the user sees.
    values: pd.DataFrame
    #: Indicators by property name, and labels by their own name.
    figures: pd.DataFrame
    labels: pd.DataFrame
    #: The header over each field or figure.
    headers: dict[str, str]
    notes: list[str] = field(default_factory=list)

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def __getitem__(self, name: str) -> pd.Series:
        """A field's column; all missing if the table has none."""
        if name in self.values:
            return self.values[name]
        return pd.Series(index=self.values.index, dtype=_DTYPES.get(TYPES[name], "str"))

    def rows(self, chosen: pd.Series) -> "Table":
        return replace(
            self, values=self.values[chosen], figures=self.figures[chosen], labels=self.labels[chosen]
        )

    def refuse(self, wrong: pd.Series, name: str, problem: str) -> None:
        """Stop at the first row where ``wrong`` holds."""
        if wrong.any():
            with self.blaming(name):
                raise CellError(wrong.idxmax(), problem)

    def require(self, *choices: str) -> None:
        """Stop at the first row that has none of these fields."""
        present = [name for name in choices if name in self] or [choices[0]]
        self.refuse(
            pd.concat([self[name] for name in present], axis="columns").isna().all(axis="columns"),
            present[0],
            "it is empty. Fill it in or remove the row",
        )

    @contextmanager
    def blaming(self, name: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            header = " ".join(self.headers.get(name, name).split())
            raise InputError(f"{self.place}, row {error.row}, column {header}: {error}.") from error


def read_table(sheet: Sheet, layout: Layout) -> tuple[Table, Understanding]:
    raw = {name: _column(sheet, layout, at) for name, at in layout.columns.items()}
    for name, constant in sheet.rule.constants.items():
        raw[name] = parse_header(name), pd.Series(constant, index=sheet.cells.index)
    own = _own_figures(sheet, layout)
    raw |= {name: _column(sheet, layout, at) for name, at in own.items()}
    types = {name: "number" if name in own else TYPES[name] for name in raw}

    empty = pd.DataFrame(index=sheet.cells.index)
    table = Table(
        layout.kind.name, sheet.place, empty, empty, empty, {n: h.text for n, (h, _) in raw.items()}
    )
    values = _Parser(sheet, table, raw, types).parse()
    if sheet.rule.anonymous:
        stem = sheet.file.rpartition(".")[0] or sheet.file
        values["company"] = f"{stem} row " + sheet.cells.index.to_series().astype("str")
    labels = {_label_name(sheet, layout): values.pop("label")} if "label" in values else {}
    figures = {name: values.pop(name) for name in raw if name in own or name in INDICATORS}
    frames = (pd.DataFrame(columns, index=sheet.cells.index) for columns in (values, figures, labels))
    table = Table(table.kind, table.place, *frames, table.headers, table.notes)  # type: ignore[call-arg]
    return table, understand(sheet, layout, own)


def understand(sheet: Sheet, layout: Layout | None, own: dict[str, int]) -> Understanding:
    """The report on a sheet; with no ``layout``, on one that was not recognised."""
    shown, rules = {}, {}
    for at, header in enumerate(sheet.headers):
        if not header.text:
            continue
        fields = [name for name, position in layout.columns.items() if position == at] if layout else []
        figure = next((name for name, position in own.items() if position == at), None)
        shown[header.text] = ", ".join(fields) or (figure and f"{INDICATOR} {figure}")
        given = layout.rules[at].model_dump(exclude_defaults=True) if layout and at in layout.rules else {}
        rule = given | {
            "field": fields[0] if len(fields) == 1 else fields or (INDICATOR if figure else IGNORE)
        }
        rules[header.text] = rule if len(rule) > 1 else rule["field"]
    kind = layout.kind.name if layout else None
    settings = sheet.rule.model_dump(exclude_defaults=True) | {"kind": kind or IGNORE, "columns": rules}
    return Understanding(sheet.file, sheet.name, kind, len(sheet.cells), shown, settings)


def _column(sheet: Sheet, layout: Layout, at: int) -> tuple[Header, pd.Series]:
    header, cells, rule = sheet.headers[at], sheet.cells[at], layout.rules.get(at)
    if rule and rule.unit:
        header = replace(header, unit=parse_unit(rule.unit))
    if rule and rule.values:
        cells = read.without_blanks(read.each(cells, read.text).replace(rule.values))
    return header, cells


def _label_name(sheet: Sheet, layout: Layout) -> str:
    at = layout.columns["label"]
    return (at in layout.rules and layout.rules[at].name) or sheet.headers[at].property_name


def _own_figures(sheet: Sheet, layout: Layout) -> dict[str, int]:
    """The columns of numbers that the vocabulary does not have but the table takes, by property name."""
    takes_all = sheet.rule.other == "indicators" if sheet.rule.other else layout.kind.figures == "all"
    found: dict[str, int] = {}
    for at, header in enumerate(sheet.headers):
        rule = layout.rules.get(at)
        if rule:
            wanted = INDICATOR in rule.field
        else:
            free = at not in layout.columns.values() and not _ROW_NUMBER.fullmatch(header.keys[0])
            wanted = takes_all and free and _mostly_numbers(sheet.cells[at])
        if wanted:
            name = (parse_header(rule.name) if rule and rule.name else header).property_name or "figure"
            while name in _RESERVED or name in TYPES or name in found:
                name += "_"
            found[name] = at
    if len(found) > MAX_INDICATORS:
        raise InputError(
            f"{sheet.place} has {len(found):,} indicators; the limit is {MAX_INDICATORS:,}. Drop some."
        )
    return found


def _mostly_numbers(cells: pd.Series) -> bool:
    def is_number(cell: object) -> bool:
        try:
            read.number(read.text(cell), None if re.search(r"[.,](?!\d{3}(\D|$))", str(cell)) else ".")
        except ValueError:
            return False
        return True

    sample = cells.dropna().head(50).tolist()
    return sum(map(is_number, sample)) * 2 > len(sample)


class _Parser:
    """Reads a table's columns, with the conventions that they show together."""

    def __init__(
        self, sheet: Sheet, table: Table, raw: dict[str, tuple[Header, pd.Series]], types: dict[str, str]
    ) -> None:
        self._sheet, self._table, self._raw, self._types = sheet, table, raw, types
        numeric = [cells for name, (_, cells) in raw.items() if types[name] in _NUMERIC]
        self._mark = sheet.rule.decimal or read.decimal_mark(numeric) or (None if sheet.continental else ".")
        self._order = sheet.rule.dates or read.date_order(
            [c for n, (_, c) in raw.items() if types[n] == "date"]
        )
        self._money_units = {h.unit for name, (h, _) in raw.items() if types[name] == "money" and h.unit}
        self._currencies: pd.Series | None = None

    def parse(self) -> dict[str, pd.Series]:
        values = {}
        for name, (header, cells) in self._raw.items():
            kind = self._types[name]
            with self._table.blaming(name):
                if kind in _NUMERIC:
                    values[name] = self._quantity(name, header, cells)
                elif kind == "date":
                    values[name] = read.dates(cells, self._order)
                else:
                    values[name] = read.each(cells, partial(_word, kind), _DTYPES.get(kind, "str"))
        if self._currencies is not None:
            values["currency"] = values.get("currency", self._currencies).fillna(self._currencies)
        return values

    def _quantity(self, name: str, header: Header, cells: pd.Series) -> pd.Series:
        kind = self._types[name]
        values, own = read.numbers(cells, self._mark)
        bare, unit = values.drop(own.index).dropna(), header.unit
        if kind == "money":
            unit = unit or self._sheet.unit or self._assumed(name, header, bare) or Unit(1)
            self._note_currency(name, header, unit, own)
        elif kind in _RATES:
            unit = unit or Unit(rate_scale(bare, header, kind))
        elif not unit or (unit.percent and name in INDICATORS):
            # A vendor's 流动比率(%) is a plain multiple all the same.
            unit = Unit(1)
        scales = (
            own.map(lambda found: found.scale).astype("float64").reindex(values.index, fill_value=unit.scale)
        )
        values = _tidy(values * scales * (100 if kind == "coupon" else 1))
        check_range(values, kind, name)
        return values

    def _assumed(self, name: str, header: Header, bare: pd.Series) -> Unit | None:
        of_bonds = name in ("amount", "balance") and self._table.kind in ("bonds", "defaults", "ratings")
        if unit := money_unit(bare, header, self._money_units, of_bonds=of_bonds):
            self._table.notes.append(
                f"{self._table.place}: {header.name} has no unit; read as {unit.scale:,.0f} yuan."
            )
        return unit

    def _note_currency(self, name: str, header: Header, unit: Unit, own: pd.Series) -> None:
        foreign = {found.currency for found in (unit, *own.unique()) if found.currency}
        if foreign and name == "amount":
            stated = own.map(lambda found: found.currency).astype("str").reindex(self._sheet.cells.index)
            self._currencies = stated.fillna(unit.currency) if unit.currency else stated
        elif foreign:
            self._table.notes.append(
                f"{self._table.place}: {header.name} stays in {', '.join(sorted(foreign))}."
            )


def _tidy(values: pd.Series) -> pd.Series:
    """``values`` to 12 significant digits, so that 1.1亿, 11000万 and 110000000 are one number."""
    with np.errstate(divide="ignore", invalid="ignore"):
        digits = (11 - np.floor(np.log10(values.abs()))).clip(-22, 22).fillna(0)
    power = 10.0 ** digits.abs()
    return ((values * power).round() / power).where(digits >= 0, (values / power).round() * power)


def _word(kind: str, cell: object) -> str | bool | None:
    text = read.text(cell)
    if kind == "code":
        return normalise_code(text)
    if kind == "credit_code":
        if not re.fullmatch(r"[0-9A-Z-]{4,}", code := normalise_code(text)):
            raise ValueError(
                "is not a credit code. If a spreadsheet has shortened it, export the column as text"
            )
        return code if len(set(code)) > 1 else None
    if kind in ("name", "names"):
        return clean_name(text.replace("\n", ";") if kind == "names" else text) or None
    if kind not in WORDS:
        return text
    found = word(kind, clean_name(text))
    if found is None and kind in _CLOSED:
        raise ValueError(f"is not understood as one of {', '.join(WORDS[kind])}")
    return (
        found == "yes"
        if kind == "flag"
        else found or (text.upper() if kind == "currency" else text.casefold())
    )
