"""What can be said of the funds at once: all that needs no simulation and no model."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

import pandas as pd

from kg.dates import months_later
from kg.language import phrase, t
from kg.views.holdings import foreign_held
from risk.portfolio.limits import rule_in_words
from risk.portfolio.positions import puts_ahead
from risk.portfolio.scenario import TRAITS
from risk.portfolio.settings import read_settings
from risk.reports.book import Book
from risk.reports.limit_checks import fund_net_assets, limit_notes, limit_usage, of_fund
from risk.reports.model_free import ModelFreeViews

if TYPE_CHECKING:
    from kg.graph import Graph

#: Each rung of the ladder, with the months at which it ends.
_RUNGS = {
    phrase("Within a month"): 1,
    phrase("1 to 3 months"): 3,
    phrase("3 to 6 months"): 6,
    phrase("6 to 12 months"): 12,
    phrase("1 to 2 years"): 24,
    phrase("2 to 3 years"): 36,
    phrase("3 to 5 years"): 60,
}
_LATER, _UNDATED = phrase("Over 5 years"), phrase("No known maturity")
_REPAID, _OVERDUE = phrase("Taken as repaid"), phrase("Matured, still listed")
_FAILED = phrase("Issuer in default")


@dataclass(frozen=True)
class Glance:
    """One fund or all on one day, in yuan."""

    book: Book
    #: The positions. Unless they await a scoring, they are judged.
    rows: pd.DataFrame
    #: Whether the day's PDs have yet to be worked out.
    awaits_scoring: bool

    @property
    def total(self) -> float:
        return float(self.rows["amount"].sum())

    @property
    def issuers(self) -> int:
        return self.rows["id"].nunique()

    @property
    def foreign(self) -> dict[str, float]:
        """What has no exchange rate, and is in no total."""
        return foreign_held(self.rows).to_dict()

    @property
    def expected_loss(self) -> float | None:
        return None if self.awaits_scoring else float(self.rows["expected_loss"].sum(min_count=1))

    @property
    def unscored(self) -> float:
        return 0.0 if self.awaits_scoring else float(self.rows["unscored"].sum())

    def limits(self) -> tuple[pd.DataFrame, list[str]]:
        """As :func:`limits`, and what they could not be checked on."""
        return limit_usage(self.book, self.rows), limit_notes(self.book, self.rows)

    def rules(self) -> list[str]:
        """The limits of the settings, in a few words each."""
        return [rule_in_words(limit) for limit in self.book.settings.limits]

    def net_assets(self) -> pd.Series:
        """By fund, with a gap where none are given for the day."""
        return fund_net_assets(self.book).reindex(sorted(self.rows["fund"].unique()))

    def ladder(self, *, with_puts: bool = False) -> pd.Series:
        """The face value by when it falls due, in words. It adds up to the :attr:`total`."""
        rows, day = self.rows, self.book.day
        due = self._due(with_puts)
        cases = [
            (rows["in_default"], _FAILED),
            (rows["months"] == 0, _REPAID),
            (due.isna(), _UNDATED),
            (due < pd.Timestamp(day), _OVERDUE),
            *((due <= pd.Timestamp(months_later(day, months)), rung) for rung, months in _RUNGS.items()),
        ]
        sums = rows["amount"].groupby(pd.Series(_LATER, rows.index).case_when(cases)).sum()
        apart = [rung for rung in (_UNDATED, _OVERDUE, _REPAID, _FAILED) if rung in sums]
        return sums.reindex([*_RUNGS, _LATER, *apart], fill_value=0.0).rename(index=t)

    def falling_due(self, *, with_puts: bool = False) -> pd.DataFrame:
        """The positions that are still to fall ``due``, the soonest first. ``put_date`` is one to come."""
        rows = self.rows.assign(due=self._due(with_puts), put_date=puts_ahead(self.rows, self.book.day))
        rows = rows[rows["due"] >= pd.Timestamp(self.book.day)]
        return rows.sort_values(["due", "amount"], ascending=[True, False], ignore_index=True)

    def traits(self) -> dict[str, list[str]]:
        """The broadest industries and regions and the kinds of ownership, by which a scenario may choose."""
        return {trait: sorted(self.book.firms[trait].dropna().unique()) for trait in TRAITS}

    def _due(self, with_puts: bool) -> pd.Series:
        maturity = self.rows["maturity"]
        return puts_ahead(self.rows, self.book.day).fillna(maturity) if with_puts else maturity


def glance(graph: Graph, as_of: date | None = None, *, fund: str | None = None) -> Glance:
    views = ModelFreeViews(graph)
    book = Book(views, *views.days(as_of), read_settings(graph.home))
    rows = of_fund(book.held(), fund)
    if book.scoring and views.wanted_model:
        return Glance(book, rows, awaits_scoring=True)
    judged = book.judged(rows, book.market)
    views.forget()
    return Glance(book, judged, awaits_scoring=False)
