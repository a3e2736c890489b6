"""The watch-list for Excel. Whatever a name begins with, it stays text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from kg.schema import CURVE
from risk.reports.profiles import STALE_MONTHS
from risk.reports.scores import GRADES

_NAVY, _RULE, _SHADE, _AMBER = "#1F3552", "#D5DAE1", "#F8DCD6", "#FDE9B8"
_GREY, _RED = "#7A828C", "#962E23"
_SECTION = {"bold": True, "font_size": 12, "font_color": _NAVY}
_ALARM = {"bold": True, "font_color": _RED, "bg_color": _SHADE}
_GRADE_FILLS = (
    "#D3E8D5",
    "#DFEEDA",
    "#EDF4DE",
    "#FAF7DD",
    "#FDEFC8",
    "#FBDCB0",
    "#F7C19F",
    "#F0A08F",
    "#E37F7A",
)
_PD = {"num_format": '[=0]0.00%;[<0.0001]"<0.01%";0.00%'}
_MONEY = {"num_format": '#,##0.0,,"m"'}
_DATE = {"num_format": "yyyy-mm-dd", "align": "center"}
_SHARE = {"num_format": "0.0%"}
_WHOLE = {"num_format": "#,##0"}
_CENTRED = {"align": "center"}
_PROSE = {"text_wrap": True, "font_size": 9}
#: Each column's width and style. One that is not here is plain text.
_COLUMNS: dict[str, tuple[int, dict[str, Any]]] = {
    "name": (32, {"text_wrap": True, "indent": 1}),
    "pd": (9, _PD | {"bold": True}),
    "previous_pd": (10, _PD),
    "change": (9, {"num_format": "[Red]+0.00%;-0.00%;0.00%"}),
    "why": (22, {"text_wrap": True}),
    "alarm": (13, {"font_color": _RED, "bold": True}),
    "caveat": (11, _PROSE | {"indent": 1}),
    "flag_text": (40, _PROSE | {"indent": 1, "font_color": _RED}),
    "implied_rating": (13, _CENTRED),
    "rating_gap": (10, {"num_format": "[Red]+0;-0;0", "align": "center"}),
    "altman_z": (10, {"num_format": "0.00", "bold": True}),
    **dict.fromkeys(CURVE, (9, _PD)),
    **dict.fromkeys(["working_capital_to_assets", "retained_earnings_to_assets"], (11, _SHARE)),
    **dict.fromkeys(["return_on_assets", "equity_to_liabilities", "share"], (11, _SHARE)),
    "default_kind": (16, {"indent": 1}),
    "industry": (11, {"indent": 1}),
    "id": (34, {"font_color": _GREY}),
    **dict.fromkeys(["rank", "peer_rank", "peers"], (7, _WHOLE)),
    **dict.fromkeys(["previous_rank", "data_age_months", "issuers"], (10, _WHOLE)),
    **dict.fromkeys(["grade", "on_watch", "rating", "zone"], (8, _CENTRED)),
    **dict.fromkeys(["holding", "next_amount"], (9, _MONEY)),
    **dict.fromkeys(["rated_on", "scored_on", "next_maturity", "defaulted", "period_end"], (12, _DATE)),
    **dict.fromkeys(["reason_1", "reason_2", "reason_3"], (50, _PROSE | {"indent": 1})),
}
_FILLS: dict[str, dict[Any, str]] = {"grade": dict(zip(GRADES, _GRADE_FILLS, strict=True))}
_WORDING: dict[str, Callable[[pd.Series], pd.Series]] = {
    "on_watch": lambda column: column.map({True: "yes"}),
    "alarm": lambda column: column.map({True: "was on watch"}),
    "default_kind": lambda column: column.str.replace("_", " "),
}
_HEADINGS = {
    "holding": "holding (¥)",
    "next_amount": "due then (¥)",
    "data_age_months": "data age (months)",
    "flag_text": "flags",
    "altman_z": "Altman's Z''",
    "return_on_assets": "EBIT to assets",
    # These are headed as the nodes' properties are named.
    **{name: name for name in (*CURVE, "implied_rating", "rating_gap")},
}
#: The keys of the flags give way to their words, and an extrapolated column says so in its heading.
_LEFT_OUT = ["flags", "extrapolated"]
_UNPRINTED = ("on_watch", "scored_on", "region", "id")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Sheet:
    name: str
    title: str
    table: pd.DataFrame
    #: How many rows print, if not all. Such a sheet leaves its prose to another.
    printed_rows: int | None = None
    #: The columns whose horizon is longer than the record of defaults.
    extrapolated: Sequence[str] = ()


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
    by_grade: pd.DataFrame | None = None,
) -> bytes:
    """The sheets and a summary. It opens at the summary if there is an ``alarm``."""
    file = BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(file, options | {"default_format_properties": {"font_size": 10}}) as book:
        book.set_properties({"title": title})
        for sheet in sheets:
            _list_sheet(book, _page(book, sheet.name, sheet.title, title), sheet)
        summary = _page(book, "Summary", "Summary and notes", title)
        summary.set_portrait()
        summary.set_column(0, 0, 9)
        summary.set_column(1, 4, 21)
        summary.write_string(0, 0, title, book.add_format(_SECTION | {"font_size": 16}))
        row = _paragraphs(book, summary, 1, [alarm] if alarm else [], _ALARM)
        row = _paragraphs(book, summary, row, headlines) + 1
        if by_grade is not None:
            summary.write_string(row, 0, "Issuers by grade", book.add_format(_SECTION))
            _write_table(book, summary, by_grade, row + 1)
            row += len(by_grade) + 3
        summary.write_string(row, 0, "Notes", book.add_format(_SECTION))
        _paragraphs(book, summary, row + 1, notes)
        if alarm:
            summary.activate()
    return file.getvalue()


def _page(book: Workbook, name: str, title: str, book_title: str) -> Worksheet:
    page = book.add_worksheet(name)
    page.hide_gridlines(2)
    page.set_paper(9)
    page.set_landscape()
    page.fit_to_pages(1, 0)
    page.set_margins(0.4, 0.4, 0.75, 0.65)
    page.set_header(f"&L&B&12 {title}&R{book_title}")
    page.set_footer("&LEstimates; the sheet Summary says how far to trust them.&RPage &P of &N")
    return page


def _list_sheet(book: Workbook, page: Worksheet, sheet: Sheet) -> None:
    """Headings stay in the first row, so that the sheet sorts, filters and reads back as a plain table."""
    table = sheet.table.drop(columns=_LEFT_OUT, errors="ignore")
    _write_table(book, page, table, 0, sheet.extrapolated)
    lines = pd.Series(1, table.index)
    for place, name in enumerate(table):
        width, style = _COLUMNS.get(name, (14, {}))
        width = 14 if name in sheet.extrapolated else width
        # A column with nothing in it, such as holdings where none are loaded, only takes up room.
        empty = len(table) and (~table[name] if name == "alarm" else table[name].isna()).all()
        page.set_column(place, place, width, options={"hidden": bool(empty)})
        if style.get("text_wrap"):
            lines = lines.clip(lower=_lines(table[name], width))
    for row, count in enumerate(lines, 1):
        page.set_row(row, 12 * count + 5)

    def shade(name: str, because: str, condition: str, fill: str) -> None:
        if name in table and because in table and len(table):
            place, cell = table.columns.get_loc(name), xl_rowcol_to_cell(1, table.columns.get_loc(because))
            rule = {"criteria": f"={cell}{condition}", "format": book.add_format({"bg_color": fill})}
            page.conditional_format(1, place, len(table), place, {"type": "formula", **rule})

    shade("rank", "on_watch", '="yes"', _SHADE)
    shade("alarm", "alarm", '<>""', _SHADE)
    shade("caveat", "caveat", '<>""', _AMBER)
    shade("data_age_months", "data_age_months", f">{STALE_MONTHS}", _AMBER)
    page.freeze_panes(1, table.columns.get_loc("name") + 1)
    page.autofilter(0, 0, len(table), table.shape[1] - 1)
    page.repeat_rows(0)
    unprinted = _UNPRINTED if sheet.printed_rows is None else (*_UNPRINTED, "flag_text")
    columns = next((place for place, name in enumerate(table) if name in unprinted), table.shape[1])
    page.print_area(0, 0, sheet.printed_rows or len(table), columns - 1)


def _write_table(
    book: Workbook, page: Worksheet, table: pd.DataFrame, top: int, extrapolated: Sequence[str] = ()
) -> None:
    heading = {"bold": True, "font_color": "white", "bg_color": _NAVY, "text_wrap": True, "valign": "top"}
    page.set_row(top, 42 if top == 0 else 18)
    for place, name in enumerate(table):
        style = _COLUMNS.get(name, (0, {"indent": 1}))[1]
        align = {"align": style.get("align", "right" if "num_format" in style else "left")}
        words = _HEADINGS.get(name, name.replace("_", " "))
        if name in extrapolated:
            words, style = f"{words} (extrapolated)", style | {"italic": True, "font_color": _GREY}
        page.write_string(
            top, place, words, book.add_format(heading | align | {"indent": style.get("indent", 0)})
        )
        cell = {"valign": "vcenter", "bottom": 1, "bottom_color": _RULE, **style, **align}
        plain = book.add_format(cell)
        filled = {
            value: book.add_format(cell | {"bg_color": fill}) for value, fill in _FILLS.get(name, {}).items()
        }
        column = _WORDING[name](table[name]) if name in _WORDING else table[name]
        for row, value in enumerate(column.astype(object).where(column.notna(), None), top + 1):
            # Not `write`, which would take "{=...}" for a formula whatever the options say.
            write = page.write_string if isinstance(value, str) else page.write
            write(row, place, value, filled.get(value, plain))


def _paragraphs(
    book: Workbook, page: Worksheet, top: int, texts: Sequence[str], style: dict[str, Any] | None = None
) -> int:
    """Returns the row after the last."""
    prose = book.add_format({"text_wrap": True, "valign": "top", **(style or {})})
    for row, (text, lines) in enumerate(zip(texts, _lines(pd.Series(texts), 93), strict=True), top):
        page.merge_range(row, 0, row, 4, "", prose)
        page.write_string(row, 0, text, prose)
        page.set_row(row, 13.5 * lines + 4)
    return top + len(texts)


def _lines(texts: pd.Series, width: int) -> pd.Series:
    """How many lines each text needs in a column so wide. A Chinese character takes two places."""
    filled = texts.astype("str").fillna("")
    return (filled.str.len() + filled.str.count("[^ -~]")) // width + 1
