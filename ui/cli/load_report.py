"""A load's report as text."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from kg import formats
from kg.language import joined, language, t
from kg.schema_words import in_words, table_kind
from ui.cli.output import worded_table

if TYPE_CHECKING:
    from kg.loading.report import LoadReport
    from kg.readers.understanding import Money, Rows, Understanding

#: `--json` names them all.
_MOST_DEFAULTERS = 200


def outcome(report: LoadReport, *, written: bool = True) -> str:
    # A folder that grows would bury its new files under the old ones.
    shown = [found for found in report.tables if found.file in report.new] or report.tables
    lines = [line for found in shown if found.kind for line in _account(found)]
    if failed := report.defaulted:
        firms = formats.first_few(failed, _MOST_DEFAULTERS)
        lines.append(t("Newly in default ({count:,}): {firms}", count=len(failed), firms=firms))
    rows = [{"": in_words(kind), **asdict(counts)} for kind, counts in report.counts.items()]
    counts = worded_table([*rows, {"": t("total"), **asdict(report.total)}])
    done = t("Done in {seconds:.1f} s.", seconds=report.seconds) if written else t("Nothing was written.")
    return "\n".join([*lines, *report.notes, "", counts, done]).lstrip()


def preview_text(report: LoadReport) -> str:
    """What was understood as TOML comments, then the mapping, so that the whole output is a mapping file."""
    lines = [line for found in report.tables for line in _account(found)]
    if failed := report.defaulted:
        lines.append(t("In default ({count:,}): {firms}", count=len(failed), firms=joined(failed)))
    lines += report.notes
    if report.refusal:
        lines.append(t("The load would be refused. {why}", why=report.refusal))
    lines.append(t("Nothing was written. To change a reading, save this, edit it and pass it as --mapping."))
    return "\n".join([*(f"# {' '.join(line.splitlines())}" for line in lines), "", report.mapping()])


def _account(found: Understanding) -> list[str]:
    """What became of one table's rows, money and columns."""
    kind = table_kind(found.kind) if found.kind else t("an unknown kind")
    heading = t(
        "{place}: {rows} of {kind}", place=found.place, rows=formats.count(found.rows, "row"), kind=kind
    )
    if not found.kind:
        return [heading]
    if given := joined(f"{in_words(name)} {value}" for name, value in found.constants.items()):
        heading = t("{name} ({why})", name=heading, why=given)
    details = [
        *(t("{count:,} merged: {reason} (row {rows})", **_fate(rows)) for rows in found.merged),
        *(t("{count:,} skipped: {reason} (row {rows})", **_fate(rows)) for rows in found.skipped),
        *(t("{subject}: {detail}", subject=money.column, detail=_sums(money)) for money in found.money),
    ]
    if ignored := [" ".join(header.split()) for header, meaning in found.columns.items() if not meaning]:
        details.append(t("ignored: {headers}", headers=joined(ignored)))
    loaded = t("{table}, {count:,} loaded", table=heading, count=found.loaded)
    return [loaded, *(f"  {detail}" for detail in details)]


def _fate(rows: Rows) -> dict[str, object]:
    pairs = zip(rows.rows, rows.into, strict=False)
    named = [t("{row} into {into}", row=row, into=into) for row, into in pairs] or list(map(str, rows.rows))
    return {
        "count": rows.count,
        "reason": rows.reason,
        "rows": joined([*named[:5], *["…"] * (rows.count > 5)]),
    }


def _sums(money: Money) -> str:
    sums = [t("{amount} in the file", amount=_exactly(money.in_file, money.currency))]
    if money.in_graph is not None:
        sums.append(t("{amount} in the graph", amount=_exactly(money.in_graph, money.currency)))
    if money.repeated:
        sums.append(t("{amount} told twice", amount=_exactly(money.repeated, money.currency)))
    if money.skipped:
        sums.append(t("{amount} in skipped rows", amount=_exactly(money.skipped, money.currency)))
    return t(", ").join(sums)


def _exactly(amount: float, currency: str) -> str:
    """Every digit, to check against the file. Chinese counts in fours, so there it is also in 亿 or 万."""
    digits = f"{currency} {amount:,.0f}"
    if language() == "zh" and abs(amount) >= 1e4:
        return t("{name} ({why})", name=formats.money(amount, currency), why=digits)
    return digits
