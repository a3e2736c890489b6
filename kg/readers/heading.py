"""The top of a grid: which rows are titles, which are the header, and where the table begins."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from kg.readers.cells import text
from kg.readers.headers import Header, parse_header, stacked_header
from kg.readers.mapping import TableRule
from kg.readers.qualifiers import Qualifiers, normalised, phrase
from kg.readers.vocabulary import INDICATORS, folded, word
from kg.readers.workbooks import Grid

HEADER_WITHIN = 50
_FIGURE = re.compile(r"[-+\d.,:/e% ]+")


@dataclass(frozen=True)
class Heading:
    headers: list[Header]
    titles: list[str]
    #: How many rows of the grid it takes.
    height: int


def known_headers(row: Sequence[object], rule: TableRule) -> int:
    """How many different headers that we know stand in a row."""
    cells = {cell for cell in row if isinstance(cell, str) and 0 < len(cell) < 200}
    cells = {cell for cell in cells if folded(cell) in rule.columns or not _FIGURE.fullmatch(cell)}
    return sum(folded(cell) in rule.columns or _names_an_item(parse_header(cell)) for cell in cells)


def top_rows(grid: Grid) -> list[list[str]]:
    """The first rows as text, with each merged cell's text in all its places."""
    rows = [
        [text(cell) for cell in row] for row in grid.cells.head(HEADER_WITHIN).fillna("").to_numpy().tolist()
    ]
    for (top, left), (bottom, right) in grid.merges:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = [rows[top][left] for _ in row[left : right + 1]]
    return rows or [[]]


def read_heading(grid: Grid, rule: TableRule) -> Heading:
    rows = top_rows(grid)
    main = _main_row(rows, rule)
    translated = main + 1 < len(rows) and _is_translation(rows[main], rows[main + 1], rule)
    first, last = main, main + translated
    while last + 1 < len(rows) and _is_under(rows[last + 1], rows[last], rule):
        last += 1
    while first and _is_over(rows[first - 1], rows[first], merged=_has_merge(grid, first - 1)):
        first -= 1

    columns = zip(*_spread(rows[first : last + 1], main - first), strict=True)
    header_of = _translated_header if translated else _plain_header
    headers = [header_of(column, main - first) for column in columns]
    return Heading(headers, [cell for row in rows[:first] for cell in _title_cells(row)], last + 1)


def _main_row(rows: list[list[str]], rule: TableRule) -> int:
    """The first row with most headers that we know."""
    known = [known_headers(row, rule) for row in rows]
    at = known.index(max(known))
    # A balance sheet with two sides has two items in a row, and figures beside them.
    if known[at] < 2 or any(map(_FIGURE.fullmatch, rows[at])):
        fullest = max(range(len(rows)), key=lambda number: (known[number], len(set(rows[number]) - {""})))
        fullest = at if known[at] >= 2 else fullest
        at = next(
            (number for number, row in enumerate(rows) if _heads_periods(row, rows[number + 1 :])), fullest
        )
    # CSMAR gives a row of codes and a row of names, and either may be the one that we know best.
    return at - 1 if at and _is_translation(rows[at - 1], rows[at], rule) else at


def _names_an_item(header: Header) -> bool:
    return header.known or parse_header(header.doubted).known


