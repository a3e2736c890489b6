"""``kg backtest``."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import kg
from kg import formats
from kg.headings import Column, Columns
from kg.language import phrase, t
from ui.cli.measures import MEASURES
from ui.cli.output import AsOf, Json, emit
from ui.cli.reporting import Model, Share, check_output, frame_table, write_page

if TYPE_CHECKING:
    import pandas as pd

    from risk.reports import Backtest

_FORMATS: Mapping[str, Callable[[Any], object]] = {
    **dict.fromkeys(["default_rate", "rate_low", "rate_high"], formats.probability),
    **dict.fromkeys(["capture_top_5", "missing_before", "missing"], formats.percent),
    **dict.fromkeys(["expected", "expected_low", "expected_high"], lambda count: round(count, 1)),
    **dict.fromkeys(
        ["auc", "auc_low", "auc_high", "gain", "gain_low", "gain_high", "psi"],
        partial(formats.number, digits=3),
    ),
    "in_range": lambda inside: t("yes") if inside else t("no"),
}
_COLUMNS: Columns = {
    **MEASURES,
    **dict.fromkeys(["positives", "defaults"], Column(phrase("number of defaults"))),
    "expected": Column(phrase("expected defaults")),
    "psi": Column("PSI"),
    "label": Column(phrase("name")),
    "verdict": Column(phrase("verdict"), "term"),
    "variant": Column(phrase("model"), "term"),
}


def register(app: typer.Typer) -> None:
    app.command()(backtest)


def backtest(
    start: Annotated[
        str | None, typer.Option("--from", help="The first cohort: a date, or a year's 1 May.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", help="The last cohort. Default: the last that is over.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The .html report. Default: backtest.html, unless --keep."),
    ] = None,
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep the results for the explorer's Models page.")
    ] = False,
    model: Model = None,
    task: Annotated[str | None, typer.Option(help="A forward task's TOML file.")] = None,
    share: Share = 0.05,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Score past years with only what was known then, and write a report."""
    from risk import reports

    output = output or (None if keep else Path("backtest.html"))
    check_output(output, ".html")
    with kg.connect() as graph:
        result = reports.backtest(
            graph, start, end, model, task=task, as_of=as_of, share=share, seed=seed, keep=keep
        )
    if output:
        write_page(output, result)
    emit(result.summary(), as_json, lambda _: _backtest_text(result))


def _backtest_text(result: Backtest) -> str:
    found, years = result.metrics, result.by_year
    heading = t(
        "{cohorts}, each followed for {months} months: AUC {auc:.3f} ({auc_low:.2f} to {auc_high:.2f}), "
        "and the riskiest 5% held {capture_top_5:.0%} of the defaults.",
        cohorts=formats.count(len(years), "cohort"),
        months=result.horizon_months,
        **found,
    )
    forecast = ["expected", "expected_low", "expected_high", "positives", "in_range"]
    rates = ["default_rate", "rate_low", "rate_high"]
    within = ["cases", "positives", "base_rate", "mean_pd"]
    variants = ["variant", "auc", "auc_low", "auc_high", "gain", "gain_low", "gain_high"]
    tables = {
        t("By cohort"): years[["cohort", "cases", *forecast, "auc", "caught", "caught_by_flags", "psi"]],
        t("Calibration by grade"): result.by_grade[
            ["grade", "cases", "expected", "defaults", "mean_pd", *rates, "verdict"]
        ],
        t("Migration to the next cohort"): result.migration,
        t("What the flags caught, and what they added to the top share"): result.by_flag.drop(columns="flag"),
        t("The features that drifted most"): result.drift.drop(columns="feature"),
    }
    for title, kind, table in (
        (t("Within ownership"), "ownership", result.by_ownership),
        (t("Within industry"), "industry", result.by_industry),
    ):
        if len(table) > 1:
            tables[title] = result.telling(table)[[kind, *within, "auc", "capture_top_5"]]
    if result.has_graph:
        tables[t("Does the graph help?")] = result.variants[variants]
    parts = [
        "\n".join([heading, result.catch, *result.surprises, result.verdict]),
        *(f"{title}\n{_table(table)}" for title, table in tables.items() if len(table)),
        "\n".join(result.notes),
    ]
    return "\n\n".join(filter(None, parts))


def _table(frame: pd.DataFrame) -> str:
    worded = {name: frame[name].map(word) for name, word in _FORMATS.items() if name in frame}
    return frame_table(frame.assign(**worded), own=_COLUMNS)
