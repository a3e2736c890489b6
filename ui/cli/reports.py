"""``kg watchlist``, ``kg explain``, ``kg exposure``, ``kg what-if`` and ``kg backtest``."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import kg
from kg import formats
from kg.errors import InputError
from ui.cli.chains import Depth, Name
from ui.cli.output import AsOf, Json, emit, table

if TYPE_CHECKING:
    import pandas as pd

    from risk.reports import Backtest, Explanation, Exposure, Watchlist, WhatIf

Model = Annotated[
    str | None, typer.Option(help="The model, if not that of the current run: a name, or module:name.")
]
Share = Annotated[float, typer.Option(help="The share of issuers, riskiest first, that is on watch.")]
LossRate = Annotated[float, typer.Option(help="The share of a claim that is lost in a default.")]

_SHOWN_ROWS = 20
_FORMATS: Mapping[str, Callable[[Any], str]] = {
    **dict.fromkeys(["amount", "expected_loss", "unscored", "holding"], formats.money),
    **dict.fromkeys(["loss", "net_assets", "loss_if_it_defaults"], formats.money),
    **dict.fromkeys(["pd", "pd_without", "previous_pd", "mean_pd", "base_rate"], formats.probability),
    **dict.fromkeys(["share", "share_of_net_assets", "likeness"], formats.percent),
}

_log = logging.getLogger(__name__)


def register(app: typer.Typer) -> None:
    for command in (watchlist, explain, exposure, what_if, backtest):
        app.command()(command)


def watchlist(
    as_of: AsOf = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write an .xlsx or .csv file.")
    ] = None,
    model: Model = None,
    share: Share = 0.05,
    as_json: Json = False,
) -> None:
    """List every scored issuer, riskiest first. Trains only if no run dates from that day or before."""
    from risk import reports

    _check_output(output, ".xlsx", ".csv")
    with kg.connect() as graph:
        result = reports.watchlist(graph, as_of, model, share=share)
    if output:
        result.save(output)
        _log.info("Wrote %s", output)
    emit(result.issuers, as_json, lambda _: _watchlist_text(result))
    if result.warning and as_json:
        _log.warning(result.warning)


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

    _check_output(output, ".html")
    with kg.connect() as graph:
        result = reports.explain(graph, name, as_of)
    if output:
        _write_page(output, result)
    emit(result.summary(), as_json, lambda _: _explanation_text(result))


def exposure(
    name: Annotated[
        str | None, typer.Argument(help="Show what we hold along this firm's default chains.")
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(help="Show all of one view: issuer, group, region, industry or fund.")
    ] = None,
    depth: Depth = 3,
    loss_rate: LossRate = 0.6,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Add up our holdings and their expected loss."""
    from risk import reports

    with kg.connect() as graph:
        result = reports.exposure(graph, as_of, loss_rate, name, depth)
    views = {view: result.by(view) for view in by or ()}
    emit(result.summary(), as_json, lambda _: _exposure_text(result, views))


