"""The sections of a memo on what surrounds the firm: its group, the news, and our notes."""

from kg import formats
from kg.language import t
from kg.notes.reading import STATUSES
from kg.views.events import severity_name
from risk.reports import charts
from risk.reports.firm_words import event_kind, event_story
from risk.reports.memos.blocks import Cells, days, sentences, table, total
from risk.reports.memos.contents import Contents
from risk.reports.memos.drawing import WIDTH, drawing, standing
from risk.reports.memos.word import Writer

_MOST_EVENTS = 12


def group(page: Writer, memo: Contents) -> None:
    members, ties = memo.group, memo.ties
    if len(members) == 1 and ties.empty:
        page.paragraph(t("No owner, subsidiary or guarantee of it is on record."))
        return
    sentences(page, *_group_words(memo), *_guarantee_words(memo))
    if len(members) > 1 or ties["role"].isin(["guarantor", "guaranteed"]).any():
        chart, height, left_out = drawing(f"Company:{memo.id}", members, ties)
        caption = t("Stakes on the left; its own guarantees on the right")
        page.picture(charts.png(chart.sized(WIDTH, height)), caption)
        if left_out:
            cut = t(
                "The drawing leaves out {count:,} more. Those in default, held or riskiest come first.",
                count=left_out,
            )
            page.paragraph(cut, "Source")
    if len(ties):
        ties = ties.sort_values("defaulted", key=lambda days: days.isna(), kind="stable")
        columns = {
            t("Party"): Cells(ties["name"], 3),
            t("Is its"): Cells(map(t, ties["role"]), 1.1),
            t("Stake"): Cells(map(formats.percent, ties["stake"]), 0.9, True),
            t("Guarantee"): Cells(map(formats.money, ties["amount"], ties["currency"]), 1.1, True),
            t("Standing"): Cells(map(standing, ties.itertuples()), 1.9),
            t("Known from"): Cells(days(ties["known_from"]), 1.2),
        }
        table(page, columns, most=12, alarming=ties["defaulted"].notna())


def events(page: Writer, memo: Contents) -> None:
    if (rows := memo.events).empty:
        page.paragraph(t("No default, news or suit against it is on record."))
        return
    is_grave = (rows["type"] == "default") | (rows["severity"] == "grave")
    # Where not all fit, the first default matters most, and old grave news more than new small news.
    weight = is_grave + rows.index.isin(rows.index[rows["type"] == "default"][-1:]).astype(int)
    first = weight.sort_values(ascending=False, kind="stable").index[:_MOST_EVENTS]
    rows = rows.loc[[*first.sort_values(), *rows.index.difference(first)]]
    columns = {
        t("Date"): Cells(days(rows["date"])),
        t("Kind"): Cells(map(event_kind, rows.itertuples()), 1.7),
        t("Severity"): Cells(rows["severity"].map(severity_name, na_action="ignore")),
        t("What happened"): Cells(map(event_story, rows.itertuples()), 5),
    }
    table(page, columns, most=_MOST_EVENTS, alarming=is_grave[rows.index])


def notes(page: Writer, memo: Contents) -> None:
    if (rows := memo.notes).empty:
        page.paragraph(t("There are no notes."))
        return
    figures = zip(rows["pd"].map(formats.probability), rows["grade"].fillna(""), strict=True)
    columns = {
        t("Date"): Cells(days(rows["date"]), 1.1),
        t("Author"): Cells(rows["author"], 0.9),
        t("Status"): Cells([t(STATUSES[status]) for status in rows["status"]], 1.6),
        t("Our override"): Cells([" ".join(filter(None, both)) for both in figures], 1.1, True),
        t("Until"): Cells(days(rows["until"]), 1.2),
        t("Note"): Cells(rows["text"], 4),
    }
    table(page, columns)


def _group_words(memo: Contents) -> list[str]:
    members, said = memo.group, []
    firms = members[members["uid"].str.startswith("Company:")]
    if len(members) > 1:
        size = formats.count(len(firms), "firm")
        said.append(t("Its group has {firms}, and is headed by {head}.", firms=size, head=members["name"][0]))
    if memo.controller:
        said.append(t("Its ultimate controller is {name}.", name=memo.controller))
    if failed := firms.loc[firms["uid"] != f"Company:{memo.id}", "defaulted"].count():
        said.append(t("Other members in default: {count:,}.", count=failed))
    return said


def _guarantee_words(memo: Contents) -> list[str]:
    said, unknown = [], t("an unknown amount")
    if len(rows := memo.ties[memo.ties["role"] == "guaranteed"]):
        parties = formats.count(rows["uid"].nunique(), "firm")
        said.append(
            t("It has guaranteed {amount} for {parties}.", amount=total(rows) or unknown, parties=parties)
        )
    if len(rows := memo.ties[memo.ties["role"] == "guarantor"]):
        parties = formats.count(rows["uid"].nunique(), "guarantor")
        said.append(
            t("It has guarantees of {amount} from {parties}.", amount=total(rows) or unknown, parties=parties)
        )
    given = memo.ties.query("role == 'guaranteed' and currency == 'CNY'")["amount"].sum()
    if given and (equity := memo.profile["net_assets"]) > 0:
        said.append(
            t(
                "What it guarantees in yuan is {share} of its net assets.",
                share=formats.percent(given / equity),
            )
        )
    return said
