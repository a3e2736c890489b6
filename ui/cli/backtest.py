"""``kg backtest``."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import kg
from ui.cli.output import AsOf, Json, emit
from ui.cli.reporting import Model, Share, check_output, frame_table, write_page

if TYPE_CHECKING:
    from risk.reports import Backtest


def register(app: typer.Typer) -> None:
    app.command()(backtest)


def backtest(
    start: Annotated[
        str | None, typer.Option("--from", help="The first cohort: a date, or a year's 1 May.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", help="The last cohort. Default: the last that is over.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .html report.")] = Path("backtest.html"),
    model: Model = None,
    task: Annotated[str | None, typer.Option(help="A forward task's TOML file.")] = None,
    share: Share = 0.05,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Score past years with only what was known then, and write a report."""
    from risk import reports

    check_output(output, ".html")
    with kg.connect() as graph:
        result = reports.backtest(graph, start, end, model, task=task, as_of=as_of, share=share, seed=seed)
    write_page(output, result)
    emit(result.summary(), as_json, lambda _: _backtest_text(result))


def _backtest_text(result: Backtest) -> str:
    parts = [
        frame_table(
            result.by_year, ["cohort", "cases", "positives", "caught", "base_rate", "mean_pd", "auc", "psi"]
        ),
        frame_table(
            result.variants, ["variant", "auc", "auc_low", "auc_high", "gain", "gain_low", "gain_high"]
        ),
        "\n".join([result.verdict, *result.surprises, *result.notes]),
    ]
    return "\n\n".join(parts)