def what_if(
    name: Name,
    loss_rate: LossRate = 0.6,
    threshold: Annotated[
        float, typer.Option(help="The share of its net assets a firm can lose and live.")
    ] = 1.0,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Pass the losses from NAME's default along guarantees and stakes."""
    from risk import reports

    with kg.connect() as graph:
        result = reports.what_if(graph, name, as_of, loss_rate, threshold)
    emit(result.summary(), as_json, lambda _: _what_if_text(result))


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

    _check_output(output, ".html")
    with kg.connect() as graph:
        result = reports.backtest(graph, start, end, model, task=task, as_of=as_of, share=share, seed=seed)
    _write_page(output, result)
    emit(result.summary(), as_json, lambda _: _backtest_text(result))


def _check_output(path: Path | None, *suffixes: str) -> None:
    """Refuse a file that cannot be written, before the work that would fill it."""
    if path and path.suffix.lower() not in suffixes:
        raise InputError(f"Give a file name that ends in {' or '.join(suffixes)}, not {str(path)!r}.")
    if path and not path.parent.is_dir():
        raise InputError(f"There is no folder {str(path.parent)!r}. Make it, or choose another.")


def _write_page(path: Path, report: Explanation | Backtest) -> None:
    path.write_text(report.to_html(), encoding="utf-8")
    _log.info("Wrote %s", path)


def _table(frame: pd.DataFrame, columns: Sequence[str] = (), rows: int | None = None) -> str:
    from kg.values import plain

    shown = frame[list(columns or frame)].iloc[:rows].dropna(axis="columns", how="all")
    worded = [
        {name.replace("_", " "): _FORMATS.get(name, plain)(value) for name, value in row.items()}
        for row in shown.to_dict("records")
    ]
    more = f"\n... and {len(frame) - len(shown):,} more" if len(frame) > len(shown) else ""
    return table(worded) + more


def _watchlist_text(result: Watchlist) -> str:
    issuers = result.issuers
    heading = (
        f"As of {result.as_of}: {issuers['on_watch'].sum():,} of {len(issuers):,} issuers on watch; entrants "
        f"{len(result.entrants):,}, leavers {len(result.leavers):,}, in default {len(result.in_default):,}."
    )
    columns = ["rank", "name", "pd", "grade", "previous_pd", "rating", "holding", "reason_1"]
    notes = [note for note in result.notes if note != result.warning][:3]
    parts = [heading, result.warning, _table(issuers, columns, _SHOWN_ROWS), "\n".join(notes)]
    return "\n\n".join(filter(None, parts))


def _explanation_text(result: Explanation) -> str:
    heading = (
        f"{result.name} as of {result.scored_on}: PD {formats.probability(result.pd)}, grade {result.grade}, "
        f"rank {result.rank:,} of {result.issuers:,}.\n{result.thinness}"
    )
    parts = [
        heading,
        result.warning,
        "\n".join(f"{place}. {reason}" for place, reason in enumerate(result.reasons, 1)),
        _table(result.figures, ["label", "value", "trend", "period", "peers", "pd_without"], 10),
        _table(result.neighbours, ["name", "relation", "in_default", "pd", "pd_without"], 10),
        f"{result.precedent}\n{_table(result.similar, ['name', 'period_end', 'likeness', 'defaulted'])}",
        "\n".join(result.notes),
    ]
    return "\n\n".join(filter(None, parts))


def _exposure_text(result: Exposure, views: Mapping[str, pd.DataFrame]) -> str:
    from risk.reports.exposures import VIEWS

    parts = [
        f"As of {result.as_of} we hold {formats.money(result.total)}, with an expected loss of "
        f"{formats.money(result.expected_loss)}.",
        *(_table(view) for view in views.values()),
    ]
    if (along := result.along_chains) is not None:
        parts.append(
            f"Along the chains: {formats.money(along['amount'].sum())}\n{_table(along.drop(columns='id'))}"
        )
    elif not views:
        parts += [_table(result.by(view), rows=10) for view in VIEWS]
    return "\n\n".join([*parts, "\n".join(result.notes)])


def _what_if_text(result: WhatIf) -> str:
    fails = formats.count(int((result.losses["outcome"] == "fails").sum()), "more firm")
    ours = f"we lose {formats.money(result.our_loss)}; " if result.our_loss else ""
    others = f"{len(result.losses):,} hit; {fails} would fail."
    parts = [
        f"If {result.name} defaults, as of {result.as_of}: {ours}{others}",
        ours and _table(result.our_losses),
        _table(result.losses),
        "\n".join(["Assumptions:", *(f"- {assumption}" for assumption in result.assumptions)]),
        result.cut,
    ]
    return "\n\n".join(filter(None, parts))


def _backtest_text(result: Backtest) -> str:
    parts = [
        _table(
            result.by_year, ["cohort", "cases", "positives", "caught", "base_rate", "mean_pd", "auc", "psi"]
        ),
        _table(result.variants, ["variant", "auc", "auc_low", "auc_high", "gain", "gain_low", "gain_high"]),
        "\n".join([result.verdict, *result.surprises, *result.notes]),
    ]
    return "\n\n".join(parts)
