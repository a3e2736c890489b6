"""``kg explain``."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import kg
from kg import formats
from ui.cli.chains import Name
from ui.cli.output import AsOf, Json, emit, table
from ui.cli.reporting import check_output, frame_table, write_page

if TYPE_CHECKING:
    from risk.reports import Explanation


def register(app: typer.Typer) -> None:
    app.command()(explain)


def explain(
    name: Name,
    as_of: AsOf = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a printable .html page.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show why a firm scores as it does."""
    from risk import reports

    check_output(output, ".html")
    with kg.connect() as graph:
        result = reports.explain(graph, name, as_of)
    if output:
        write_page(output, result)
    emit(result.summary(), as_json, lambda _: _explanation_text(result))


def _explanation_text(result: Explanation) -> str:
    flags = "\n".join(f"! {text}." for text in result.flags["text"])
    if result.unjudged:
        return "\n\n".join(
            filter(None, [f"{result.name} as of {result.as_of}: no PD. {result.unjudged}", flags])
        )
    implied = f"implied rating {result.implied_rating}, " if result.implied_rating else ""
    heading = (
        f"{result.name} as of {result.scored_on}: PD {formats.probability(result.pd)}, grade {result.grade}, "
        f"{implied}rank {result.rank:,} of {result.issuers:,}."
    )
    ties = ["name", "relation", "in_default", "pd", "pd_without"]
    parts = [
        "\n".join(filter(None, [heading, _curve_text(result), result.thinness])),
        result.warning,
        flags,
        "\n".join(f"{place}. {reason}." for place, reason in enumerate(result.reasons, 1)),
        _themes_text(result),
        frame_table(result.figures, ["label", "value", "trend", "period", "peers", "pd_without"], 10),
        frame_table(result.neighbours, ties, 10) if len(result.neighbours) else "",
        f"{result.precedent}\n{frame_table(result.similar, ['name', 'period_end', 'likeness', 'defaulted'])}",
        "\n".join(result.notes),
    ]
    return "\n\n".join(filter(None, parts))


def _curve_text(result: Explanation) -> str:
    horizons = [
        f"{row.months} months {formats.probability(row.pd)}{' (extrapolated)' * row.extrapolated}"
        for row in result.curve.itertuples()
    ]
    return f"PD within {', '.join(horizons)}." if horizons else ""


def _themes_text(result: Explanation) -> str:
    from risk.reports.reason_words import points

    if result.themes.empty:
        return ""
    steps = [
        ("Its peers' median", formats.probability(result.peers_pd)),
        *((row.label, f"{points(row.contribution, '+')} ") for row in result.themes.itertuples()),
        ("This firm", formats.probability(result.pd)),
    ]
    return table([{"theme": name, "points of PD": size.rjust(12)} for name, size in steps])
