"""What titles, footnotes and the names of sheets and files say about a table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from kg.readers.headers import Header, parse_header
from kg.readers.qualifiers import WHEN, Qualifiers, normalised, phrase
from kg.readers.units import Unit, parse_currency, parse_unit
from kg.readers.vocabulary import folded, word

_CHINESE_UNIT = r"(?:人民币)?[十百千万亿]*(?:[美港欧日]?元|港币|英镑|[万亿])(?:人民币)?"
_LATIN_CURRENCY = r"(?:[A-Z]{3}|US\$|HK\$|[$¥€£]|yuan|U\.?S\.? dollars)"
_LATIN_UNIT = (
    rf"(?:{_LATIN_CURRENCY} ?)?(?:in )?(?:thousands?|millions?|billions?|mn|bn|['’]000s?)\b"
    rf"(?: (?:of )?{_LATIN_CURRENCY}\b)?"
)
_UNIT_PATTERNS = [
    rf"单位[^:为是]{{0,4}}[:为是 ] *({_CHINESE_UNIT})",
    rf"(?:以|按|均为|金额为)({_CHINESE_UNIT})",
    rf"(?:\bin|\bunits?:) *({_LATIN_UNIT}|{_LATIN_CURRENCY}\b)",
    rf"\b({_LATIN_CURRENCY} (?:in )?(?:thousands?|millions?|billions?))",
    r"\(([^()]*)\)",
    r"^(.*)$",
]
_CURRENCY = re.compile(r"(?:币种|货币|currency) *[:为] *(\w+)", re.IGNORECASE)
_NOTE_MARK = re.compile(
    r"^(?:[附备]?注\d?|说明|(?:数据|资料)?来源|notes?|sources?)? ?:? ?(?:\d[.、)])?", re.IGNORECASE
)
_SUBJECT_ENDS = re.compile(
    r"单位|币种|以(?!上)|为|按|采用|母公司|\(|\b(?:in|units?|currency)\b", re.IGNORECASE
)
_WHOLE_TABLE = re.compile(
    r"(?:本表|上表|表[中内]|以上|上述|所有|全部|各项|财务|报表|金额|数据|数值|货币|均|的|其[余他]|除.*|[如若无未].*[明注]"
    r"|amounts?|figures?|values?|all|are|is|stated|expressed|shown|\W)*",
    re.IGNORECASE,
)
_CLAUSES = re.compile(r"[,;。\n]")
_LABELLED = re.compile(r"([^\s:,;()]+(?: name)?) *: *(.+?)(?=\s+[^\s:]+:|[;\n]|$)", re.IGNORECASE)
_DAY = re.compile(rf"(?:截[至止](?:日期)?|日期|as (?:of|at)|date) *:? *({WHEN})", re.IGNORECASE)
_FULL_DATE = re.compile(r"(?:19|20)\d\d(?:[-/.年]\d{1,2}[-/.月]\d{1,2}日?|[01]\d[0-3]\d)")
#: The day of printing, and the start of a range, date nothing in the table.
_NOT_ITS_DAY = re.compile(
    r"导出|打印|制表|下载|提取|生成|以来|[之以]后|[日月年]起|export|print|generat|download|since|after", re.I
)
_REPORT = re.compile(
    r"[年中季]报|报告期|年度|季度|报表|负债表|利润表|流量表|财务|financ|statement|balance|FY", re.I
)
#: The fields that a title can give for every row, as in 组合名称：稳健1号.
_TITLE_FIELDS = ("company", "portfolio", "agency")


@dataclass(frozen=True)
class Remarks:
    #: For every column that does not say otherwise.
    about: Qualifiers = field(default_factory=Qualifiers)
    #: The units that a remark gives for the columns it names, by position.
    units: Mapping[int, Unit] = field(default_factory=dict)
    #: Values for fields that no column has.
    constants: Mapping[str, str] = field(default_factory=dict)
    #: Remarks that give different units for all columns. Then none of them counts.
    at_odds: tuple[str, ...] = ()

    def over(self, farther: "Remarks") -> "Remarks":
        settled = self.about.unit and self.about.unit.scale
        return Remarks(
            self.about.over(farther.about),
            {**farther.units, **self.units},
            {**farther.constants, **self.constants},
            self.at_odds or (() if settled else farther.at_odds),
        )


def read_remarks(texts: Sequence[str], headers: Sequence[Header]) -> Remarks:
    """What the lines above or below a table say."""
    texts = [normalised(text) for text in texts]
    about = Qualifiers()
    own: dict[int, Unit] = {}
    general: dict[float | None, str] = {}
    for text in texts:
        about = about.over(Qualifiers(basis=_basis(text))).over(_when(text))
        for clause in _CLAUSES.split(text):
            for unit in units_in(clause):
                named = _named_columns(clause, headers)
                own |= dict.fromkeys(named, unit)
                if not named:
                    about, general[unit.scale] = about.over(Qualifiers(unit=unit)), clause.strip()
    general.pop(None, None)
    if len(general) > 1:
        return Remarks(replace(about, unit=None), own, _constants(texts), tuple(general.values()))
    return Remarks(about, own, _constants(texts))


def read_name(name: str, *, of_sheet: bool) -> Remarks:
    """What a sheet's or a file's name says. A date in it may be the export's, so only a period counts."""
    name = normalised(name)
    unit = next(iter(units_in(name.replace("_", " "))), None) if re.search(r"\(|单位", name) else None
    period = re.search(r"(?:19|20)\d\d年?(?:[年中]报|半年报|[一三]季报)", name)
    said = phrase(name if of_sheet and not period else period[0] if period else "") or Qualifiers()
    return Remarks(Qualifiers(unit=unit, period=said.period, basis=_basis(name)))


