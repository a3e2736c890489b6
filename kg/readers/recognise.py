"""Which kind of table a sheet is, and which field each of its columns holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from kg.errors import InputError
from kg.readers.headers import parse_header
from kg.readers.mapping import IGNORE, INDICATOR, ColumnRule
from kg.readers.sheets import Sheet
from kg.readers.vocabulary import KINDS, TableKind, folded, spellings

# Beside a bond's code, a column called just "name" is the bond's.
_BARE_NAMES = {"name", "名称"}


class UnknownTable(InputError):
    """A sheet whose headers fit no kind of table."""


@dataclass(frozen=True)
class Layout:
    kind: TableKind
    #: The position of the column that holds each field.
    columns: dict[str, int]
    #: What the mapping or ``--label`` says of a column, by position.
    rules: dict[int, ColumnRule]


def by_period(sheet: Sheet) -> Iterator[Sheet]:
    """A sheet with a column for each figure and period, as one sheet for each period."""
    periods = sorted({header.period for header in sheet.headers if header.period})
    if not periods:
        yield sheet
    for period in periods:
        kept = [at for at, header in enumerate(sheet.headers) if header.period in (None, period)]
        cells = sheet.cells[kept].set_axis(range(len(kept)), axis="columns")
        cells[len(kept)] = period.isoformat()
        yield replace(
            sheet, headers=[*(sheet.headers[at] for at in kept), parse_header("period_end")], cells=cells
        )


def recognise(sheet: Sheet, label: str | None) -> Layout:
    """The layout of ``sheet``. ``label`` is the header of a column to predict, if the user named one."""
    rules = {
        at: rule for at, h in enumerate(sheet.headers) if (rule := sheet.rule.columns.get(folded(h.text)))
    }
    if label:
        named = (at for at, h in enumerate(sheet.headers) if folded(label) in (folded(h.text), *h.keys))
        rules |= {at: ColumnRule(field=["label"], name=label) for at in named if at not in rules}
    kinds = [KINDS[sheet.rule.kind]] if sheet.rule.kind else KINDS.values()
    layouts = [Layout(kind, _columns(sheet, kind, rules), rules) for kind in kinds]
    for layout in layouts:
        if not _lacking(sheet, layout) and (sheet.rule.kind or not _contradicted(sheet, layout)):
            return layout
    nearest = max(layouts, key=lambda layout: (len(layout.columns), -len(_lacking(sheet, layout))))
    seen = ", ".join([" ".join(header.text.split())[:30] for header in sheet.headers if header.text][:8])
    wanted = " and ".join(" / ".join(spellings(name)[:2]) for name in _lacking(sheet, nearest))
    guess = f"As a table of {nearest.kind.name} it lacks {wanted}. " if nearest.columns and wanted else ""
    raise UnknownTable(
        f"{sheet.place}: the columns ({seen}) fit no kind of table. {guess}"
        "Rename them, or describe them with --mapping (--dry-run offers one)."
    )


def _columns(sheet: Sheet, kind: TableKind, rules: dict[int, ColumnRule]) -> dict[str, int]:
    meanings = kind.meanings(f"{sheet.file} {sheet.name}")
    fits = sorted(
        (looseness, meanings[key][1], at, meanings[key][0])
        for at, header in enumerate(sheet.headers)
        if at not in rules
        for looseness, key in enumerate(header.keys)
        if key in meanings
    )
    columns = {
        name: at for at, rule in rules.items() for name in rule.field if name not in (IGNORE, INDICATOR)
    }
    quality: dict[str, tuple[int, int]] = {}
    for looseness, rank, at, name in fits:
        if at in columns.values() or name in sheet.rule.constants:
            continue
        if name not in columns:
            columns[name], quality[name] = at, (looseness, rank)
        elif quality.get(name) == (0, rank) and not looseness:
            _refuse_twins(sheet, columns[name], at)
    bare = [
        at for at, header in enumerate(sheet.headers) if header.keys[0] in _BARE_NAMES and at not in rules
    ]
    if bare and "code" in columns and "bond_name" in kind.accepted():
        columns = {"bond_name": bare[0]} | {name: at for name, at in columns.items() if at != bare[0]}
    return columns


def _refuse_twins(sheet: Sheet, first: int, second: int) -> None:
    text = sheet.headers[first].text
    if folded(text) == folded(sheet.headers[second].text) and not sheet.cells[first].equals(
        sheet.cells[second]
    ):
        raise InputError(f"{sheet.place}: two different columns are headed {text!r}. Rename or remove one.")


def _lacking(sheet: Sheet, layout: Layout) -> list[str]:
    return layout.kind.lacking([*layout.columns, *sheet.rule.constants, *["company"] * sheet.rule.anonymous])


def _contradicted(sheet: Sheet, layout: Layout) -> bool:
    """Whether a sheet that has this kind's columns is really a table of firms or bonds that mentions them."""
    if layout.kind.name == "defaults":
        return sheet.cells[layout.columns["default_date"]].notna().mean() <= 0.5
    if layout.kind.name == "bonds":
        # A list of shares has a code and a firm too.
        terms = layout.columns.keys() & {"start", "maturity", "coupon", "amount", "underwriter", "guarantor"}
        return not terms and not any(re.search("债|发行|bond|issuer|isin", h.keys[0]) for h in sheet.headers)
    if layout.kind.name == "guarantees" and "guaranteed" not in layout.columns:
        return {"code", "company"} <= _columns(sheet, KINDS["bonds"], layout.rules).keys()
    if layout.columns.keys() & {"guaranteed", "owned", "stake"}:
        return False
    others = {folded(header) for name in layout.kind.unless for header in spellings(name)}
    return any(others.intersection(header.keys) for header in sheet.headers)
