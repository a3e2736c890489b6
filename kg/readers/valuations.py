"""The valuations in a sheet, as a row for each bond and day."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from kg.daily.pieces import CHINABOND
from kg.daily.settling import GRADES
from kg.language import phrase, t
from kg.readers import levels
from kg.readers.cells import CellError, each, text
from kg.readers.choices import one_row_a_day
from kg.readers.daily import DailyTable, blaming_cell, days_of, fate
from kg.readers.grades import grade
from kg.readers.mapping import IGNORE
from kg.readers.priced import Priced, codes_of, day_of_sheet
from kg.readers.sheets import Sheet
from kg.readers.understanding import Understanding
from kg.readers.vocabulary import folded, word
from kg.schema import VALUATIONS

STORED = {
    "clean_price": "price",
    "full_price": "full_price",
    "bond_yield": "yield",
    "put_yield": "put_yield",
    "bond_spread": "spread",
    "implied_rating": "grade",
}
_TERM = re.compile(r"(\d+(?:\.\d+)?)\s*(Y|年|D|天)?(\s*\+.*)?", re.IGNORECASE)


def read_valuations(sheets: Iterable[Sheet], priced: Priced, standing: int | None = None) -> DailyTable:
    """``sheets`` are one table, perhaps in portions. Prices in passing have one ``standing``."""
    reader, parts, rows, skipped = _Reader(priced, standing), [], 0, defaultdict(list)
    for sheet in sheets:
        parts += reader.read(sheet)
        rows += sheet.rows
        for row, reason in sheet.skipped.items():
            skipped[reason].append(row)
    left_out = [line for reason, found in skipped.items() for line in fate(reason, pd.Index(found))]
    understood = replace(reader.understood(sheet), rows=rows, skipped=left_out)
    return one_row_a_day(DailyTable(pd.concat(parts), understood, [*sheet.notes, *reader.notes]))


class _Reader:
    """Reads the portions of one table, with the units that the first showed."""

    def __init__(self, priced: Priced, standing: int | None) -> None:
        self._priced, self._standing = priced, standing
        self._units: dict[str, str] = {}
        self._day: date | None = None
        self.notes: list[str] = []
        #: For each day that a header gives, the column of each measure: that of the best provider.
        self._groups: dict[date | None, dict[str, int]] = defaultdict(dict)
        for at, quote in sorted(priced.quotes.items(), key=lambda each: (each[1].standing, each[1].at_close)):
            self._groups[quote.day].setdefault(quote.measure, at)

    def read(self, sheet: Sheet) -> list[pd.DataFrame]:
        columns = self._priced.columns
        with self._blaming(sheet, columns.get("code")):
            shared = {"key": codes_of(sheet, self._priced)}
        if "date" in columns:
            with self._blaming(sheet, columns["date"]):
                shared["date"] = days_of(sheet.cells[columns["date"]], sheet.rule)
        for name in columns.keys() - {"code", "date", "market"}:
            with self._blaming(sheet, columns[name]):
                shared[name] = self._beside(sheet, name)
        parts = []
        for day, measures in self._groups.items():
            standing = self._standing or min(self._priced.quotes[at].standing for at in measures.values())
            rows = pd.DataFrame(
                shared | {STORED[name]: self._figure(sheet, at) for name, at in measures.items()}
            )
            if day or "date" not in columns:
                self._day = None if day else day_of_sheet(sheet)
                rows["date"] = pd.Series(day or self._day, index=rows.index, dtype="datetime64[s]")
            elif self._standing is None:
                self._require_dates(sheet, rows)
            parts.append(_completed(rows).assign(standing=np.int8(standing)))
        return parts

    def understood(self, sheet: Sheet) -> Understanding:
        read = {
            *self._priced.columns.values(),
            *(at for found in self._groups.values() for at in found.values()),
        }
        meanings = {at: name for at, name in self._priced.meanings().items() if at in read}
        columns = {header.text: meanings.get(at) for at, header in enumerate(sheet.headers) if header.text}
        rule = sheet.rule.model_dump(exclude_defaults=True) | {"kind": VALUATIONS}
        given = {text: sheet.rule.columns.get(folded(text)) for text in columns}
        rule["columns"] = {
            text: {"field": name, "unit": own.unit} if (own := given[text]) and own.unit else name or IGNORE
            for text, name in columns.items()
            if not sheet.addresses
        }
        constants = {"date": str(self._day)} if self._day else {}
        return Understanding(sheet.file, sheet.name, VALUATIONS, sheet.rows, columns, rule, constants)

    def _figure(self, sheet: Sheet, at: int) -> pd.Series:
        quote, cells, rule = self._priced.quotes[at], sheet.cells[at], sheet.rule
        with self._blaming(sheet, at):
            if quote.measure == "implied_rating":
                return each(cells, _implied_grade)
            if quote.measure.endswith("price"):
                return levels.prices(cells, rule.decimal, trusted=rule.trust)
            spread = quote.measure == "bond_spread"
            header = sheet.headers[at].shown
            values, assumed = (
                levels.rates(
                    cells,
                    rule.decimal,
                    quote.unit or self._units.get(header),
                    spread=spread,
                    trusted=rule.trust,
                )
                if spread or quote.unit or quote.standing != CHINABOND
                else _chinabond_yields(cells, sheet)
            )
        if assumed:
            self._units[header] = assumed
            if spread or assumed != "%":
                said = phrase("{place}: {column} has no unit; read as {unit}.")
                self.notes.append(
                    t(said, place=sheet.place, column=header, unit=t(levels.UNIT_NAMES[assumed]))
                )
        return values

    def _beside(self, sheet: Sheet, name: str) -> pd.Series:
        at = self._priced.columns[name]
        cells = sheet.cells[at]
        if name in ("recommended", "yield_basis"):
            return each(cells, lambda cell: word(name, text(cell)))
        if name != "remaining_term":
            return levels.figures(cells, sheet.rule.decimal)[0]
        per_year = 365 if re.search("天|day", sheet.headers[at].text, re.IGNORECASE) else 1
        try:
            return levels.figures(cells, sheet.rule.decimal)[0] / per_year
        except CellError:
            return each(cells, _years, "float64")

    def _require_dates(self, sheet: Sheet, rows: pd.DataFrame) -> None:
        undated = rows["date"].isna() & rows["key"].notna()
        if undated.any() and (undated := undated & rows.filter(STORED.values()).notna().any(axis=1)).any():
            with self._blaming(sheet, self._priced.columns["date"]):
                raise CellError(undated.idxmax(), t("a valuation needs its date"))

    def _blaming(self, sheet: Sheet, at: int | None) -> AbstractContextManager[None]:
        return blaming_cell(sheet.place, "" if at is None else sheet.headers[at].text, sheet.addresses)


def _chinabond_yields(cells: pd.Series, sheet: Sheet) -> tuple[pd.Series, str | None]:
    """ChinaBond prints percent, however high or low. Only a spreadsheet makes fractions of them all."""
    try:
        return levels.rates(cells, sheet.rule.decimal, None, spread=False)
    except CellError:
        return levels.rates(cells, sheet.rule.decimal, "%", spread=False, trusted=True)


def _implied_grade(cell: object) -> str | None:
    found = grade(re.sub(r"^AA2$", "AA(2)", text(cell).upper()), "implied")
    name = found and found.partition(":")[2]
    if name and name not in GRADES:
        raise ValueError(t("is not an implied grade"))
    return name


def _years(cell: object) -> float | None:
    """A term such as 2.5Y, 180D or 1.2+2, which is 1.2 years to the put."""
    found = _TERM.fullmatch(text(cell))
    return found and float(found[1]) / (365 if (found[2] or "").upper() in ("D", "天") else 1)


def _completed(rows: pd.DataFrame) -> pd.DataFrame:
    """``rows`` under the stored names, with the clean price and the yield that their other columns give."""
    if "full_price" in rows and "accrued" in rows and "price" not in rows:
        rows["price"] = (rows["full_price"] - rows["accrued"]).round(6)
    if "yield_basis" in rows:
        rows["to_put"] = rows["yield_basis"] == "put"
    if "put_yield" in rows:
        to_maturity = rows.get("yield", pd.Series(np.nan, index=rows.index))
        rows["to_put"] = to_maturity.isna() & rows["put_yield"].notna()
        rows["yield"] = to_maturity.fillna(rows["put_yield"])
        if "remaining_term" in rows:
            rows["remaining_term"] = rows["remaining_term"].mask(rows["to_put"])
    rows = rows.rename(columns={"remaining_term": "term", "remaining_principal": "principal"})
    return rows.drop(columns=["accrued", "put_yield", "yield_basis"], errors="ignore")
