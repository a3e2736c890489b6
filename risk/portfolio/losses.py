"""The loss distribution of some positions: what is lost already, and what the year may add."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from risk.portfolio.claims import Market, by_position, scored_claims
from risk.portfolio.network import Network
from risk.portfolio.settings import Simulation
from risk.portfolio.simulation import LEVEL, Sample, simulate
from risk.portfolio.tail import Distribution, Figures

LEVELS = (0.5, 0.75, 0.9, 0.95, LEVEL, 0.995, 0.999)
_BANDS = 40


@dataclass(frozen=True)
class Losses:
    #: Judged positions, as ``Book.judged`` gives them.
    rows: pd.DataFrame
    #: Their claims that are lost for certain, and those that may be.
    lost: pd.DataFrame
    at_risk: pd.DataFrame
    #: False where no living firm has a PD: what is lost already says nothing of the year to come.
    has_tail: bool
    #: None if nothing is at risk. It may hold other books' claims too, and ``place`` says which are these.
    sample: Sample | None = None
    place: slice | None = None

    @classmethod
    def of(cls, books: Sequence[pd.DataFrame], market: Market, how: Simulation) -> list[Losses]:
        """For each of several books in the same simulated years, so that chance does not tell them apart."""
        parts = [cls._sorted_out(rows, market) for rows in books]
        claimed = pd.concat([part.at_risk for part in parts])
        if claimed.empty:
            return parts
        sample = simulate(claimed, market, how.seed, how.precision, sum(part.certain for part in parts))
        ends = np.cumsum([len(part.at_risk) for part in parts])
        return [
            replace(part, sample=sample, place=slice(end - len(part.at_risk), end))
            for part, end in zip(parts, ends, strict=True)
        ]

    @classmethod
    def _sorted_out(cls, rows: pd.DataFrame, market: Market) -> Losses:
        claimed = scored_claims(rows, market)
        pds = market.curves.within(claimed["firm"])
        is_safe = (pds == 0) | (market.curves.within(claimed["backer"]) == 0)
        is_blind = market.curves.sound.empty and rows["pd"].isna().any()
        return cls(rows, claimed[pds == 1], claimed[(pds < 1) & ~is_safe], not is_blind)

    @property
    def certain(self) -> float:
        return float(self.lost["loss"].sum())

    def figures(self, level: float = LEVEL) -> Figures:
        """They are unknown if no position has a PD, or no firm that is not in default."""
        return self._with_certain(self._distribution if self.sample else None, level)

    def ties(self, market: Market, how: Simulation) -> dict[str, float]:
        """The shortfall ``es_99_without`` groups and contagion, what they ``add``, and its ``error``.

        Of that, ``contagion_adds`` so much. It is found in the same years, and groups in others.
        """
        tied = self.figures()
        if self.sample is None:
            return {
                "es_99_without": tied.es,
                **dict.fromkeys(["add", "error", "contagion_adds"], 0 * tied.es),
            }
        alone = self.sample.without_contagion(self._stakes)
        without = self._with_certain(alone, LEVEL).es
        error, contagion = self._distribution.error_of_difference(alone, LEVEL), tied.es - without
        if market.firms["group"].reindex(self.sample.ids).dropna().duplicated().any():
            untied = Losses.of([self.rows], _without_ties(market), how)[0].figures()
            without, error = untied.es, math.hypot(tied.es_error, untied.es_error)
        return {
            "es_99_without": without,
            "add": tied.es - without,
            "error": error,
            "contagion_adds": contagion,
        }

    def by_level(self) -> pd.DataFrame:
        return pd.DataFrame([{"level": level, **asdict(self.figures(level))} for level in LEVELS])

    def bands(self) -> pd.DataFrame:
        """The ``chance`` that the year's loss lies in each of some even bands from ``low`` to ``high``.

        They begin at the certain loss, and leave out only the worst of the last level's tail.
        """
        reach = max(self.figures(LEVELS[-1]).var, self.figures().es) - self.certain
        if self.sample is None or not reach > 0:
            return pd.DataFrame(columns=["low", "high", "chance"], dtype=float)
        edges = np.linspace(0, reach, _BANDS + 1)
        passed = np.append(1, self._distribution.chances_above(edges[1:]).clip(max=1))
        ends = edges + self.certain
        return pd.DataFrame({"low": ends[:-1], "high": ends[1:], "chance": -np.diff(passed)})

    def shares(self) -> pd.DataFrame:
        """Each position's ``var_99`` and ``es_99``: its mean loss in the years that make those figures."""
        certain = by_position(self.lost["loss"], self.lost, self.rows).astype(float)
        table = pd.DataFrame({"certain_loss": certain, "var_99": certain, "es_99": certain})
        if not self.has_tail:
            table[["var_99", "es_99"]] = math.nan
        if self.sample:
            years = self._distribution
            for name, weights in {
                "var_99": years.at_quantile(LEVEL),
                "es_99": years.in_shortfall(LEVEL),
            }.items():
                shares = self.sample.shares(self._stakes, weights)[self.place]
                table[name] += by_position(shares, self.at_risk, self.rows)
        return table.where(self.rows["expected_loss"].notna(), axis="index")

    @cached_property
    def _stakes(self) -> np.ndarray:
        """What this book stands to lose on each of the sample's claims."""
        assert self.sample
        stakes = np.zeros(len(self.sample.terms))
        stakes[self.place] = self.at_risk["loss"]
        return stakes

    @cached_property
    def _distribution(self) -> Distribution:
        assert self.sample
        return self.sample.distribution(self._stakes)

    def _with_certain(self, years: Distribution | None, level: float) -> Figures:
        if not self.has_tail or (len(self.rows) and self.rows["expected_loss"].isna().all()):
            return Figures(*[math.nan] * 4)
        found = years.figures(level) if years else Figures(0.0, 0.0, 0.0, 0.0)
        return replace(found, var=found.var + self.certain, es=found.es + self.certain)


def _without_ties(market: Market) -> Market:
    """As a model that knows only industries and regions would see it."""
    no_links = pd.DataFrame(columns=["start", "end", "amount", "stake"])
    network = Network.of(no_links, pd.Series(np.nan, market.network.ids), 1, 1)
    return replace(market, firms=market.firms.assign(group=None), network=network)
