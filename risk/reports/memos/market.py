"""The sections of a memo on what others think of the firm: its ratings and its spread."""

from kg import formats
from kg.language import phrase, t, term
from risk.reports import charts, firm_charts
from risk.reports.firm_words import scale_name, spread_words
from risk.reports.memos.blocks import Cells, days, sentences, table
from risk.reports.memos.contents import Contents
from risk.reports.memos.word import Writer

_RATED_WHEN = {"latest": phrase("as it stood that day"), "at_issue": phrase("at a bond's issue")}


def ratings(page: Writer, memo: Contents) -> None:
    if (rows := memo.ratings).empty:
        page.paragraph(t("No agency's rating of it is on record."))
        return
    # Newest first, so the next row of an agency is its grade before.
    each = rows.groupby(["agency", "scale"], dropna=False)
    said = ["grade", "outlook"]
    affirms = (each[said].shift(-1).fillna("") == rows[said].fillna("")).all(axis="columns")
    rows = rows[~affirms | (each.cumcount() == 0)]
    remarks = [
        t(_RATED_WHEN.get(kind, "")) if formats.missing(move) else t("cut by {notches:.0f}", notches=move)
        for kind, move in zip(rows["kind"], rows["move"], strict=True)
    ]
    columns = {
        t("Date"): Cells(days(rows["date"])),
        t("Agency"): Cells(rows["agency"], 3),
        t("Rating"): Cells(rows["grade"], 0.7),
        t("Outlook"): Cells(rows["outlook"].map(term, na_action="ignore"), 0.8),
        t("Scale"): Cells(map(scale_name, rows["scale"]), 1.6),
        t("Remark"): Cells(remarks, 1.6),
    }
    table(page, columns, most=10, alarming=rows["move"].notna())
    if len(rows) < len(memo.ratings):
        page.paragraph(t("An agency's earlier grades are shown only where they changed."), "Source")


def spread(page: Writer, memo: Contents) -> None:
    history, rows = memo.spread_history, memo.valuations
    if history.empty and rows.empty:
        page.paragraph(t("No valuation of its bonds is on record."))
        return
    sentences(page, *spread_words(memo.spread))
    if drawn := firm_charts.spread_history(history):
        chart, title = drawn
        page.picture(charts.png(chart.sized(600, 100)), title)
    if len(rows):
        columns = {
            t("Bond"): Cells(rows["name"], 2),
            t("Valued on"): Cells(days(rows["date"])),
            t("Clean price"): Cells(map(formats.number, rows["price"]), right=True),
            t("Yield, %"): Cells(map(formats.number, rows["yield"]), right=True),
            t("Market-implied grade"): Cells(rows["grade"], 1.4),
        }
        table(page, columns, most=8)
