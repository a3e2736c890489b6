"""The choices that a surveyed table leaves open, and the rule that each choice gives."""

from dataclasses import replace
from typing import Any

from kg.readers.headers import parse_header
from kg.readers.mapping import IGNORE, INDICATOR, TableRule
from kg.readers.quotes import MEASURES
from kg.readers.rule_words import MONEY_UNITS, RATE_UNITS
from kg.readers.survey import Survey, Surveyed
from kg.readers.vocabulary import KINDS, RATES, TYPES, folded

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


def with_kind(table: Survey, kind: str | None) -> TableRule:
    """The columns that were given a meaning which this kind lacks are recognised afresh."""
    columns = table.rule.columns
    if kind in KINDS:
        fields = {IGNORE, *_fields_of(kind)}
        columns = {header: rule for header, rule in columns.items() if fields.issuperset(rule.field)}
    return with_settings(table, kind=kind, columns={key: _plain(rule) for key, rule in columns.items()})


def with_field(table: Survey, header: str, name: str) -> TableRule:
    """Another column that was given this meaning, for the same period, yields it."""
    rivals = [other for other in table.headers if _about(other) == _about(header)]
    yielding = set() if name in (IGNORE, INDICATOR) else set(map(folded, rivals))
    columns = {
        key: _plain(rule)
        for key, rule in table.rule.columns.items()
        if key not in yielding or name not in rule.field
    }
    return with_settings(table, columns=columns | {folded(header): name})


def with_unit(table: Survey, column: Surveyed, unit: str | None) -> TableRule:
    columns = _plain(table.rule).get("columns", {})
    key = folded(column.header)
    rule = columns.get(key, {"field": list(column.fields)}) | {"unit": unit}
    return with_settings(table, columns=columns | {key: _without_blanks(rule)})


def with_constant(table: Survey, name: str, value: str | None) -> TableRule:
    return with_settings(table, constants=_without_blanks(table.rule.constants | {name: value}))


def with_settings(table: Survey, **settings: Any) -> TableRule:
    """None leaves a setting to the file."""
    return TableRule(**_without_blanks(_plain(table.rule) | settings))


def _fields_of(kind: str) -> list[str]:
    own = [INDICATOR] * (KINDS[kind].figures != "none")
    return [*KINDS[kind].accepted(), *_ALSO.get(kind, ()), *own]


def _about(header: str) -> object:
    return replace(parse_header(header).about, unit=None, unknown=())


def _plain(rule: Any) -> dict[str, Any]:
    return rule.model_dump(exclude_defaults=True)


def _without_blanks(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value}
