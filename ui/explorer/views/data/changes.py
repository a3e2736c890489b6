"""What a load or an unload will change, or has changed."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import date

import pandas as pd

from kg import formats
from kg.language import joined, phrase, retold, t
from kg.loading.report import LoadReport
from kg.readers.rule_words import kind_in_words
from kg.readers.understanding import Money
from kg.schema import DAILY
from kg.schema_words import in_words, table_kind
from ui.explorer import blocks
from ui.explorer.table import filled, table
from ui.explorer.words import titled

_ROLES = {
    "new": phrase("A new file"),
    "edition": phrase("A new edition of {earlier} of {day}"),
    "correction": phrase("A correction, which replaces {earlier} of {day}"),
    "complete": phrase("A complete list: what it leaves out has ended"),
    "part": phrase("One part of a list, such as one custodian's"),
    "addition": phrase("Only additions: it ends nothing"),
    "reread": phrase("Loaded before, and now read or dated afresh"),
    "unchanged": phrase("Loaded before, and unchanged"),
}
_MOST_NAMED = 30


def of_a_load(report: LoadReport, *, ahead: bool) -> None:
    newly_in_default(report)
    _files(report)
    _accounts(report, ahead)
    counts(report)
    skipped = [
        t(
            "{place}, {count:,} skipped: {reason}.",
            place=found.place,
            count=rows.count,
            reason=retold(rows.reason),
        )
        for found in report.tables
        for rows in found.skipped
    ]
    notes([*report.notes, *skipped])


def newly_in_default(report: LoadReport) -> None:
    if report.defaulted:
        firms = formats.first_few(report.defaulted, _MOST_NAMED)
        blocks.notice(t("Newly in default: {firms}", firms=firms), "warning")


def counts(report: LoadReport) -> None:
    """By kind of fact, for those that change."""
    rows = pd.DataFrame(
        {"facts": facts(kind), **{fate: number or None for fate, number in asdict(found).items()}}
        for kind, found in report.counts.items()
        if found.added or found.changed or found.removed
    )
    fates = {fate: (titled(fate), "count") for fate in ("added", "changed", "removed", "unchanged")}
    columns = filled(rows, {"facts": (t("In the graph"), "text"), **fates})
    table("counts", rows, columns, size=40, empty=t("Nothing in the graph changes."))


def facts(kind: str) -> str:
    words = table_kind(kind) if kind in DAILY else in_words(kind)
    return words[0].upper() + words[1:]


def notes(said: Iterable[str]) -> None:
    """A report that is kept on the page may be older than a change of language."""
    blocks.small(*map(retold, said))


def _files(report: LoadReport) -> None:
    rows = pd.DataFrame(
        {
            "file": each.file,
            "exported": date.fromisoformat(each.exported),
            "role": t(_ROLES[each.role], earlier=each.earlier, day=each.earlier_exported),
        }
        for each in report.files
    )
    columns = {
        "file": (t("File"), "text"),
        "exported": (t("Exported on"), "day"),
        "role": (t("It is"), "prose"),
    }
    table("placings", rows, columns)


def _accounts(report: LoadReport, ahead: bool) -> None:
    """What becomes of each table's rows and money."""
    rows = pd.DataFrame(
        {
            "table": " · ".join(filter(None, [found.file, found.sheet, *found.constants.values()])),
            "kind": kind_in_words(found.kind),
            "loaded": found.loaded,
            "merged": sum(rows.count for rows in found.merged) or None,
            "skipped": sum(rows.count for rows in found.skipped) or None,
            "in_file": _sums(found.money, "in_file"),
            "in_graph": _sums(found.money, "in_graph"),
        }
        for found in report.tables
        if found.kind
    )
    columns = {
        "table": (t("Table"), "text"),
        "kind": (t("Read as"), "text"),
        "loaded": (t("Rows to load") if ahead else t("Rows loaded"), "count"),
        "merged": (t("Merged"), "count"),
        "skipped": (t("Skipped"), "count"),
        "in_file": (t("Money in the file"), "figure"),
        "in_graph": (t("Money in the graph"), "figure"),
    }
    if len(rows):
        table("accounts", rows, filled(rows, columns))


def _sums(money: Iterable[Money], where: str) -> str | None:
    return (
        joined(filter(None, (formats.money(getattr(each, where), each.currency, digits=9) for each in money)))
        or None
    )
