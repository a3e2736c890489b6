"""The choices that a surveyed table leaves open, and the rule that each choice gives."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from kg.language import t
from kg.readers.headers import parse_header
from kg.readers.mapping import IGNORE, INDICATOR, ColumnRule, Mapping, TableRule
from kg.readers.quotes import MEASURES
from kg.readers.remembered import lasting, remember
from kg.readers.rule_words import MONEY_UNITS, RATE_UNITS
from kg.readers.survey import Survey, Surveyed
from kg.readers.vocabulary import KINDS, RATES, TYPES, folded

#: The constant ``measure`` that says what the figures of bonds by days are.
MEASURE_WORDS = {
    "clean_price": "净价",
    "full_price": "全价",
    "bond_yield": "收益率",
    "bond_spread": "利差",
    "implied_rating": "隐含评级",
}
#: What a kind reads besides the fields that its headers are searched for.
_ALSO = {
    **dict.fromkeys(["bonds", "portfolios", "valuations"], MEASURES),
    "series": ("date",),
    "companies": ("label",),
}


def fields_for(table: Survey) -> list[str]:
    """What a column of it can be. Until its kind is settled, that is anything, the likeliest first."""
    fields = [name for kind in table.kinds for name in _fields_of(kind)]
    if not table.recognised and not table.rule.kind:
        fields += [*TYPES, INDICATOR]
    return list(dict.fromkeys([IGNORE, *fields]))


def units_for(column: Surveyed) -> list[str]:
    """Empty if it is no amount or rate."""
    name = next(iter(column.fields), IGNORE)
    if name == INDICATOR:
        return [*MONEY_UNITS, "%"]
    if TYPES.get(name) == "money":
        return list(MONEY_UNITS)
    is_rate = TYPES.get(name) in RATES or name in ("bond_yield", "put_yield", "bond_spread")
    return list(RATE_UNITS) if is_rate else []


def constants_for(table: Survey) -> list[str]:
    """The fields that can be given one value for all its rows, since no column fills them."""
    if table.by_days:
        return ["measure"]
    kinds = [KINDS[kind] for kind in table.kinds]
    names: list[str] = [
        name for kind in kinds for name in ("currency", "report_type") if name in kind.accepted()
    ]
    names += [kind.dated_by for kind in kinds[:1] if kind.dated_by]
    filled = {name for column in table.columns for name in column.fields}
    return list(dict.fromkeys([*(name for name in names if name not in filled), *table.rule.constants]))


def unit_of(table: Survey, column: Surveyed) -> str | None:
    """The one that its rule gives."""
    rule = table.rule.columns.get(folded(column.header))
    return rule.unit if rule else None


def is_corrected(table: Survey, column: Surveyed | None = None) -> bool:
    if column:
        return folded(column.header) in table.rule.columns
    return bool(_plain(table.rule).keys() - {"file", "sheet"})


def with_kind(table: Survey, value: str | None) -> TableRule:
    """The columns that were given a meaning which this kind lacks are recognised afresh."""
    fields = {IGNORE, *(_fields_of(value) if value and value in KINDS else [*TYPES, INDICATOR])}
    columns = {key: _plain(rule) for key, rule in table.rule.columns.items() if fields.issuperset(rule.field)}
    constants = {name: given for name, given in table.rule.constants.items() if name in fields}
    return _amended(table, kind=value, columns=columns, constants=constants)


def with_field(table: Survey, header: str, value: str | None) -> TableRule:
    """Another column that was given this meaning, for the same period, yields it."""
    rivals = {folded(other) for other in table.headers if _about(other) == _about(header)}
    columns = {
        key: _plain(rule)
        for key, rule in table.rule.columns.items()
        if value in (IGNORE, INDICATOR) or key not in rivals or value not in rule.field
    }
    return _amended(table, columns=_without_blanks(columns | {folded(header): value}))


def with_unit(table: Survey, column: Surveyed, value: str | None) -> TableRule:
    columns, key = _plain(table.rule).get("columns", {}), folded(column.header)
    rule = columns.get(key, {"field": list(column.fields)}) | {"unit": value}
    return _amended(table, columns=columns | {key: _without_blanks(rule)})


def with_constant(table: Survey, name: str, value: str | None) -> TableRule:
    return _amended(table, constants=_without_blanks(table.rule.constants | {name: value}))


def with_setting(table: Survey, name: str, value: object) -> TableRule:
    return _amended(table, **{name: value})


def alike(table: Survey, tables: Sequence[Survey]) -> list[tuple[Survey, TableRule]]:
    """The others with its columns that are read otherwise, each with the rule that would read it the same."""
    shared = lasting(table.rule)
    others = [other for other in _namesakes(table, tables) if lasting(other.rule) != shared]

    def rule_for(other: Survey) -> TableRule:
        own = {name: value for name, value in other.rule.constants.items() if name != "currency"}
        return shared.model_copy(update={"trust": other.rule.trust, "constants": own | shared.constants})

    return [(other, rule_for(other)) for other in others]


def remember_corrections(home: Path, tables: Sequence[Survey], corrected: Mapping) -> list[str]:
    """Of the ``tables`` that ``corrected`` names. Returns a note on each that is remembered or cannot be."""
    notes = []
    for table in tables:
        if not corrected.names(table.file, table.sheet) or not _namesakes(table, [table]):
            continue
        if alike(table, tables):
            said = t(
                "Nothing is remembered of {place}: another table with its columns was read otherwise.",
                place=table.place,
            )
            notes.append(said)
            continue
        remember(home, table.file, table.sheet, table.known_by, table.rule)
        if lasting(table.rule) != TableRule():
            notes.append(
                t("The corrections of {place} are remembered for files with its columns.", place=table.place)
            )
    return notes


def _namesakes(table: Survey, tables: Sequence[Survey]) -> list[Survey]:
    """That one sheet is skipped says nothing of the others with its columns."""
    if not table.known_by or table.rule.kind == IGNORE:
        return []
    return [each for each in tables if set(each.known_by) == set(table.known_by) and each.rule.kind != IGNORE]


def _amended(table: Survey, **settings: Any) -> TableRule:
    """None leaves a setting to the file."""
    return TableRule(**_without_blanks(_plain(table.rule) | settings))


def _fields_of(kind: str) -> list[str]:
    own = [INDICATOR] * (KINDS[kind].figures != "none")
    return [*KINDS[kind].accepted(), *_ALSO.get(kind, ()), *own]


def _about(header: str) -> object:
    return replace(parse_header(header).about, unit=None, unknown=())


def _plain(rule: TableRule | ColumnRule) -> dict[str, Any]:
    return rule.model_dump(exclude_defaults=True)


def _without_blanks(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value}
