"""``kg watchlist``, ``kg exposure`` and ``kg what-if``."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import kg
from kg import formats
from ui.cli.chains import Depth, Name
from ui.cli.output import AsOf, Json, emit
from ui.cli.reporting import Model, Share, check_output, frame_table

if TYPE_CHECKING:
    import pandas as pd

    from risk.reports import AltmanList, Exposure, Watchlist, WhatIf

LossRate = Annotated[float, typer.Option(help="The share of a claim that is lost in a default.")]

_SHOWN_ROWS, _SHOWN_APART = 20, 10

_log = logging.getLogger(__name__)


def register(app: typer.Typer) -> None:
    for command in (watchlist, exposure, what_if):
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
    """List every scored issuer, riskiest first. Trains only if no run dates from that day or before.

    With too few defaults to learn from, or with --model altman, the list is by Altman's Z''.
    """
    from risk import reports

    check_output(output, ".xlsx", ".csv")
    with kg.connect() as graph:
        result = reports.watchlist(graph, as_of, model, share=share)
    if output:
        result.save(output)
        _log.info("Wrote %s", output)
    emit(result.issuers, as_json, lambda _: _watchlist_text(result))
    for caution in filter(None, [result.alarm, result.warning] if as_json else []):
        _log.warning(caution)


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


def _watchlist_text(result: Watchlist | AltmanList) -> str:
    score = ["pd", "grade", "previous_pd", "implied_rating", "altman_z", "zone"]
    about = ["rank", "name", *score, "rating", "holding", "caveat"]
    first, further = result.issuers.head(_SHOWN_ROWS), result.watched.query(f"rank > {_SHOWN_ROWS}")
    flagged = further[further["flag_text"].notna()]
    # A flag says more than a reason, and a line has room for only one of them.
    first = first.assign(why=first["flag_text"].fillna(first.get("reason_1", "")))
    notes = [note for note in result.notes if note != result.warning][:3]
    parts = [
        result.alarm,
        "\n".join(result.headlines()),
        result.warning,
        _titled("The riskiest", first.filter([*about, "why"]), _SHOWN_ROWS),
        _titled("Flagged, further down", flagged.filter([*about, "flag_text"]), _SHOWN_APART),
        _titled("Not judged", result.unjudged[["name", "why", "holding", "flag_text"]], _SHOWN_APART),
        "\n".join(notes),
    ]
    return "\n\n".join(filter(None, parts))


def _titled(title: str, rows: pd.DataFrame, most: int) -> str:
    worded = rows.rename(columns={"flag_text": "flags"})
    return f"{title}:\n{frame_table(worded, rows=most)}" if len(rows) else ""


def _exposure_text(result: Exposure, views: Mapping[str, pd.DataFrame]) -> str:
    from risk.reports.exposures import VIEWS

    loss = f", with an expected loss of {formats.money(result.expected_loss)}."
    if result.holdings["pd"].isna().all():
        loss = ". None of it has a PD, so the expected loss is unknown."
    elif result.unscored:
        loss += f" That leaves out {formats.money(result.unscored)} that cannot be judged."
    parts = [
        f"As of {result.as_of} we hold {formats.money(result.total)}{loss}",
        *(frame_table(view) for view in views.values()),
    ]
    if (along := result.along_chains) is not None:
        total = formats.money(along["amount"].sum())
        parts.append(f"Along the chains: {total}\n{frame_table(along.drop(columns='id'))}")
    elif not views:
        parts += [frame_table(result.by(view), rows=10) for view in VIEWS]
    parts.append(
        _titled("Not judged", result.unjudged[["issuer", "amount", "why", "flag_text"]], _SHOWN_ROWS)
    )
    return "\n\n".join(filter(None, [*parts, "\n".join(result.notes)]))


def _what_if_text(result: WhatIf) -> str:
    fails = formats.count(int((result.losses["outcome"] == "fails").sum()), "more firm")
    ours = f"we lose {formats.money(result.our_loss)}; " if result.our_loss else ""
    others = f"{len(result.losses):,} hit; {fails} would fail."
    parts = [
        f"If {result.name} defaults, as of {result.as_of}: {ours}{others}",
        ours and frame_table(result.our_losses),
        frame_table(result.losses),
        "\n".join(["Assumptions:", *(f"- {assumption}" for assumption in result.assumptions)]),
        result.cut,
    ]
    return "\n\n".join(filter(None, parts))
