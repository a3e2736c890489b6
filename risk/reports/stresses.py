"""What the funds can lose under a scenario: `kg stress`."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from kg import formats
from kg.columns import among
from kg.errors import InputError
from kg.language import either, t
from kg.snapshot import Snapshot
from kg.views.flags import flag_keys, flags
from risk import predictor_file
from risk.features.feature import declared
from risk.portfolio import accounts, shocks
from risk.portfolio.curves import Curves
from risk.portfolio.entries import entry, one_of
from risk.portfolio.scenario import TITLES, WORST, Default, Figures, Scenario, Worsen, scenario_of
from risk.reports.book import Book, SettingsFile
from risk.reports.fund_losses import assess
from risk.reports.fund_result import Portfolio
from risk.reports.limit_checks import of_fund
from risk.reports.profiles import profiles
from risk.reports.scenario_choices import MOST_NAMED, chosen

if TYPE_CHECKING:
    from kg.graph import Graph
    from risk.scene import Scene

_log = logging.getLogger(__name__)


def stress(
    graph: Graph,
    scenario: str | PathLike[str] | Mapping[str, Any],
    as_of: date | str | None = None,
    *,
    fund: str | None = None,
    settings: SettingsFile = None,
) -> Portfolio:
    """The :func:`portfolio` under a scenario, which is a TOML file, its entries, or a shipped one's name.

    Its ``base`` is the portfolio as it is. Nothing is trained or stored.
    """
    plan, file = scenario_of(scenario)
    book = Book.read(graph, as_of, settings)
    rows = book.judged(of_fund(book.held(), fund), book.market)
    rates = book.settings.loss_rates.model_copy(update=plan.loss_rates.model_dump(exclude_none=True))
    world = _World(book.assuming(book.settings.model_copy(update={"loss_rates": rates})), rows)
    world.undergo(plan, file)

    market = world.book.market_with(world.curves, world.net_assets)
    stressed = world.book.judged(of_fund(world.book.positions, fund), market)
    if world.snapshot:
        keys = flag_keys(flags(world.snapshot), pd.Index(stressed["id"].fillna("")))
        stressed["flags"] = keys.set_axis(stressed.index)
    if stressed["expected_loss"].equals(rows["expected_loss"]):
        world.effects.append(t("None of this moves the expected loss of anything that we hold."))
    return replace(
        assess(world.book, stressed, market, fund),
        scenario=t(plan.name) if plan.name in TITLES.values() else plan.name,
        effects=tuple(world.effects),
        base=assess(book, rows, book.market, fund),
    )


class _World:
    """The firms as a scenario changes them, step by step. Each step says what it did."""

    def __init__(self, book: Book, rows: pd.DataFrame) -> None:
        self.book, self._rows = book, rows
        self.curves, self.net_assets = book.market.curves, book.net_assets
        #: None while no fact has been altered.
        self.snapshot: Snapshot | None = None
        self.effects: list[str] = []

    def undergo(self, plan: Scenario, file: str) -> None:
        """Accounts change first, since a weakened guarantor falls more easily."""
        for number, change in enumerate(plan.figures):
            with entry(file, "figures", number):
                self._change_figures(change)
        unshaken, equity_left = self.curves, self._equity_left()
        failing = self.net_assets.index[:0]
        for number, default in enumerate(plan.default):
            with entry(file, "default", number):
                failing = failing.union(self._defaulters(default))
        if plan.default:
            self._let_default(failing)
        if self.snapshot:
            changes = [(item, by) for each in plan.figures for item, by in each.change.items()]
            self._score_again(only_worse=all((by > 0) == (item in accounts.BURDENS) for item, by in changes))
        if plan.figures:
            self._count_lost_equity(unshaken, equity_left)
        for number, worsening in enumerate(plan.worsen):
            with entry(file, "worsen", number):
                self._worsen(worsening)
        if plan.level:
            with entry(file, "level", "year"):
                self._bring_back(plan.level.year)
        for rank, rate in plan.loss_rates.model_dump(exclude_none=True).items():
            self.effects.append(t("The loss rate of {rank} bonds is {rate:.0%}.", rank=t(rank), rate=rate))

    def _change_figures(self, change: Figures) -> None:
        ids, who = chosen(self.book, self._rows, change)
        if obstacle := self._obstacle():
            raise InputError(obstacle)
        for item, by in change.change.items():
            self.snapshot, having = accounts.changed(self._facts(), ids, item, by, change.fixed_costs)
            name = either(declared(item).en, declared(item).zh)
            if having.empty:
                raise InputError(t("None of these firms has the figure {item}: {who}.", item=name, who=who))
            words = {"item": name, "by": by, "who": who, "firms": self._counted(having)}
            self.effects.append(t("{item} changes by {by:+.0%} for {who}: {firms}.", **words))
        self.net_assets = profiles(self._facts())["net_assets"][self.net_assets.index]

    def _equity_left(self) -> pd.Series:
        """The share of each firm's equity ratio that the changed figures have left it."""
        if self.snapshot is None:
            return pd.Series(dtype=float)
        before = accounts.equity_ratios(self.book.views.snapshot(self.book.day))
        return accounts.equity_ratios(self.snapshot) / before.where(before > 0)

    def _count_lost_equity(self, unshaken: Curves, left: pd.Series) -> None:
        """A model that learnt from ordinary years may shrug off a shock. Lost equity counts all the same."""
        least = unshaken.times(shocks.nearer_to_default(unshaken, left))
        multiples = shocks.multiples_between(self.curves, least).clip(lower=1)
        multiples = multiples[among(multiples.index, left.index[left < 1])]
        self.curves = self.curves.times(multiples)
        raised = multiples.index[multiples.iloc[:, 0] > 1.01].intersection(self._rows["id"].dropna())
        if len(raised):
            text = t(
                "A firm's distance to default shrinks at least as much as its equity ratio. For {issuers} of "
                "ours, that gives a higher PD than the model does.",
                issuers=formats.count(len(raised), "issuer"),
            )
            self.effects.append(text)

    def _defaulters(self, default: Default) -> pd.Index:
        ids, who = chosen(self.book, self._rows, default)
        if (sound := ids.difference(self.curves.failed)).empty:
            raise InputError(t("Already in default: {who}.", who=who))
        self.effects.append(t("Default of {who}: {firms}.", who=who, firms=self._counted(sound)))
        return sound

    def _let_default(self, ids: pd.Index) -> None:
        toppled, losses = shocks.aftermath(self.book.market_with(self.curves, self.net_assets).network, ids)
        if len(toppled):
            words = {
                "names": formats.first_few(self.book.firms.loc[toppled, "name"].tolist(), MOST_NAMED),
                "firms": self._counted(toppled),
            }
            self.effects.append(t("Guarantees and stakes then bring down {names}: {firms}.", **words))
        self.curves = self.curves.in_default(ids.union(toppled))
        self.net_assets = self.net_assets.sub(losses, fill_value=0).where(self.net_assets.notna())
        self.snapshot = shocks.with_defaults(accounts.written_down(self._facts(), losses), ids.union(toppled))

    def _score_again(self, only_worse: bool) -> None:
        """Each hazard moves as the model's does, an override's too. The market's level stays as it is."""
        if obstacle := self._obstacle():
            self.effects.append(t("The other firms keep their PDs. {why}", why=obstacle))
            return
        scoring = self.book.scoring
        assert scoring and scoring.predictor and scoring.scene
        _log.info(t("Scoring the firms under the scenario"))
        tables = scoring.predictor.scene(self._facts()).tables()
        if "defaults" in tables:
            tables["defaults"] = scoring.scene.tables()["defaults"]
        altered = scoring.predictor.scene_from(tables, self.book.day)
        multiples = shocks.multiples_between(_curves_of(scoring.scene), _curves_of(altered))
        self.curves = self.curves.times(multiples.clip(lower=1) if only_worse else multiples)
        self.effects.append(t("The model then scores every firm again."))
        relieved = multiples.index[multiples.iloc[:, 0] < 0.99].intersection(self._rows["id"].dropna())
        if only_worse and len(relieved):
            held = formats.count(len(relieved), "issuer")
            self.effects.append(
                t(
                    "It would lower the PD of {issuers} of ours, but bad news lowers none.",
                    issuers=held,
                )
            )

    def _worsen(self, worsening: Worsen) -> None:
        ids, who = chosen(self.book, self._rows, worsening)
        if (scored := ids.intersection(self.curves.sound)).empty:
            raise InputError(t("None of these firms has a PD that could rise: {who}.", who=who))
        self.curves = self.curves.times(shocks.multiples(scored, worsening.times))
        words = {"times": worsening.times, "who": who, "firms": self._counted(scored)}
        self.effects.append(t("The rate of default is {times:g} times as high for {who}: {firms}.", **words))

    def _bring_back(self, year: str) -> None:
        scoring = self.book.scoring
        if not scoring or not scoring.outlook:
            raise InputError(t("No run has a record of the market's level. Train one with `kg-train`."))
        record = predictor_file.read(scoring.run.folder)["forecast"]["intensities"]["level"]
        if year == WORST:
            end, level = shocks.worst_twelve_months(record)
            when = t("the twelve months to {day}", day=formats.day(end))
        else:
            levels = shocks.yearly_levels(record).rename(index=str)
            level = levels[one_of(year, levels.index[levels > 0])]
            when = t("the year {year}", year=year)
        now = scoring.outlook.level
        words = {"when": when, "level": level, "now": now}
        self.effects.append(
            t("The market's level was {level:.2f} in {when}. For the next year it is {now:.2f}.", **words)
        )
        if year == WORST and level <= now:
            self.effects.append(t("No year on record was worse than that, so the PDs stay as they are."))
            return
        self.curves = shocks.for_a_year(self.curves, level / now)
        self.effects.append(
            t("For 12 months, every rate of default is {times:.2f} times what it is.", times=level / now)
        )

    def _facts(self) -> Snapshot:
        return self.snapshot or self.book.views.snapshot(self.book.day)

    def _obstacle(self) -> str | None:
        """Why the firms cannot be scored again."""
        if (scoring := self.book.scoring) is None:
            return t(
                "No run had scored the issuers by {day}. `kg watchlist --as-of {day}` makes one.",
                day=self.book.day,
            )
        return None if scoring.predictor else scoring.obstacle

    def _counted(self, ids: pd.Index) -> str:
        held = self._rows.loc[among(self._rows["id"], ids), "amount"].sum()
        return t(
            "{firms}, of which we hold {amount}",
            firms=formats.count(len(ids), "firm"),
            amount=formats.money(held),
        )


def _curves_of(scene: Scene) -> Curves:
    curve = scene.curve()
    if curve is None:
        return Curves.of(scene.score().to_frame())
    return Curves.of(curve.rename(columns=lambda months: "pd" if months == 12 else f"pd_{months}m"))