def is_of_some_rows(note: str, headers: Sequence[Header]) -> bool:
    """Whether a footnote gives a unit or a basis for something less than the table or a whole column."""
    for clause in _CLAUSES.split(note):
        says_something = units_in(clause) or _basis(clause) == "parent"
        if says_something and not _named_columns(clause, headers):
            subject = _SUBJECT_ENDS.split(_NOTE_MARK.sub("", clause.strip()))[0]
            if not _WHOLE_TABLE.fullmatch(subject) and not parse_unit(subject):
                return True
    return False


def units_in(text: str) -> list[Unit]:
    """The units of money that running text states for a table."""
    found = (
        parse_unit(words) for pattern in _UNIT_PATTERNS for words in re.findall(pattern, text, re.IGNORECASE)
    )
    currencies = map(parse_currency, _CURRENCY.findall(text))
    return [unit for unit in (*found, *currencies) if unit and unit.measures == "money"]


def _named_columns(clause: str, headers: Sequence[Header]) -> list[int]:
    """The columns of which a clause such as 注册资本单位为万元 speaks."""
    if not re.search(r"单位|以|\b(is|are)\b", clause) or re.search(r"除|except|其[余他]", clause):
        return []
    subject = folded(re.split(r"单位|以|\b(?:is|are)\b", clause)[0])
    names = {at: folded(header.name) for at, header in enumerate(headers)}
    return [at for at, name in names.items() if len(name) > 2 and name in subject]


def _basis(text: str) -> str | None:
    return word("titled_basis", text)


def _when(text: str) -> Qualifiers:
    if _NOT_ITS_DAY.search(text):
        return Qualifiers()
    dates = {match: phrase(match) for match in re.findall(WHEN, text, re.IGNORECASE)}
    if len(dates) != 1 or not (said := next(iter(dates.values()))):
        return Qualifiers()
    is_day = bool(_DAY.search(text) or _FULL_DATE.search(text))
    is_period = bool(_REPORT.search(text) or phrase(text) or text.startswith("截"))
    return Qualifiers(period=said.period if is_period else None, day=said.day if is_day else None)


def _constants(texts: Sequence[str]) -> dict[str, str]:
    labelled = (pair for text in texts for pair in _LABELLED.findall(text))
    found = {parse_header(label).item: value.strip() for label, value in labelled}
    return {name: found[name] for name in _TITLE_FIELDS if name in found}
