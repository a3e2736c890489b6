"""What `kg portfolio` and `kg stress` answer with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from kg.language import t
from risk.portfolio.tail import Figures
from risk.reports import fund_words
from risk.reports.book_notes import headline
from risk.reports.exposures import unjudged_issuers
from risk.reports.fund_sheets import fund_workbook

#: What adds up over positions. Only ``var_99`` and ``es_99`` are simulated.
MEASURES = ["amount", "unscored", "expected_loss", "var_99", "es_99"]
_PROVISIONS = ["amount", "unscored", "expected_loss", "lifetime_loss", "provision"]
_COMPARED = ["pd", "expected_loss", "var_99", "es_99"]
_POSITIONS = [
    *("fund", "security", "issuer", "amount", "market_value", "maturity", "seniority", "loss_rate", "pd"),
    *("expected_loss", "lifetime_loss", "provision", "stage", "rule_text", "var_99", "es_99", "unscored"),
    *("guarantor", "cover", "basis", "model_pd", "rating", "first_held", "currency", "foreign_amount"),
    *("rule", "code", "id"),
]
_TABLES = (
    "issuers",
    "groups",
    "funds",
    "stages",
    "distribution",
    "limits",
    "costliest",
    "underrated",
    "unjudged",
    "positions",
)


@dataclass(frozen=True)
class Portfolio:
    """A year's credit losses of one fund or of all, in yuan. An error is half of a 95% interval.

    The losses are NaN if nothing has a PD, and leave out ``unscored``.
    """

    as_of: date
    scored_on: date | None
    fund: str | None
    #: Every position, with all that is known of it.
    rows: pd.DataFrame
    tail: Figures
    #: Each fund's own figures, as ``fund=`` would give them. Their tails add up to more than that of all.
    own_funds: pd.DataFrame
    #: The value at risk and the shortfall at each ``level``.
    distribution: pd.DataFrame
    #: The ``chance`` of a loss from ``low`` to ``high``, for a histogram. Empty if nothing is at risk.
    bands: pd.DataFrame
    #: ``es_99_without`` any ties, what they ``add`` with its ``error``, and what of that ``contagion_adds``.
    ties: Mapping[str, float]
    limits: pd.DataFrame
    #: The single defaults that would cost us most. Empty under a scenario.
    costliest: pd.DataFrame
    #: The firms that their ties alone would bring down more often than their PD says.
    underrated: pd.DataFrame
    notes: tuple[str, ...]
    #: Under a scenario or after trades: its name, what it does in sentences, and the case without it.
    scenario: str | None = None
    effects: tuple[str, ...] = ()
    base: Portfolio | None = None

    @property
    def total(self) -> float:
        return float(self.rows["amount"].sum())

    @property
    def unscored(self) -> float:
        return float(self.rows["unscored"].sum())

    @property
    def expected_loss(self) -> float:
        return self._sum("expected_loss")

    @property
    def var_99(self) -> float:
        return self.tail.var

    @property
    def es_99(self) -> float:
        return self.tail.es

    @property
    def totals(self) -> dict[str, float]:
        """``certain_loss`` is the part of each loss that lies in firms that are in default."""
        return {
            "total": self.total,
            "market_value": self._sum("market_value"),
            "unpriced": float(self.rows.loc[self.rows["market_value"].isna(), "amount"].sum()),
            "unscored": self.unscored,
            **{
                name: self._sum(name)
                for name in ("certain_loss", "expected_loss", "lifetime_loss", "provision")
            },
            "var_99": self.tail.var,
            "var_99_error": self.tail.var_error,
            "es_99": self.tail.es,
            "es_99_error": self.tail.es_error,
        }

    @cached_property
    def issuers(self) -> pd.DataFrame:
        """Each one's share of the losses, the largest share of the shortfall first."""
        about = self.rows.groupby("id", dropna=False)[["issuer", "pd", "group"]].first()
        table = about.rename(columns={"issuer": "name"}).join(self._by("id")).reset_index()
        table = table[["name", "amount", "unscored", "pd", *MEASURES[2:], "group", "id"]]
        return _by_shortfall(self._beside(table, "issuers", "id"))

    @cached_property
    def groups(self) -> pd.DataFrame:
        about = self.rows.groupby("group_id", dropna=False).agg(
            name=("group", "first"), issuers=("id", "nunique")
        )
        table = about.join(self._by("group_id")).rename_axis("id").reset_index()
        return _by_shortfall(self._beside(table[["name", "issuers", *MEASURES, "id"]], "groups", "id"))

    @cached_property
    def funds(self) -> pd.DataFrame:
        return self._beside(self.own_funds, "funds", "fund")

    @property
    def stages(self) -> pd.DataFrame:
        table = self.rows.groupby("stage")[_PROVISIONS].sum(min_count=1)
        return table.reindex([1, 2, 3], fill_value=0.0).reset_index()

    @property
    def positions(self) -> pd.DataFrame:
        order = {"fund": True, "stage": False, "provision": False}
        return self.rows.sort_values(list(order), ascending=list(order.values()), ignore_index=True)[
            _POSITIONS
        ]

    @property
    def unjudged(self) -> pd.DataFrame:
        return unjudged_issuers(self.rows)

    @property
    def breaches(self) -> pd.DataFrame:
        return self.limits[self.limits["breached"]]

    def summary(self) -> dict[str, Any]:
        """Everything, as plain data."""
        about = {name: getattr(self, name) for name in ("as_of", "scored_on", "fund")}
        if self.base:
            about |= {"scenario": self.scenario, "effects": self.effects}
        foreign = self.rows.groupby("currency")["foreign_amount"].sum(min_count=1).dropna()
        return {
            **about,
            **self.totals,
            "foreign": foreign.to_dict(),
            **({"base": self.base.totals} if self.base else {}),
            "ties": dict(self.ties),
            "notes": self.notes,
            **{name: getattr(self, name).to_dict("records") for name in _TABLES},
        }

    def headlines(self) -> list[str]:
        """The answer in sentences."""
        if self.base:
            return [
                *self.effects,
                *fund_words.compared(self.as_of, self.totals, self.base.totals),
                *self._limit_lines(),
            ]
        lines = fund_words.plain(self.totals, self.ties)
        return [headline(self.as_of, self.rows), *lines, *self._limit_lines()]

    @property
    def title(self) -> str:
        funds = self.fund or t("All funds")
        return t("{funds}: {subject}", funds=funds, subject=self.scenario or t("credit losses"))

    def overview(self) -> pd.DataFrame:
        """A row for each of the main totals, beside those of the base case if there is one."""
        return fund_words.overview(self.totals, self.base.totals if self.base else None)

    def of_shortfall(self, table: pd.DataFrame) -> pd.DataFrame:
        """:attr:`issuers` or :attr:`groups`, with each one's ``share`` of the shortfall as a fraction."""
        return table.assign(share=table["es_99"] / self.es_99)

    def hardest_hit(self) -> pd.DataFrame:
        """The :attr:`issuers` whose expected loss differs from the base case, the largest ``rise`` first."""
        rises = self.issuers["expected_loss"] - self.issuers["base_expected_loss"].fillna(0)
        rows = self.issuers.assign(rise=rises)[rises.abs() >= 1]
        return rows.sort_values("rise", ascending=False, ignore_index=True)

    def to_xlsx(self) -> bytes:
        tables = {name: getattr(self, name) for name in _TABLES}
        return fund_workbook(self.title, self.headlines(), self.notes, self.overview(), tables)

    def save(self, path: str | PathLike[str]) -> None:
        """As an .xlsx workbook."""
        Path(path).write_bytes(self.to_xlsx())

    def _limit_lines(self) -> list[str]:
        return fund_words.on_limits(self.limits, self.base.limits if self.base else None)

    def _sum(self, column: str) -> float:
        return float(self.rows[column].sum(min_count=1))

    def _by(self, key: str) -> pd.DataFrame:
        return self.rows.groupby(key, dropna=False)[MEASURES].sum(min_count=1)

    def _beside(self, table: pd.DataFrame, name: str, key: str) -> pd.DataFrame:
        """With each loss of the base case before its own, as ``base_es_99``."""
        if self.base is None:
            return table
        before, table = getattr(self.base, name).set_index(key).reindex(table[key]), table.copy()
        for column in table.columns.intersection(_COMPARED):
            table.insert(table.columns.get_loc(column), f"base_{column}", before[column].to_numpy())
        return table


def _by_shortfall(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values(["es_99", "amount"], ascending=False, ignore_index=True)
