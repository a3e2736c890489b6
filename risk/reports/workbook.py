"""Tables as a workbook for Excel. Whatever a name begins with, it stays text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from kg.headings import Column, Columns, Kind, column
from kg.language import language, t

#: Properties of an XlsxWriter format.
Style = Mapping[str, Any]

NAVY, GREY, RED, PINK, AMBER = "#1F3552", "#7A828C", "#962E23", "#F8DCD6", "#FDE9B8"
_RULE = "#D5DAE1"
_SECTION = {"bold": True, "font_size": 12, "font_color": NAVY}
_HEADING = {"bold": True, "font_color": "white", "bg_color": NAVY, "text_wrap": True, "valign": "top"}
_ALARM = {"bold": True, "font_color": RED, "bg_color": PINK}
#: A cell holds yuan. From each size up, it has this format. Excel scales only by thousands, so the point of
#: 亿 and 万 is a literal among the digits. One format with conditions would lose a negative amount's minus.
_MONEY: Mapping[str, Mapping[float, str]] = {
    "en": {0: '#,##0.0,,"m"'},
    "zh": {0: "#,##0", 1e4: '0\\.0,"万"', 1e8: '0\\.00,,"亿"'},
}
#: The usual width and style of each kind of column.
_KINDS: Mapping[Kind, tuple[int, Style]] = {
    "text": (14, {"indent": 1}),
    "name": (32, {"text_wrap": True, "indent": 1}),
    "prose": (50, {"text_wrap": True, "indent": 1, "font_size": 9}),
    "term": (14, {"text_wrap": True, "indent": 1}),
    "grade": (9, {"align": "center"}),
    "yes": (9, {"align": "center"}),
    "date": (12, {"num_format": "yyyy-mm-dd", "align": "center"}),
    "money": (12, {}),
    "pd": (10, {"num_format": '[=0]0.00%;[<0.0001]"<0.01%";0.00%'}),
    "change": (9, {"num_format": "[Red]+0.00%;-0.00%;0.00%"}),
    "share": (11, {"num_format": "0.0%"}),
    "whole": (10, {"num_format": "#,##0"}),
    "notches": (9, {"num_format": "[Red]+0;-0;0", "align": "center"}),
    "number": (10, {"num_format": "#,##0.00"}),
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Shading:
    """A ``column``'s cell is filled where that of ``because`` meets a ``condition``, such as ``>16``."""

    column: str
    because: str
    condition: str = '<>""'
    fill: str = PINK


@dataclass(frozen=True)
class Sheet:
    """``name`` and ``title`` are in the reader's language. Whatever names a column may name an absent one."""

    name: str
    title: str
    table: pd.DataFrame
    #: Those that ``kg.headings.COLUMNS`` lacks, or that mean something else here.
    columns: Columns = field(default_factory=dict)
    #: By column, what to add to its kind's style.
    styles: Mapping[str, Style] = field(default_factory=dict)
    #: By column, the colour behind each of its values.
    fills: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    shadings: Sequence[Shading] = ()
    #: How many rows print, if not all.
    printed_rows: int | None = None
    #: The print stops before the first of these columns.
    unprinted: Sequence[str] = ("id",)


def spreadsheet_csv(table: pd.DataFrame) -> bytes:
    """CSV that Excel opens as UTF-8, with an apostrophe before any text that it would take for a formula."""

    def guarded(value: object) -> object:
        value = "; ".join(map(str, value)) if isinstance(value, list) else value
        return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value

    cells = table.apply(lambda column: column.map(guarded) if column.dtype.kind == "O" else column).rename(
        columns=guarded
    )
    return cells.to_csv(index=False).encode("utf-8-sig")


def workbook(
    title: str,
    sheets: Sequence[Sheet],
    headlines: Sequence[str],
    notes: Sequence[str],
    *,
    alarm: str | None = None,
    totals: Sequence[Sheet] = (),
    summary_first: bool = False,
) -> bytes:
    """The sheets and a summary, which has the ``totals``: small tables of up to five columns, under titles.

    It opens at the summary if that is first or there is an ``alarm``.
    """
    file = BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(file, options | {"default_format_properties": {"font_size": 10}}) as book:
        book.set_properties({"title": title})
        before, after = ([], sheets) if summary_first else (sheets, [])
        for sheet in before:
            _list_sheet(book, sheet, title)
        summary = _page(book, t("Summary"), t("Summary and notes"), title)
        summary.set_portrait()
        summary.set_column(0, 4, 18.6)
        summary.write_string(0, 0, title, book.add_format(_SECTION | {"font_size": 16}))
        row = _paragraphs(book, summary, 1, [alarm] if alarm else [], _ALARM)
        row = _paragraphs(book, summary, row, headlines) + 1
        for sheet in totals:
            summary.write_string(row, 0, sheet.title, book.add_format(_SECTION))
            _write_table(book, summary, sheet, row + 1)
            row += len(sheet.table) + 3
        summary.write_string(row, 0, t("Notes"), book.add_format(_SECTION))
        _paragraphs(book, summary, row + 1, notes)
        if alarm:
            summary.activate()
        for sheet in after:
            _list_sheet(book, sheet, title)
    return file.getvalue()


