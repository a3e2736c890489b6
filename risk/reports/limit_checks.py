"""The limits of the settings, applied to the graph's funds."""

from __future__ import annotations

from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING, Annotated

import pandas as pd
from pydantic import Field, ValidationError

from kg import formats
from kg.columns import among
from kg.directory import Directory
from kg.errors import InputError
from kg.identity import normalise_name
from kg.language import t
from kg.search import find
from kg.views.grades import LETTERS
from kg.views.holdings import foreign_held
from risk.portfolio.entries import Entry, Yuan, entry, one_of, one_region
from risk.portfolio.limits import COLUMNS, net_assets_on, usage, values
from risk.portfolio.net_assets import record_net_assets
from risk.portfolio.settings import Limit, read_settings
from risk.reports.book import Book, SettingsFile
from risk.reports.cached import CachedViews

if TYPE_CHECKING:
    from kg.graph import Graph

#: A fund that seems to hold so many times its net assets has them in the wrong unit.
_MOST_LEVERAGE = 20
_MOST_FUNDS_NAMED = 5


class _Worth(Entry):
    yuan: Annotated[Yuan, Field(gt=0)]


def limits(
    graph: Graph, as_of: date | str | None = None, *, fund: str | None = None, settings: SettingsFile = None
) -> pd.DataFrame:
    """How full each limit is, the fullest first. No model is loaded and nothing is simulated.

    A row has ``fund``, ``limit``, ``subject``, its ``id``, ``amount``, ``net_assets``, ``share``, ``most``,
    the ``room`` that is left, whether it is ``breached``, the limit's ``entry``, and a breach's ``text``.
    """
    book = Book.read(graph, as_of, settings)
    return limit_usage(book, of_fund(book.held(), fund))


def breaches(views: CachedViews, day: date, seen_on: date) -> pd.DataFrame:
    """The rows of :func:`limits` that are breached. Until a fund's net assets are given, it reads nothing."""
    book = Book(views, day, seen_on, read_settings(views.graph.home))
    if not book.settings.net_assets:
        return pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)
    table = limit_usage(book, book.positions)
    return table[table["breached"]].reset_index(drop=True)


def of_fund(rows: pd.DataFrame, fund: str | None) -> pd.DataFrame:
    return rows if fund is None else rows[rows["fund"] == one_of(fund, rows["fund"].unique())]


def limit_usage(book: Book, rows: pd.DataFrame) -> pd.DataFrame:
    resolved = [_resolved(book, limit, number) for number, limit in enumerate(book.settings.limits)]
    return usage(rows.assign(is_exempt=_is_exempt(book, rows)), resolved, fund_net_assets(book))


def fund_net_assets(book: Book) -> pd.Series:
    """By the fund's name in the graph, for those that the settings give."""
    held, found = values(book.positions).groupby(book.positions["fund"]).sum(), {}
    for name, dated in book.settings.net_assets.items():
        with entry(book.settings.path.name, "net_assets", name):
            fund = one_of(name, _names(book, "Portfolio"))
            for worth in net_assets_on({fund: dated}, book.seen_on):
                _check_unit(worth, held.get(fund, 0))
                found[fund] = worth
    return pd.Series(found, dtype=float)


def set_net_assets(book: Book, fund: str, amount: str, day: date) -> None:
    """Write into the settings that the fund has this ``amount``, such as 50亿, from ``day`` on."""
    rows = of_fund(book.held(), fund)
    try:
        yuan = _Worth.model_validate({"yuan": amount}).yuan
    except ValidationError:
        problem = t("{amount!r} is no amount. Give yuan, such as 5000000000 or 50亿.", amount=amount)
        raise InputError(problem) from None
    _check_unit(yuan, values(rows).sum())
    record_net_assets(book.views.graph.home, rows["fund"].iloc[0], day, yuan)


