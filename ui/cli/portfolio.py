"""``kg portfolio`` and ``kg stress``."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import kg
from kg.errors import InputError
from kg.language import t
from kg.workspace import find_home
from ui.cli.exposure import Settings
from ui.cli.output import AsOf, Json, emit
from ui.cli.reporting import check_output, frame_table, titled_table

if TYPE_CHECKING:
    import pandas as pd

    from risk.reports import Portfolio

Fund = Annotated[str | None, typer.Option(help="One fund, instead of all together.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write an .xlsx workbook.")]

_SHOWN_ROWS = 10
_UNPRINTED = ["base_var_99", "var_99_error", "es_99_error", "net_assets", "group"]

_log = logging.getLogger(__name__)


def register(app: typer.Typer) -> None:
    for command in (portfolio, stress):
        app.command()(command)


def portfolio(
    fund: Fund = None,
    buy: Annotated[
        list[str] | None,
        typer.Option(metavar="BOND=AMOUNT", help="Try buying so much face value of a bond or firm."),
    ] = None,
    sell: Annotated[
        list[str] | None,
        typer.Option(metavar="BOND=AMOUNT", help="Try selling so much face value of a bond or firm."),
    ] = None,
    output: Output = None,
    settings: Settings = None,
    init: Annotated[
        bool,
        typer.Option(
            "--init", help="Make the workspace's file of assumptions and limits, and say where it is."
        ),
    ] = False,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Show what the funds can lose in a year, their provisions and their limits."""
    if init:
        from risk.portfolio.settings import copy_settings

        emit({"settings": copy_settings(find_home())}, as_json, lambda found: str(found["settings"]))
        return
    from risk import reports

    check_output(output, ".xlsx")
    orders = {"buy": _orders(buy), "sell": _orders(sell)}
    with kg.connect() as graph:
        result = reports.portfolio(graph, as_of, fund=fund, settings=settings, **orders)
    _deliver(result, output, as_json)


def stress(
    scenario: Annotated[
        str | None, typer.Argument(help="A TOML file, or worst-year, revenue-shock or largest-group.")
    ] = None,
    reverse: Annotated[
        bool, typer.Option("--reverse", help="List the single defaults that would cost us most.")
    ] = False,
    fund: Fund = None,
    output: Output = None,
    settings: Settings = None,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Show what the funds can lose under a scenario, beside the base case."""
    from risk import reports

    if reverse == (scenario is not None):
        raise InputError(t("Give a scenario, such as worst-year or a TOML file; or else --reverse."))
    check_output(output, ".xlsx")
    with kg.connect() as graph:
        if scenario is None:
            table = _reverse(graph, as_of, fund, settings, output)
            emit(table, as_json, lambda _: _costliest_text(table))
        else:
            _deliver(reports.stress(graph, scenario, as_of, fund=fund, settings=settings), output, as_json)


def _orders(given: list[str] | None) -> dict[str, str]:
    orders = {}
    for order in given or ():
        name, _, amount = order.replace("＝", "=").rpartition("=")
        if not name or name in orders:
            raise InputError(t("Give each trade once, as in 112061.SZ=5000万; not {order!r}.", order=order))
        orders[name] = amount
    return orders


def _deliver(result: Portfolio, output: Path | None, as_json: bool) -> None:
    if output:
        result.save(output)
        _log.info(t("Wrote {path}", path=output))
    emit(result.summary(), as_json, lambda _: _text(result))


def _reverse(
    graph: kg.Graph, as_of: str | None, fund: str | None, settings: Path | None, output: Path | None
) -> pd.DataFrame:
    from risk.reports import costliest, provenance
    from risk.reports.cached import CachedViews
    from risk.reports.fund_sheets import costliest_workbook

    table = costliest(graph, as_of, fund=fund, settings=settings)
    if output:
        day, _ = CachedViews(graph).days(as_of)
        output.write_bytes(costliest_workbook(table, fund, day, provenance.warnings(graph)))
        _log.info(t("Wrote {path}", path=output))
    return table


def _costliest_text(table: pd.DataFrame) -> str:
    return _table("costliest", table, 2 * _SHOWN_ROWS) or t("No single default would cost us anything.")


def _text(result: Portfolio) -> str:
    from risk.reports.fund_sheets import COLUMNS

    funds, issuers, groups = (
        table.drop(columns=_UNPRINTED, errors="ignore")
        for table in (result.funds, result.issuers, result.groups)
    )
    # Those that are in default anyway would fill the list, and the headline has their sum.
    at_risk = issuers[issuers.get("base_pd", issuers["pd"]) != 1].drop(columns="unscored")
    limits = result.limits.drop(columns=["net_assets", "entry", "text"])
    if "base_share" in limits:
        limits = limits[limits["share"] != limits["base_share"]]
    parts = [
        "\n".join([result.title, *result.headlines()]),
        frame_table(result.overview(), own=COLUMNS) if result.base else "",
        _table("funds", funds, None) if len(funds) > 1 else "",
        _table("issuers", at_risk),
        _table("groups", groups[groups["issuers"] > 1], _SHOWN_ROWS // 2),
        _table("stages", result.stages),
        _table("limits", limits),
        "" if result.base else _table("costliest", result.costliest, _SHOWN_ROWS // 2),
        _table("underrated", result.underrated, _SHOWN_ROWS // 2),
        _table("unjudged", result.unjudged.drop(columns="flags")),
        "\n".join(result.notes),
    ]
    return "\n\n".join(filter(None, parts))


def _table(name: str, table: pd.DataFrame, rows: int | None = _SHOWN_ROWS) -> str:
    from risk.reports.fund_sheets import COLUMNS, LIMIT_COLUMNS, TITLES

    columns = LIMIT_COLUMNS if name == "limits" else COLUMNS
    return titled_table(t(TITLES[name][1]), table.drop(columns="id", errors="ignore"), rows, columns)
