"""A column's header, with the unit and the period that vendors pack into it."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date

from kg.dates import readings
from kg.readers.units import Unit, parse_unit
from kg.readers.vocabulary import HEADERS, folded

_PARAMETER = re.compile(r"\[([^\[\]]*)\]([^\[\n]*)")
_BRACKETED = re.compile(r"\(([^()]*)\)")


@dataclass(frozen=True)
class Header:
    #: As the file has it.
    text: str
    #: Without units and vendor parameters.
    name: str
    #: The folded forms to look up, the most exact first.
    keys: tuple[str, ...]
    unit: Unit | None = None
    #: The period of a column such as ``总资产 [报告期] 2018年报``.
    period: date | None = None

    @property
    def known(self) -> bool:
        return not HEADERS.isdisjoint(self.keys)

    @property
    def chinese(self) -> bool:
        return not self.name.isascii()

    @property
    def property_name(self) -> str:
        """A name of word characters only, for a figure that the vocabulary does not have."""
        return re.sub(r"\W+", "_", self.name.casefold()).strip("_")


def parse_header(text: str) -> Header:
    name, unit, period = unicodedata.normalize("NFKC", text).strip(), None, None
    for key, value in _PARAMETER.findall(name):
        unit = parse_unit(value if key == "单位" else key) or unit
        period = readings(value)[0] if key in ("报告期", "年度") else period
    name = _PARAMETER.sub("", name).strip() or name
    for inside in _BRACKETED.findall(name):
        if (found := parse_unit(inside)) or not inside:
            name, unit = name.replace(f"({inside})", ""), found or unit
    if (tail := re.fullmatch(r"(.+?)(?:[_ /,]+(\w+)|[_ ]*(%))", name)) and folded(name) not in HEADERS:
        found = parse_unit(tail[2] or tail[3])
        name, unit = (tail[1], found) if found and folded(tail[1]) in HEADERS else (name, unit)
    # RESSET writes 截止日期_Enddt.
    short = name if name.isascii() else re.sub(r"_[A-Za-z]+$", "", name)
    keys = dict.fromkeys(folded(form) for form in (name, short, _BRACKETED.sub("", short)))
    return Header(text, name.strip(), tuple(keys), unit, period)
