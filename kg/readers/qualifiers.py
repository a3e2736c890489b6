"""What a file says of a column besides its item: unit, currency, period, basis, agency, date, rank, growth.

The same words may stand in a header, above it, in a title or in a footnote. The nearest statement wins.
"""

import re
import unicodedata
from dataclasses import dataclass, fields, replace
from functools import lru_cache

from kg.dates import RELATIVE_PERIOD, readings
from kg.readers.units import Unit, parse_currency, parse_unit
from kg.readers.vocabulary import folded, word

_NUMERALS = {numeral: number for number, numeral in enumerate("一二三四五六七八九十", 1)}
_RANK = re.compile(r"(?:第|no|top|#)(\d{1,2}|[一二三四五六七八九十])[名大位]?")
_LEVEL = re.compile(r"(?:第)?([1-4一二三四])级(?:行业)?")

#: A date or a reporting period, wherever it stands in a text.
WHEN = (
    r"(?:FY ?|\d{1,2}M)?(?:19|20)\d\d(?:年\d{1,2}月?[-~—–至到]\d{1,2}月份?"
    r"|[-/.年] ?\d{1,2}[-/.月] ?\d{1,2}日?|[01]\d[0-3]\d|[-/.年][01]?\d月?(?![\d季])"
    r"|年? ?-?(?:Q[1-4]|H[12]|第?[一二三四1-4]季度?报?告?|中报|中期"
    r"|半年度?报?告?|年?年?度?报告?|年?度|年[末底]))?年?"
)


@dataclass(frozen=True)
class Qualifiers:
    unit: Unit | None = None
    #: The end of a reporting period as an ISO date, or words such as 去年年报 that need the export's date.
    period: str | None = None
    #: The day on which a grade, a balance or a list stood so, as an ISO date.
    day: str | None = None
    #: The file's words for consolidated or parent-only accounts.
    basis: str | None = None
    agency: str | None = None
    #: Of a shareholder; 1 is the largest.
    rank: int | None = None
    #: Of an industry; 1 is the broadest.
    level: int | None = None
    growth: bool = False
    #: The words that were not understood. A column with any never fills its item's field.
    unknown: tuple[str, ...] = ()

    def over(self, farther: "Qualifiers") -> "Qualifiers":
        """These, completed by those that stand farther from the cell."""
        found = {each.name: getattr(self, each.name) or getattr(farther, each.name) for each in fields(self)}
        unit = self.unit.over(farther.unit) if self.unit else farther.unit
        return replace(Qualifiers(**found), unit=unit, unknown=self.unknown + farther.unknown)


def normalised(text: str) -> str:
    """``text`` in half-width forms, without the arrow that a terminal puts on the column it sorted by."""
    # A workbook that has been through openpyxl spells a carriage return out.
    return re.sub(r"[↓↑▼▲]|_x000D_", "", unicodedata.normalize("NFKC", text)).strip()


@lru_cache(maxsize=10_000)
def phrase(text: str) -> Qualifiers | None:
    """What words such as 亿元, 2023年报 or "母公司, 万元" say; None unless all are understood."""
    if found := _single(text.strip()):
        return found
    pieces = [piece for piece in re.split(r"[,;、]|\s+|[()]", text) if piece]
    if len(pieces) < 2:
        return _single(pieces[0]) if pieces else None
    about = Qualifiers()
    for piece in pieces:
        if not (found := _single(piece)):
            return None
        about = about.over(found)
    return about


def parameter(key: str, value: str) -> Qualifiers:
    """What a terminal's ``[key] value`` says."""
    key, value = key.strip(), value.strip()
    if not value:
        return phrase(key) or Qualifiers(unknown=(key,))
    meaning, said = word("parameter", key), phrase(value)
    if word("harmless", folded(value)):
        return Qualifiers()
    if meaning == "currency" and (unit := parse_currency(value)):
        return Qualifiers(unit=unit)
    if meaning == "agency":
        return Qualifiers(agency=value)
    if meaning == "basis" and word("report_type", value):
        return Qualifiers(basis=value)
    if meaning in ("rank", "level") and value.isdigit():
        return Qualifiers(rank=int(value)) if meaning == "rank" else Qualifiers(level=int(value))
    if meaning and said and (found := getattr(said, meaning, None)):
        return replace(Qualifiers(), **{meaning: found})
    return Qualifiers(unknown=(f"{key} {value}",))


def _single(text: str) -> Qualifiers | None:
    key = folded(text)
    if unit := parse_unit(text):
        return Qualifiers(unit=unit)
    if word("harmless", key):
        return Qualifiers()
    if re.fullmatch(WHEN, text, re.IGNORECASE) and (day := readings(text)[0]):
        return Qualifiers(period=day.isoformat(), day=day.isoformat())
    if RELATIVE_PERIOD.fullmatch(key):
        return Qualifiers(period=key)
    if found := _RANK.fullmatch(key):
        return Qualifiers(rank=_NUMERALS.get(found[1]) or int(found[1]))
    if found := _LEVEL.fullmatch(key):
        return Qualifiers(level=_NUMERALS.get(found[1]) or int(found[1]))
    match word("qualifier", key):
        case "growth":
            return Qualifiers(growth=True)
        case "basis":
            return Qualifiers(basis=text)
        case "agency":
            return Qualifiers(agency=text)
    return None