def limit_notes(book: Book, rows: pd.DataFrame) -> list[str]:
    """What the limits could not be checked on."""
    known, notes = rows["fund"].isin(fund_net_assets(book).index), []
    if len(unchecked := rows.loc[~known, "fund"].unique()):
        funds = formats.first_few(sorted(unchecked), _MOST_FUNDS_NAMED)
        advice = t(
            "Limits are not checked for {funds}: no net assets are given for the day. "
            "`kg portfolio --init` makes the file to put them in.",
            funds=funds,
        )
        notes.append(advice)
    checked = rows[known & ~_is_exempt(book, rows)]
    for currency, amount in foreign_held(checked).items():
        foreign = formats.money(amount, str(currency))
        notes.append(t("{amount} has no exchange rate, and counts against no limit.", amount=foreign))
    if at_face := values(checked)[checked["market_value"].isna()].sum():
        notes.append(
            t(
                "In the limits, {amount} counts at face value, for want of a price.",
                amount=formats.money(at_face),
            )
        )
    needed = {limit.by for limit in book.settings.limits if not limit.below}
    for by, column in {"industry": "industry", "region": "region", "grade": "rating"}.items():
        if by in needed and (unplaced := values(checked)[checked[column].isna()].sum()):
            words = {"amount": formats.money(unplaced), "kind": t(column)}
            notes.append(t("{amount} has no known {kind}, and is under no limit of that kind.", **words))
    return notes


def _is_exempt(book: Book, rows: pd.DataFrame) -> pd.Series:
    return rows["is_state"] | among(rows["id"], _spared(book, "issuer", book.settings.exempt.issuers))


def _check_unit(net_assets: float, held: float) -> None:
    if held > _MOST_LEVERAGE * net_assets:
        amounts = {"worth": formats.money(net_assets), "held": formats.money(held)}
        raise InputError(
            t('{worth} is too little for a fund that holds {held}. Give yuan, or "50亿".', **amounts)
        )


def _resolved(book: Book, limit: Limit, number: int) -> Limit:
    """With ids for its names. One that matches nothing would silently lift the limit, and is refused."""
    file = book.settings.path.name
    with entry(file, "limits", number, "funds"):
        funds = [one_of(name, _names(book, "Portfolio")) for name in limit.funds]
    with entry(file, "limits", number, "only"):
        only = [_subject(book, limit.by, name) for name in limit.only]
    return limit.model_copy(update={"funds": funds, "only": only, "but": _spared(book, limit.by, limit.but)})


def _spared(book: Book, by: str, names: list[str]) -> list[str]:
    """Their ids. An exception for what is not loaded lifts nothing, and needs no search for look-alikes."""
    directory, ids = Directory(book.views.graph.store), []
    for name in names if book.settings.net_assets else ():
        if by in ("issuer", "group") and not directory.called(normalise_name(name)):
            continue
        with suppress(InputError):
            ids.append(_subject(book, by, name))
    return ids


def _subject(book: Book, by: str, name: str) -> str:
    if by == "grade":
        return one_of(name, LETTERS)
    if by in ("industry", "region"):
        return (one_region if by == "region" else one_of)(name, _names(book, by))
    party = find(book.views.graph.store, name)
    if by == "issuer":
        return party.id
    return book.firms["group_id"].get(party.id, party.uid) if party.label == "Company" else party.uid


def _names(book: Book, kind: str) -> pd.Series:
    """The funds, or the broadest industries or regions, of any day: the settings serve all days."""

    def make() -> pd.DataFrame:
        history = book.views.history()
        nodes = history.nodes[kind.title()]
        if kind != "Portfolio":
            links = pd.concat(rows for edge, rows in history.edges.items() if edge.tail == kind.title())
            nodes = nodes.iloc[
                links.sort_values("level").drop_duplicates(["head", "known_from"])["tail"].unique()
            ]
        return nodes["name"].fillna(nodes.index.to_series()).to_frame()

    return book.views.kept("names", kind, make)["name"]
