"""The watch-list for Excel. Whatever a name begins with, it stays text."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from io import BytesIO
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from kg import formats
from risk.reports.profiles import STALE_MONTHS
from risk.reports.provenance import GENERATED
from risk.reports.scores import GRADE_LIMITS, GRADES

_NAVY, _RULE, _SHADE, _AMBER = "#1F3552", "#D5DAE1", "#F8DCD6", "#FDE9B8"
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
_WHOLE = {"num_format": "#,##0"}
_CENTRED = {"align": "center"}
_PROSE = {"text_wrap": True, "font_size": 9}
#: Each column's width and style. One that is not here is plain text.
_COLUMNS: dict[str, tuple[int, dict[str, Any]]] = {
    "name": (32, {"text_wrap": True, "indent": 1}),
    "pd": (9, _PD | {"bold": True}),
    "previous_pd": (10, _PD),
    "change": (9, {"num_format": "[Red]+0.00%;-0.00%;0.00%"}),
    "share": (10, {"num_format": "0.0%"}),
    "why": (19, {}),
    "default_kind": (16, {"indent": 1}),
    "industry": (11, {"indent": 1}),
    "id": (34, {"font_color": "#7A828C"}),
    **dict.fromkeys(["rank", "peer_rank", "peers"], (7, _WHOLE)),
    **dict.fromkeys(["previous_rank", "data_age_months", "issuers"], (10, _WHOLE)),
    **dict.fromkeys(["grade", "on_watch", "rating"], (8, _CENTRED)),
    **dict.fromkeys(["holding", "next_amount"], (11, _MONEY)),
    **dict.fromkeys(["rated_on", "scored_on", "next_maturity", "defaulted"], (12, _DATE)),
    **dict.fromkeys(["reason_1", "reason_2", "reason_3"], (32, _PROSE | {"indent": 1})),
}
_FILLS: dict[str, dict[Any, str]] = {"grade": dict(zip(GRADES, _GRADE_FILLS, strict=True))}
_WORDING: dict[str, Callable[[pd.Series], pd.Series]] = {
    "on_watch": lambda column: column.map({True: "yes"}),
    "default_kind": lambda column: column.str.replace("_", " "),
}
_HEADINGS = {"holding": "holding (¥)", "next_amount": "due then (¥)", "data_age_months": "data age (months)"}
_UNPRINTED = ("on_watch", "scored_on", "region", "id")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Sheets:
    """What a watch-list prints."""

    as_of: date
    #: The day whose facts gave the PDs. It is ``as_of`` unless they are out of date.
    scored_on: date
    #: The day with which ``previous_pd``, the entrants and the leavers compare. None if there is none.
    since: date | None
    issuers: pd.DataFrame
    entrants: pd.DataFrame
    leavers: pd.DataFrame
    in_default: pd.DataFrame
    notes: tuple[str, ...]


def spreadsheet_csv(table: pd.DataFrame) -> bytes:
    """CSV that Excel opens as UTF-8, with an apostrophe before any text that it would take for a formula."""

    def guarded(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value

    cells = table.apply(lambda column: column.map(guarded) if column.dtype.kind == "O" else column).rename(
        columns=guarded
    )
    return cells.to_csv(index=False).encode("utf-8-sig")


def workbook(watchlist: Sheets) -> bytes:
    """The list, its entrants and leavers, the firms in default, and a summary with the notes."""
    file = BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(file, options | {"default_format_properties": {"font_size": 10}}) as book:
        book.set_properties({"title": _title(watchlist)})
        issuers = watchlist.issuers
        on_watch = int(issuers["on_watch"].sum())
        since = f" since {watchlist.since}" if watchlist.since else ""
        for name, title, table, printed in [
            ("Watch-list", f"The {on_watch:,} riskiest of {len(issuers):,} issuers", issuers, on_watch),
            ("Entrants", f"Entrants{since}", watchlist.entrants, None),
            ("Leavers", f"Leavers{since}", watchlist.leavers, None),
            ("In default", "Firms already in default", watchlist.in_default, None),
        ]:
            _list_sheet(book, _sheet(book, name, title, watchlist), table, printed)
        _summary_sheet(book, _sheet(book, "Summary", "Summary and notes", watchlist), watchlist)
    return file.getvalue()


def _title(watchlist: Sheets) -> str:
    older = f", with the PDs of {watchlist.scored_on}" if watchlist.scored_on != watchlist.as_of else ""
    generated = " (generated data)" if GENERATED in watchlist.notes else ""
    return f"Credit watch-list as of {watchlist.as_of}{older}{generated}"


def _sheet(book: Workbook, name: str, title: str, watchlist: Sheets) -> Worksheet:
    sheet = book.add_worksheet(name)
    sheet.hide_gridlines(2)
    sheet.set_paper(9)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.set_margins(0.4, 0.4, 0.75, 0.65)
    sheet.set_header(f"&L&B&12{title}&R{_title(watchlist)}")
    sheet.set_footer("&LModel estimates; the sheet Summary says how far to trust them.&RPage &P of &N")
    return sheet


def _list_sheet(book: Workbook, sheet: Worksheet, table: pd.DataFrame, printed_rows: int | None) -> None:
    """Headings stay in the first row, so that the sheet sorts, filters and reads back as a plain table."""
    _write_table(book, sheet, table, 0)
    for place, name in enumerate(table):
        # A column with nothing in it, such as holdings where none are loaded, only takes up room.
        empty = len(table) and table[name].isna().all()
        sheet.set_column(place, place, _COLUMNS.get(name, (14,))[0], options={"hidden": bool(empty)})
    if "reason_1" in table:
        for row in range(1, len(table) + 1):
            sheet.set_row(row, 38)
    marks = {"data_age_months": (">", STALE_MONTHS, _AMBER), "rank": ("<=", printed_rows or 0, _SHADE)}
    for name in table.columns.intersection(list(marks)):
        (criteria, value, fill), place = marks[name], table.columns.get_loc(name)
        rule = {
            "type": "cell",
            "criteria": criteria,
            "value": value,
            "format": book.add_format({"bg_color": fill}),
        }
        if value:
            sheet.conditional_format(1, place, len(table), place, rule)
    sheet.freeze_panes(1, table.columns.get_loc("name") + 1)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    sheet.repeat_rows(0)
    sheet.print_area(0, 0, printed_rows or len(table), sum(name not in _UNPRINTED for name in table) - 1)


def _write_table(book: Workbook, sheet: Worksheet, table: pd.DataFrame, top: int) -> None:
    heading = {"bold": True, "font_color": "white", "bg_color": _NAVY, "text_wrap": True, "valign": "top"}
    sheet.set_row(top, 29 if top == 0 else 18)
    for place, name in enumerate(table):
        style = _COLUMNS.get(name, (0, {"indent": 1}))[1]
        align = {"align": style.get("align", "right" if "num_format" in style else "left")}
        words = _HEADINGS.get(name, name.replace("_", " "))
        sheet.write_string(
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
            write = sheet.write_string if isinstance(value, str) else sheet.write
            write(row, place, value, filled.get(value, plain))


def _summary_sheet(book: Workbook, sheet: Worksheet, watchlist: Sheets) -> None:
    issuers, failed = watchlist.issuers, watchlist.in_default
    watched = issuers[issuers["on_watch"]]
    sheet.set_portrait()
    sheet.set_column(0, 0, 9)
    sheet.set_column(1, 4, 21)
    title, section = (
        book.add_format({"bold": True, "font_size": size, "font_color": _NAVY}) for size in (16, 12)
    )
    prose = book.add_format({"text_wrap": True, "valign": "top"})

    def paragraphs(row: int, heading: str, texts: list[str]) -> int:
        sheet.write_string(row, 0, heading, section if row else title)
        for text in texts:
            row += 1
            sheet.merge_range(row, 0, row, 4, "", prose)
            sheet.write_string(row, 0, text, prose)
            sheet.set_row(row, 13.5 * (len(text) // 98 + 1) + 4)
        return row + 2

    headlines = [
        f"{len(watched):,} of {formats.count(len(issuers), 'scored issuer')} are on watch, with a PD of "
        f"{formats.probability(watched['pd'].min())} or more. The mean PD of all is "
        f"{formats.probability(issuers['pd'].mean())}, which implies {issuers['pd'].sum():,.0f} defaults.",
        f"Entrants: {len(watchlist.entrants):,}. Leavers: {len(watchlist.leavers):,}. "
        f"Already in default: {len(failed):,}.",
        f"We hold {formats.money(watched['holding'].sum())} of issuers on watch and "
        f"{formats.money(failed['holding'].sum())} of firms in default."
        if issuers["holding"].notna().any() or failed["holding"].notna().any()
        else "No holdings were known on this day.",
    ]
    row = paragraphs(0, _title(watchlist), headlines)
    sheet.write_string(row, 0, "Issuers by grade", section)
    _write_table(book, sheet, _by_grade(issuers), row + 1)
    glossary = (
        "A shaded rank is on watch. Peer rank is among the firm's scored peers, 1 the riskiest. "
        "Change is in points of PD. Rating is the latest agency grade on record. Data age counts from the "
        f"end of the latest statement's period, and is shaded past {STALE_MONTHS} months. A column with "
        "nothing in it is hidden."
    )
    paragraphs(row + len(GRADES) + 3, "Notes", [*watchlist.notes, glossary])


def _by_grade(issuers: pd.DataFrame) -> pd.DataFrame:
    limits = [f"{limit * 100:g}%" for limit in GRADE_LIMITS]
    bands = [f"below {limits[0]}", *map("{} to {}".format, limits, limits[1:]), f"{limits[-1]} or more"]
    groups = issuers.groupby("grade")
    table = pd.DataFrame({"pd_range": bands}, index=pd.Index(GRADES, name="grade"))
    table["issuers"] = groups.size().reindex(GRADES, fill_value=0)
    table["share"] = table["issuers"] / len(issuers)
    return table.assign(holding=groups["holding"].sum(min_count=1)).dropna(axis=1, how="all").reset_index()