def _page(book: Workbook, name: str, title: str, book_title: str) -> Worksheet:
    page = book.add_worksheet(name)
    page.hide_gridlines(2)
    page.set_paper(9)
    page.set_landscape()
    page.fit_to_pages(1, 0)
    page.set_margins(0.4, 0.4, 0.75, 0.65)
    # In a header or footer, & begins a code.
    page.set_header(f"&L&B&12 {title.replace('&', '&&')}&R{book_title.replace('&', '&&')}")
    caution = t("Estimates; the sheet Summary says how far to trust them.")
    page.set_footer(f"&L{caution}&R" + t("Page {page} of {pages}", page="&P", pages="&N"))
    return page


def _list_sheet(book: Workbook, sheet: Sheet, book_title: str) -> None:
    """Headings stay in the first row, so that the sheet sorts, filters and reads back as a plain table."""
    page, table = _page(book, sheet.name, sheet.title, book_title), sheet.table
    _write_table(book, page, sheet, 0)
    page.set_row(0, 42)
    lines = pd.Series(1, table.index)
    for place, name in enumerate(table):
        about = column(name, sheet.columns)
        width, cells = about.width or _KINDS[about.kind][0], _cells(table[name], about)
        # A column with nothing in it, such as holdings where none are loaded, only takes up room.
        page.set_column(place, place, width, options={"hidden": bool(len(table) and cells.isna().all())})
        if _style(sheet, name).get("text_wrap"):
            lines = lines.clip(lower=_lines(cells, width - 1))
    for row, count in enumerate(lines, 1):
        page.set_row(row, 13 * count + 4)
    for shading in sheet.shadings:
        _shade(book, page, table, shading)
    page.freeze_panes(1, table.columns.get_loc("name") + 1 if "name" in table else 0)
    page.autofilter(0, 0, len(table), table.shape[1] - 1)
    page.repeat_rows(0)
    printed = next((place for place, name in enumerate(table) if name in sheet.unprinted), table.shape[1])
    page.print_area(0, 0, sheet.printed_rows or len(table), printed - 1)


def _shade(book: Workbook, page: Worksheet, table: pd.DataFrame, shading: Shading) -> None:
    if table.empty or shading.column not in table or shading.because not in table:
        return
    place = table.columns.get_loc(shading.column)
    cell = xl_rowcol_to_cell(1, table.columns.get_loc(shading.because))
    rule = {"criteria": f"={cell}{shading.condition}", "format": book.add_format({"bg_color": shading.fill})}
    page.conditional_format(1, place, len(table), place, {"type": "formula", **rule})


def _write_table(book: Workbook, page: Worksheet, sheet: Sheet, top: int) -> None:
    for place, name in enumerate(sheet.table):
        about, style = column(name, sheet.columns), _style(sheet, name)
        placing = {"align": style["align"], "indent": style.get("indent", 0)}
        page.write_string(top, place, about.with_unit, book.add_format(_HEADING | placing))
        cell = {"valign": "vcenter", "bottom": 1, "bottom_color": _RULE, **style}
        values, colours = sheet.table[name], sheet.fills.get(name, {})
        fills = [colours.get(value) for value in values]
        looks = list(zip(fills, _money_formats(values, about), strict=True))
        formats = {look: book.add_format(cell | _own_style(*look)) for look in set(looks)}
        for row, (shown, look) in enumerate(zip(_cells(values, about), looks, strict=True), top + 1):
            # Not `write`, which would take "{=...}" for a formula whatever the options say.
            write = page.write_string if isinstance(shown, str) else page.write
            write(row, place, shown, formats[look])


def _own_style(fill: str | None, money_format: str) -> dict[str, str]:
    """What a cell has besides its column's style."""
    return {name: value for name, value in (("bg_color", fill), ("num_format", money_format)) if value}


def _style(sheet: Sheet, name: str) -> Style:
    about = column(name, sheet.columns)
    side = {"align": "right" if about.is_figure else "left"}
    return {**side, **_KINDS[about.kind][1], **sheet.styles.get(name, {})}


def _money_formats(values: pd.Series, about: Column) -> pd.Series:
    formats = pd.Series("", values.index)
    if about.kind == "money":
        sizes = pd.to_numeric(values).astype(float).abs().fillna(0)
        for least, number_format in _MONEY[language()].items():
            formats = formats.mask(sizes >= least, number_format)
    return formats


def _cells(values: pd.Series, about: Column) -> pd.Series:
    """Figures and dates stay what they are, so that they add up and sort. An empty cell is None."""
    if about.kind in ("term", "yes"):
        values = values.map({value: about.text(value) or None for value in values.dropna().unique()})
    return values.astype(object).where(values.notna(), None)


def _paragraphs(
    book: Workbook, page: Worksheet, top: int, texts: Sequence[str], style: Style | None = None
) -> int:
    """Returns the row after the last."""
    prose = book.add_format({"text_wrap": True, "valign": "top", **(style or {})})
    for row, (text, lines) in enumerate(zip(texts, _lines(pd.Series(texts), 93), strict=True), top):
        page.merge_range(row, 0, row, 4, "", prose)
        page.write_string(row, 0, text, prose)
        page.set_row(row, 14.5 * lines + 4)
    return top + len(texts)


def _lines(texts: pd.Series, width: int) -> pd.Series:
    """How many lines each text needs in a column so wide. A Chinese character takes two places."""
    filled = texts.astype("str").fillna("")
    return (filled.str.len() + filled.str.count("[^ -~]")) // width + 1
