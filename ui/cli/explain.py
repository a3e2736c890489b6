"""``kg explain``."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import kg
from kg import formats
from ui.cli.chains import Name
from ui.cli.output import AsOf, Json, emit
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
    heading = (
        f"{result.name} as of {result.scored_on}: PD {formats.probability(result.pd)}, grade {result.grade}, "
        f"rank {result.rank:,} of {result.issuers:,}.\n{result.thinness}"
    )
    parts = [
        heading,
        result.warning,
        "\n".join(f"{place}. {reason}" for place, reason in enumerate(result.reasons, 1)),
        frame_table(result.figures, ["label", "value", "trend", "period", "peers", "pd_without"], 10),
        frame_table(result.neighbours, ["name", "relation", "in_default", "pd", "pd_without"], 10),
        f"{result.precedent}\n{frame_table(result.similar, ['name', 'period_end', 'likeness', 'defaulted'])}",
        "\n".join(result.notes),
    ]
    return "\n\n".join(filter(None, parts))