def _heads_periods(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row has periods across it, over a statement that has its items down the side."""
    has_periods = any(
        (_said(cell) or Qualifiers()).period or word("measure", folded(cell)) for cell in row[1:] if cell
    )
    if not has_periods or _is_labelled(row) or parse_header(row[0]).item in INDICATORS:
        return False
    return any(parse_header(cell).item in INDICATORS for other in below for cell in other[:2])


def _has_merge(grid: Grid, row: int) -> bool:
    return any(top <= row <= bottom for (top, _), (bottom, _) in grid.merges)


def _is_translation(upper: list[str], lower: list[str], rule: TableRule) -> bool:
    """Whether two rows are one header, in a vendor's codes and in Chinese."""
    if "".join(upper).isascii() == "".join(lower).isascii():
        return False
    paired = sum(bool(above and below) for above, below in zip(upper, lower, strict=True))
    fewer, more = sorted(known_headers(row, rule) for row in (upper, lower))
    has_numbers = any(re.match(r"-?\d", cell) for cell in upper + lower)
    return paired >= max(2, sum(map(bool, lower)) - 1) and fewer >= 1 and more >= 2 and not has_numbers


def _is_under(row: list[str], header: list[str], rule: TableRule) -> bool:
    """Whether a row goes on with the header above it: units, periods, or the items under a group's name."""
    pairs = list(zip(row, header, strict=True))
    new = [cell for cell, above in pairs if cell.strip("-—") and cell != above]
    if new and all(map(_is_plain_qualifier, new)):
        return True
    grouped = _has_repeats(header) or any(cell and not above for cell, above in pairs)
    # A table's first row has its subject. A second row of the header leaves that empty, or is merged.
    indented = any(above and cell in ("", above) for cell, above in pairs)
    understood = [
        cell for cell in new if _said(cell) or word("measure", folded(cell)) or known_headers([cell], rule)
    ]
    has_numbers = any(_FIGURE.fullmatch(cell) for cell in new if cell not in understood)
    only_periods = all(map(_said, new))
    return (grouped or only_periods) and indented and not has_numbers and len(understood) * 2 > len(new)


def _is_over(row: list[str], header: list[str], *, merged: bool) -> bool:
    """Whether a row groups the columns of the header under it, and is no title."""
    cells = {normalised(cell) for cell in row if cell}
    if not cells or _is_labelled(row) or (len(cells) == 1 and row[0]):
        return False
    completes = parse_header(row[0]).known and not header[0]
    with_unit = len(cells) > 1 and any(parse_header(cell).about.unit for cell in cells)
    return merged or _has_repeats(header) or completes or with_unit


def _is_labelled(row: list[str]) -> bool:
    """Whether it has a remark such as 单位：万元, outside any brackets."""
    return any(re.search(r":(?![^(]*\)|\d\d)", normalised(cell)) for cell in row)


def _has_repeats(row: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    return len(set(filled)) < len(filled)


def _said(cell: str) -> Qualifiers | None:
    return phrase(normalised(cell))


def _is_plain_qualifier(cell: str) -> bool:
    """A unit or the like. A period could as well be a value in the table's first row."""
    said = _said(cell)
    return said is not None and not said.period


def _spread(levels: list[list[str]], main: int) -> list[list[str]]:
    """Text keeps no merged cells, so a group's name is carried to the right over the columns under it."""
    spread = [list(row) for row in levels]
    for level, (row, below) in enumerate(pairwise(spread)):
        if level >= main and all(map(_is_plain_qualifier, filter(None, below))):
            continue
        for at in range(1, len(row)):
            if not row[at] and below[at] and below[at - 1] not in ("", row[at - 1]):
                row[at] = row[at - 1]
    return spread


def _translated_header(column: Sequence[str], main: int) -> Header:
    """The Chinese name says what a column is. The vendor's code is tried only if the name is not known."""
    code, name = sorted(column[main : main + 2], key=lambda cell: not cell.isascii())
    header, coded = stacked_header([*column[:main], name, *column[main + 2 :]]), parse_header(code)
    keys = header.keys if header.known or header.about.unknown else header.keys + coded.keys
    return replace(header, text=column[main] or name, keys=keys)


def _plain_header(column: Sequence[str], main: int) -> Header:
    """A mapping names a column by its own row of the header, unless that leaves two columns alike."""
    header = stacked_header(column)
    others = [cell for cell in column if cell and cell != column[main]]
    return (
        replace(header, text=column[main])
        if column[main] and all(map(_is_plain_qualifier, others))
        else header
    )


def _title_cells(row: list[str]) -> list[str]:
    """A label in one cell and its value in the next are one remark."""
    cells: list[str] = []
    for cell in dict.fromkeys(cell for cell in row if cell):
        if cells and normalised(cells[-1]).endswith(":"):
            cells[-1] += cell
        elif cells and (parse_header(cells[-1]).known or cells[-1] == "单位"):
            cells[-1] += f":{cell}"
        else:
            cells.append(cell)
    return cells
