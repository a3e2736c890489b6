"""The funds' positions on one day, and what is assumed of their issuers. Reports on losses start here."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING

import pandas as pd

from kg.columns import among
from kg.errors import StoreError
from kg.language import t
from kg.snapshot import Snapshot
from kg.views.holdings import bond_guarantees, bond_terms, holdings
from kg.views.special import special_issuers
from risk.portfolio import positions
from risk.portfolio.claims import Market, claims, expected_losses
from risk.portfolio.curves import YEAR, Curves
from risk.portfolio.network import Network, channels
from risk.portfolio.settings import Settings, read_settings
from risk.reports.cached import CachedViews
from risk.reports.overrides import counted_pds
from risk.reports.run_choice import run_for, task_of
from risk.reports.scores import check_share
from risk.reports.scoring import Scoring
from risk.reports.unjudged import NOT_SCORED

if TYPE_CHECKING:
    from kg.graph import Graph

SettingsFile = str | PathLike[str] | None


@dataclass(frozen=True)
class Book:
    """Each part is worked out when it is first asked for. Only the PDs and the market may load a model."""

    views: CachedViews
    #: The two days of ``views.days``.
    day: date
    seen_on: date
    settings: Settings

    @classmethod
    def read(
        cls,
        graph: Graph,
        as_of: date | str | None,
        settings: SettingsFile = None,
        loss_rate: float | None = None,
    ) -> Book:
        if loss_rate is not None:
            check_share("loss rate", loss_rate)
        assumed, views = read_settings(graph.home, settings).at_one_rate(loss_rate), CachedViews(graph)
        return cls(views, *views.days(as_of), assumed)

    def assuming(self, settings: Settings) -> Book:
        """The same book under other settings. The model is not loaded twice."""
        other = replace(self, settings=settings)
        vars(other).update(scoring=self.scoring, pds=self.pds)
        return other

    @cached_property
    def firms(self) -> pd.DataFrame:
        """The profiles, with each firm's ``group`` by name and its ``group_id``."""
        groups = self.views.groups(self.day)
        return self.views.profiles(self.day).assign(group=groups["name"], group_id=groups["uid"])

    @cached_property
    def positions(self) -> pd.DataFrame:
        """A row for each fund, security and issuer. There may be none."""

        def make() -> pd.DataFrame:
            return described_holdings(self.views.snapshot(self.seen_on), self.day)

        return self.positions_of(self.views.kept("described-holdings", (self.day, self.seen_on), make))

    def held(self) -> pd.DataFrame:
        """The :attr:`positions`, of which there must be some."""
        if self.positions.empty:
            raise no_holdings(self.seen_on)
        return self.positions

    def positions_of(self, rows: pd.DataFrame) -> pd.DataFrame:
        """From :func:`described_holdings`."""
        about = self.firms.reindex(rows["id"]).set_axis(rows.index)
        rows = positions.in_money(rows, self.settings)
        rows["issuer"] = rows["issuer"].fillna(t("(unknown)"))
        rows["group"] = about["group"].fillna(rows["issuer"])
        rows["group_id"] = about["group_id"].fillna("Company:" + rows["id"].astype("str"))
        rows[["region", "industry", "rating"]] = about[["region", "industry", "rating"]]
        rows["in_default"] = about["defaulted"].notna()
        rows["seniority"] = positions.seniorities(rows, self.settings)
        rows["loss_rate"] = positions.loss_rates(rows, self.settings)
        rows["months"] = positions.lives(rows, self.day, self.settings)
        day, views = self.day, self.views
        guarantees = views.kept("bond-guarantees", day, lambda: bond_guarantees(views.snapshot(day)))
        return positions.with_guarantors(rows, guarantees, self.firms)

    @cached_property
    def channels(self) -> pd.DataFrame:
        return self.views.kept("channels", self.day, lambda: channels(self.views.snapshot(self.day)))

    @property
    def net_assets(self) -> pd.Series:
        """Those of each firm that is not in default."""
        return self.firms.loc[self.firms["defaulted"].isna(), "net_assets"]

    def what_if_claims(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Where no PD is asked for, a guarantor counts if its net assets are known."""
        return claims(rows, self.net_assets.dropna().index)

    def network(self, net_assets: pd.Series) -> Network:
        assumed = self.settings
        return Network.of(self.channels, net_assets, assumed.loss_rates.senior, assumed.contagion.threshold)

    @cached_property
    def scoring(self) -> Scoring | None:
        run = run_for(self.views.graph, self.seen_on)
        return Scoring(self.views, run, self.day) if run else None

    @property
    def horizon(self) -> int:
        """The months of the run's ``pd``."""
        return self.scoring.outlook.months if self.scoring and self.scoring.outlook else YEAR

    @cached_property
    def pds(self) -> pd.DataFrame:
        return counted_pds(self.views, self.scoring, self.day, self.seen_on)

    @cached_property
    def market(self) -> Market:
        is_models = self.pds["basis"] == "model"
        parts = Curves.of(self.pds[is_models], self.horizon), Curves.of(self.pds[~is_models])
        curves = Curves(pd.concat([part.hazards for part in parts]))
        return self.market_with(curves, self.net_assets)

    def market_with(self, curves: Curves, net_assets: pd.Series) -> Market:
        shared = self.firms[["industry", "region"]].assign(group=self.firms["group_id"])
        return Market(
            curves,
            shared,
            self.settings.correlations,
            self.network(net_assets.drop(curves.failed, errors="ignore")),
        )

    def judged(self, rows: pd.DataFrame, market: Market) -> pd.DataFrame:
        """These positions with their issuer's ``pd`` and flags, and their ``expected_loss`` within a year.

        Where there is no PD, ``why`` gives the reason.
        """
        run = self.scoring.run if self.scoring else None
        firms = self.views.standings(task_of(run), self.day, self.seen_on)
        firms = firms.reindex(rows["id"]).set_axis(rows.index)
        rows = rows.assign(pd=market.curves.within(rows["id"]), basis=rows["id"].map(self.pds["basis"]))
        rows["model_pd"] = rows["id"].map(self.pds["model_pd"])
        # A PD that comes back from its hazard differs in the last digit.
        counted = rows["id"].map(self.pds["pd"]).astype(float)
        rows["pd"] = rows["pd"].mask((rows["pd"] - counted).abs() < 1e-14, counted)
        why = firms["why"].fillna(NOT_SCORED if run else "no run")
        why = why.mask(firms["name"].isna(), "no accounts").mask(rows["id"].isna(), "issuer unknown")
        rows["why"] = why.where(rows["pd"].isna())
        rows["flags"] = [keys if isinstance(keys, list) else [] for keys in firms["flags"]]
        rows["flag_text"] = firms["flag_text"]
        rows["in_default"] = among(rows["id"], market.curves.failed)
        rows["unscored"] = rows["amount"].where(rows["pd"].isna(), 0)
        return rows.assign(expected_loss=expected_losses(rows, market, YEAR))


def no_holdings(day: date) -> StoreError:
    return StoreError(t("No holdings were known on {day}. Load a list of them with `kg load PATH`.", day=day))


def described_holdings(snapshot: Snapshot, day: date) -> pd.DataFrame:
    """The holdings, with their bonds' terms and prices of ``day``, and whether each issuer ``is_state``."""
    rows, special = holdings(snapshot).astype({"code": "str", "id": "str"}), special_issuers(snapshot)
    terms = bond_terms(snapshot, rows["code"])
    prices = snapshot.prices.latest(on=day, bonds=terms.index).set_index("bond")
    terms = terms.assign(price=prices["price"], priced_on=prices["date"])
    rows = rows.join(terms.reindex(rows["code"]).set_axis(rows.index))
    return rows.assign(is_state=among(rows["id"], special.index[special == "state"]))
