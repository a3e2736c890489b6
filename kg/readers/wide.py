"""Tables that have a bond or a series in each column and a day in each row, or the other way round."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd

from kg.daily.pieces import CHINABOND, TRADED
from kg.dates import readings
from kg.errors import InputError
from kg.identity import BOND_CODE
from kg.language import t
from kg.readers.cells import text, without_blanks
from kg.readers.headers import parse_header
from kg.readers.mapping import TableRule
from kg.readers.qualifiers import normalised
from kg.readers.quotes import FULL_DATE, VAGUE, measures_in, quote_in_header, quote_in_title, unit_in
from kg.readers.understanding import place
from kg.readers.vocabulary import word
from kg.readers.workbooks import column_letters

_DAY = re.compile(
    rf"(?:{FULL_DATE.pattern}|(?:19|20)\d\d[-/年][01]?\d月?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d)(?:[ T][\d:]+)?"
)
_CODE = re.compile(rf"{BOND_CODE}|\d{{6,9}}(?:\.S[HZ])?", re.IGNORECASE | re.ASCII)
_SHARE = re.compile(r"6\d{5}\.SH|[03]\d{5}\.SZ")
#: The dates stand in one of the first few columns, and begin within so many rows.
_FIRST_COLUMNS, TOP_ROWS = 4, 30


class UnknownMeasure(InputError):
    """A sheet of bonds by days that does not say what its figures are."""


@dataclass(frozen=True)
class Raw:
    """A sheet before any row is taken for its header."""

    file: str
    name: str
    rule: TableRule
    #: The first rows, as text.
    top: list[list[str]]
    #: All rows, by the number that the user sees. A frame's names of columns are in ``top`` alone.
    cells: pd.DataFrame
    #: How many rows of ``top`` are not in ``cells``.
    named: int = 0

    @property
    def place(self) -> str:
        return place(self.file, self.name)

    @property
    def names(self) -> list[str]:
        return [self.name, PurePath(self.file).stem]

    def below(self, row: int) -> pd.DataFrame:
        """The cells from the row of that place in ``top`` on."""
        return self.cells.iloc[row - self.named :]

    def dates_down(self) -> tuple[int, int] | None:
        """The row in which a column of dates begins, and that column."""
        for at in range(min(_FIRST_COLUMNS, len(self.top[0]))):
            headed = titled_date = False
            for number, row in enumerate(self.top):
                # Under 日期, a spreadsheet's 45470 is a date too.
                is_day = _DAY.fullmatch(row[at]) or (titled_date and readings(row[at])[0])
                if is_day and headed and any(row[at + 1 :]):
                    return number, at
                headed |= not is_day and any(row[at + 1 :])
                titled_date |= row[at].casefold() in ("日期", "date")
        return None

    def days_below(self, row: int, dates: int) -> pd.DataFrame:
        """The rows from ``row`` on, less the footers and the totals."""
        body = self.below(row)
        labels = [normalised(text(cell)) for cell in body[dates].tolist()]
        return body[[not (word("note", label) or word("row", label)) for label in labels]]


@dataclass(frozen=True, eq=False)
class Addresses(Mapping[int, str]):
    """The address, such as C12, of the cell that each row of a turned table comes from."""

    rows: np.ndarray
    columns: np.ndarray

    def __getitem__(self, number: int) -> str:
        return f"{column_letters(int(self.columns[number - 1]))}{self.rows[number - 1]}"

    def __iter__(self) -> Iterator[int]:
        return iter(range(1, len(self) + 1))

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class Long:
    """A wide table with a row for each of its figures."""

    headers: list[str]
    cells: pd.DataFrame
    addresses: Addresses


def long_valuations(raw: Raw) -> Long | None:
    """None unless the sheet has bonds by days."""
    return _bonds_across(raw) or _days_across(raw)


def _bonds_across(raw: Raw) -> Long | None:
    if not (found := raw.dates_down()):
        return None
    first, dates = found
    heading = [row[dates + 1 :] for row in raw.top[:first]]
    coded = next((number for number, row in enumerate(heading) if _are_codes(row)), None)
    if coded is None or any(parse_header(cell).item and not _is_measure(cell) for cell in heading[0][:50]):
        return None
    measured = next((row for row in heading if sum(map(_is_measure, row)) > len(set(row) & {""})), None)
    measured = measured or next((row for row in heading[coded:] if any(map(_is_measure, row))), None)
    codes = pd.Series(heading[coded], dtype="str").replace("", None)
    # A code may head several measures, and stand only over the first.
    codes = codes.ffill() if measured else codes
    codes = codes.where(codes.str.contains(r"\d"))
    # Without their markets, codes may be any figures.
    titles, sure = [cell for row in raw.top[:first] for cell in row], codes.str.contains("[A-Z]").any()
    measures = measured or [_titled(raw, titles, sure=sure)] * len(codes)
    if not any(measures):
        return None
    body = raw.days_below(first, dates)
    body = body[body.iloc[:, dates + 1 :].notna().any(axis="columns")]
    wanted = np.flatnonzero(codes.notna() & pd.Series(list(map(_is_measure, measures))))
    values = body.iloc[:, dates + 1 + wanted]
    return _melted(values, codes.iloc[wanted], body[dates], [measures[at] for at in wanted], bonds_down=False)


def _days_across(raw: Raw) -> Long | None:
    for number, row in enumerate(raw.top[:-1]):
        days = [at for at, cell in enumerate(row) if _DAY.fullmatch(cell)]
        beside = range(min(days, default=0))
        codes = next(
            (at for at in beside if _are_codes([below[at] for below in raw.top[number + 1 :][:5]])), None
        )
        if codes is None or len(days) * 2 < sum(map(bool, row[days[0] :])):
            continue
        if any(row[: days[0]]) and not (parse_header(row[codes]).known or _is_measure(row[codes])):
            # It is a row of some table, and not its header.
            continue
        body = raw.below(number + 1)
        body = body[[bool(_CODE.fullmatch(text(cell))) or not _is_remark(cell) for cell in body[codes]]]
        first_row = raw.top[number + 1]
        if (own := next((at for at in beside if _is_measure(first_row[at])), None)) is not None:
            measures = [text(cell) for cell in body[own]]
            body, measures = body[list(map(_is_measure, measures))], list(filter(_is_measure, measures))
        elif any(parse_header(cell).item for cell in first_row[: days[0]]):
            # It has the items of statements down its side.
            return None
        elif titled := _titled(raw, [cell for line in raw.top[: number + 1] for cell in line], sure=False):
            measures = [titled] * len(body)
        else:
            return None
        return _melted(
            body[days], body[codes], pd.Series([row[at] for at in days]), measures, bonds_down=True
        )
    return None


def _melted(
    values: pd.DataFrame, codes: pd.Series, days: pd.Series, measures: Sequence[str], *, bonds_down: bool
) -> Long:
    """``measures`` go with ``codes``."""
    rows, columns = np.nonzero(values.notna().to_numpy())
    cells = without_blanks(pd.Series(values.to_numpy()[rows, columns]).infer_objects())
    rows, columns, cells = rows[cells.notna()], columns[cells.notna()], cells.dropna().infer_objects()
    bond, day = (rows, columns) if bonds_down else (columns, rows)
    kinds, names = pd.factorize(pd.Series(measures, dtype="str"))
    long = [codes.map(text, na_action="ignore").astype("str").array.take(bond)]
    long.append(days.map(text, na_action="ignore").astype("str").array.take(day))
    long += [cells.where(kinds[bond] == kind).array for kind in range(len(names))]
    frame = pd.DataFrame(dict(enumerate(long))).set_axis(range(1, len(cells) + 1))
    addresses = Addresses(values.index.to_numpy()[rows], values.columns.to_numpy()[columns])
    return Long(["code", "date", *names], frame, addresses)


def _titled(raw: Raw, titles: Sequence[str], *, sure: bool) -> str:
    """The measure that a mapping, a title or a name gives, as a header. ``sure``: these are valuations."""
    lines = [raw.rule.constants.get("measure", ""), *dict.fromkeys(titles), *raw.names]
    said = [(line, quote_in_title(line)) for line in lines if line and not _CODE.fullmatch(line)]
    found = [quote for line, quote in said if quote and measures_in(line) == 1]
    if found:
        quote = min(found, key=lambda each: each.measure == VAGUE)
        provider = {CHINABOND: "chinabond", TRADED: "market"}.get(quote.standing, "")
        words = {"put_yield": "yield to put"}.get(quote.measure, quote.measure.removeprefix("bond_"))
        unit = quote.unit or next(filter(None, (unit_in(title) for title in titles if "单位" in title)), "")
        return " ".join([provider, words.replace("_", " "), unit]).strip()
    if not sure and raw.rule.kind != "valuations":
        return ""
    raise UnknownMeasure(
        t(
            "{place} has bonds by days, and does not say what its figures are. Put 净价, 全价, 收益率, "
            "利差 or 隐含评级 in its title or its name, or give the constant `measure` in a mapping.",
            place=raw.place,
        )
    )


def _are_codes(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if re.search(r"\d", cell)]
    codes = [cell for cell in filled if _CODE.fullmatch(cell) and not _SHARE.fullmatch(cell)]
    return 2 * sum(not _DAY.fullmatch(code) for code in codes) > len(filled)


def _is_measure(cell: str) -> bool:
    return quote_in_header(cell) is not None


def _is_remark(cell: object) -> bool:
    return pd.isna(cell) or not text(cell).isascii()
