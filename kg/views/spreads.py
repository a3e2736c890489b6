"""What the market charges for credit. Spreads are in basis points, yields in percent."""

import numpy as np
import pandas as pd

from kg.daily.settling import grade_names
from kg.snapshot import Snapshot, remembered
from kg.views.bond_terms import FRESH_DAYS, KINDS, LEAST_DAYS, issuers
from kg.views.defaults import in_default
from kg.views.falls import price_falls, spread_jumps
from kg.views.grades import ratings
from kg.views.quotes import newest_quotes, with_spreads

__all__ = ["bond_spreads", "last_spreads", "price_falls", "spread_history", "spread_jumps", "spreads"]

#: A bond counts towards its issuer's spread if it was valued within so many days of the issuer's newest.
_TOGETHER = 14
#: It fades out over the second half of those, and over so many days before it is too near its end.
_FADING = 90
#: A spread below this is an option's or an error's, and no price of credit.
_LEAST_SPREAD = -100
#: Bonds are of like term between these years. A median needs so many issuers.
_TERMS, _LEAST_PEERS = (1, 2, 3, 5, 10), 5

_MEANS = ("spread", "change", "gap", "yield", "yield_change", "term")


@remembered
def spreads(snapshot: Snapshot) -> pd.DataFrame:
    """By id, for each issuer with a fresh valuation: the means of its :func:`bond_spreads`, by balance.

    They are ``spread``, ``change``, ``gap``, ``yield``, ``yield_change`` and ``term``. ``peer_spread`` is the
    spread less the gap. So many ``bonds`` count, of the kind ``basis``, and the newest is of ``date``.
    ``grade`` is the one that it is compared by, and ``implied_grade`` the worst among those bonds.
    """
    counted = _counted(_compared(snapshot), "firm")
    rows = _means(counted, "id", _MEANS)
    grades = counted.groupby("id").agg(grade=("grade", "first"), implied_grade=("implied", "max"))
    grades["implied_grade"] = grade_names(grades["implied_grade"])
    return rows.assign(peer_spread=rows["spread"] - rows["gap"]).join(grades)


def bond_spreads(snapshot: Snapshot) -> pd.DataFrame:
    """A row for each running ``bond`` with a fresh yield or spread, and each issuer's ``id``.

    ``spread`` is the stated one, or else the ``yield`` less the treasury's for its ``term``. ``change`` and
    ``yield_change`` are over a month, both in basis points. ``gap`` is by how much it pays more than the
    median issuer of its ``grade`` does for a like term. With no curve, that is found from the yields.
    ``kind`` is one of ``KINDS``, and ``counts`` says whether it is in its issuer's spread.
    """
    rows, bonds = _compared(snapshot), snapshot.nodes["Bond"]
    rows = rows.assign(
        bond=bonds.index[rows["bond"]],
        name=bonds["name"].array[rows["bond"].to_numpy()],
        kind=pd.array(KINDS, "str")[rows["kind"].to_numpy()],
        implied_grade=grade_names(rows["implied"]),
        counts=rows.index.isin(_counted(rows, "firm").index),
    )
    return rows[["bond", "name", "id", "date", *_MEANS, "grade", "implied_grade", "kind", "counts"]]


@remembered
def last_spreads(snapshot: Snapshot) -> pd.DataFrame:
    """By id, the ``spread`` and ``date`` of :func:`spreads`, also where that is up to five weeks stale."""
    return _means(_counted(newest_quotes(snapshot), "firm"), "id", ["spread"])[["spread", "date"]].dropna()


