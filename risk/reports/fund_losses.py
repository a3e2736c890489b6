"""What the funds can lose in a year: `kg portfolio`."""

from __future__ import annotations

import math
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

import pandas as pd

from kg.language import t
from kg.views.holdings import yuan_held
from risk.portfolio.claims import Market, costliest_defaults, expected_losses
from risk.portfolio.limits import beside
from risk.portfolio.losses import Losses
from risk.portfolio.stages import staged
from risk.reports.book import Book, SettingsFile
from risk.reports.first_held import when_first_held
from risk.reports.fund_notes import fund_notes
from risk.reports.fund_result import Portfolio
from risk.reports.limit_checks import fund_net_assets, limit_usage, of_fund
from risk.reports.trades import Orders, after_trades

if TYPE_CHECKING:
    from kg.graph import Graph

_MOST_COSTLY = 100
_UNDERRATED = ["name", "pd", "through_ties", "holding", "id"]


def portfolio(
    graph: Graph,
    as_of: date | str | None = None,
    *,
    fund: str | None = None,
    buy: Orders | None = None,
    sell: Orders | None = None,
    settings: SettingsFile = None,
) -> Portfolio:
    """The losses, provisions and limits of one ``fund`` or of all. Nothing is trained or stored.

    With trades to ``buy`` or ``sell``, it is the fund after them, and its ``base`` is the fund before.
    """
    book = Book.read(graph, as_of, settings)
    rows = of_fund(book.held(), fund)
    if not buy and not sell:
        return assess(book, book.judged(rows, book.market), book.market, fund)
    traded, effects = after_trades(book, rows, buy or {}, sell or {})
    books = [book.judged(each, book.market) for each in (rows, traded)]
    both = Losses.of(books, book.market, book.settings.simulation)
    before, after = (assess(book, each.rows, book.market, fund, each) for each in both)
    same_years = t(
        "Before and after are worked out on the same simulated years, so their difference is surer than "
        "either. Within its error, the tail before may differ from that of a plain `kg portfolio`."
    )
    after = replace(after, limits=beside(after.limits, before.limits), notes=(*after.notes, same_years))
    return replace(after, scenario=t("Proposed trades"), effects=tuple(effects), base=before)


def costliest(
    graph: Graph, as_of: date | str | None = None, *, fund: str | None = None, settings: SettingsFile = None
) -> pd.DataFrame:
    """Each firm, held or not, whose default alone would cost us anything, the costliest first.

    The ``loss`` is that of :func:`what_if`. It ``brings_down`` so many of our other issuers.
    The state is not tried.
    """
    book = Book.read(graph, as_of, settings)
    return _costliest(book, of_fund(book.held(), fund))


def assess(
    book: Book, rows: pd.DataFrame, market: Market, fund: str | None, losses: Losses | None = None
) -> Portfolio:
    """Of these judged positions, whose ``losses`` are simulated unless they are given."""
    limits = limit_usage(book, rows)
    losses = losses or _simulated(book, rows, market)
    rows = when_first_held(book, rows).assign(lifetime_loss=expected_losses(rows, market, math.inf))
    rows = staged(rows, book.settings.stages).join(losses.shares())
    underrated = _underrated(book, losses)
    return Portfolio(
        as_of=book.day,
        scored_on=book.scoring.scored_on if book.scoring else None,
        fund=None if fund is None else rows["fund"].iloc[0],
        rows=rows,
        tail=losses.figures(),
        own_funds=_each_fund(book, rows, market, losses),
        distribution=losses.by_level(),
        bands=losses.bands(),
        ties=losses.ties(market, book.settings.simulation),
        limits=limits,
        costliest=_costliest(book, losses.rows if market is book.market else rows[:0]).head(_MOST_COSTLY),
        underrated=underrated,
        notes=tuple(fund_notes(book, rows, market, losses, len(underrated))),
    )


def _simulated(book: Book, rows: pd.DataFrame, market: Market) -> Losses:
    return Losses.of([rows], market, book.settings.simulation)[0]


def _each_fund(book: Book, rows: pd.DataFrame, market: Market, whole: Losses) -> pd.DataFrame:
    funds = rows.groupby("fund")
    table = funds[["amount", "unscored", "expected_loss", "provision"]].sum(min_count=1)
    for name, own in funds:
        tail = (whole if len(own) == len(rows) else _simulated(book, own, market)).figures()
        figures = {
            "var_99": tail.var,
            "var_99_error": tail.var_error,
            "es_99": tail.es,
            "es_99_error": tail.es_error,
        }
        table.loc[name, list(figures)] = list(figures.values())
    table["net_assets"] = fund_net_assets(book)
    return table.assign(es_99_share=table["es_99"] / table["net_assets"]).reset_index()


def _costliest(book: Book, rows: pd.DataFrame) -> pd.DataFrame:
    claimed = book.what_if_claims(rows[~rows["is_state"]])
    table = costliest_defaults(claimed, book.network(book.net_assets)).rename_axis("id")
    table = table.join(book.firms["name"]).assign(holding=yuan_held(rows).reindex(table.index, fill_value=0))
    table = table.reset_index().assign(pd=book.market.curves.within(table.index))
    table = table.sort_values(["loss", "pd"], ascending=False, ignore_index=True)
    return table[["name", "loss", "holding", "brings_down", "pd", "id"]]


def _underrated(book: Book, losses: Losses) -> pd.DataFrame:
    if losses.sample is None:
        return pd.DataFrame(columns=_UNDERRATED)
    rates = losses.sample.rates()
    table = rates[rates["through_ties"] - rates["through_ties_error"] > rates["pd"]]
    held = yuan_held(losses.rows).reindex(table.index, fill_value=0)
    table = table.assign(name=book.firms["name"].reindex(table.index), holding=held, id=table.index)
    return table.sort_values(["holding", "through_ties"], ascending=False, ignore_index=True)[_UNDERRATED]