def spread_history(snapshot: Snapshot, firm: str) -> pd.DataFrame:
    """This issuer on each day with a valuation: ``date``, ``spread``, ``yield``, ``bonds``, ``basis``.

    Each day has the bonds that were running then, and they are weighed by their balances of today.
    """
    issued = issuers(snapshot).loc[lambda rows: rows["id"] == firm]
    told = snapshot.prices.between(bonds=snapshot.nodes["Bond"].index[issued["bond"]], coded=True)
    quotes = told[["date", "yield", "spread", "term"]].assign(bond=told["bond"].cat.codes)
    rows = with_spreads(snapshot, quotes).dropna(subset=["yield", "spread"], how="all")
    has_failed = rows["date"] >= in_default(snapshot)["date"].get(firm, pd.NaT)
    rows = _counted(rows[~(365 * rows["term"] < LEAST_DAYS) & ~has_failed], "date")
    return _means(rows, "date", ["spread", "yield"]).drop(columns="date").reset_index()


@remembered
def _compared(snapshot: Snapshot) -> pd.DataFrame:
    """The fresh ones among the newest quotes, with the ``grade`` and the ``gap``."""
    rows, today = newest_quotes(snapshot), pd.Timestamp(snapshot.as_of)
    has_ended = snapshot.nodes["Bond"]["maturity"].to_numpy()[rows["bond"]] <= today
    rows = rows[((today - rows["date"]).dt.days <= FRESH_DAYS) & ~has_ended].reset_index(drop=True)
    # An implied grade is itself made from the price, so the agency's comes first.
    agencys = ratings(snapshot).reindex(rows["id"]).set_axis(rows.index)
    rows["grade"] = agencys["grade"].fillna(grade_names(rows["implied"]))
    alike = [agencys["scale"].fillna("implied"), rows["grade"], np.digitize(rows["term"], _TERMS)]
    like = rows.groupby([*alike, rows["in_yuan"]]).ngroup()

    is_peer = rows["kind"] == KINDS.index("plain")

    def gaps(level: pd.Series) -> pd.Series:
        by_issuer = level[is_peer].groupby([like, rows["firm"]]).mean().groupby(level=0)
        return level - like.map(by_issuer.median()[by_issuer.count() >= _LEAST_PEERS])

    return rows.assign(gap=gaps(rows["spread"]).fillna(gaps(100 * rows["yield"])))


def _counted(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    """The bonds that speak for each issuer or day: the newly valued ones, of the kind that says most.

    Each has a ``voice`` of at most 1. None drops out overnight, which would move the spread without news:
    it fades, and with the last of its kind the next kind fades in.
    """
    rows = rows[(rows["kind"] < KINDS.index("asset_backed")) & ~(rows["spread"] < _LEAST_SPREAD)]
    age = (rows.groupby(by)["date"].transform("max") - rows["date"]).dt.days
    freshness = (2 - 2 * age / _TOGETHER).clip(0, 1)
    life = ((365 * rows["term"] - age - LEAST_DAYS) / _FADING).clip(0, 1).fillna(1)
    rows = rows.assign(voice=(freshness * life).clip(lower=1e-9))[age <= _TOGETHER]
    # A spread in another currency is over another curve, and its balance is in other units.
    preference = 2 * rows["spread"].isna() + ~rows["in_yuan"]
    rows = rows[preference == preference.groupby(rows[by]).transform("min")]
    for kind in range(KINDS.index("asset_backed") - 1):
        loudest = rows["voice"].where(rows["kind"] == kind, 0).groupby(rows[by]).transform("max")
        rows["voice"] *= np.where(rows["kind"] > kind, 1 - loudest, 1)
    return rows[rows["voice"] > 0]


def _means(rows: pd.DataFrame, by: str, figures: list[str] | tuple[str, ...]) -> pd.DataFrame:
    """A bond of unknown size weighs as its fellows do on average."""
    groups = rows.groupby(by)
    size, values = rows["size"].fillna(groups["size"].transform("mean")).fillna(1), rows[list(figures)]
    weight = size * rows["voice"]
    weighted, weights = (
        part.mul(weight, axis=0).groupby(rows[by]).sum() for part in (values, values.notna())
    )
    basis = groups["kind"].min().map(dict(enumerate(KINDS))).astype("str")
    return (weighted / weights).assign(bonds=groups.size(), basis=basis, date=groups["date"].max())
