"""From a holding to a position: its amount in yuan, its market value, its loss rate and its life."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from kg.dates import DAYS_A_MONTH
from kg.identity import normalise_name
from kg.views.bond_terms import says
from risk.portfolio.settings import Settings


def in_money(rows: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """With ``amount`` and ``market_value`` in yuan, wherever the currency has a rate.

    The market value is the list's own, unless the bond has a ``price`` of a later day.
    """
    currency = rows["currency"].fillna("CNY")
    rate = currency.map({"CNY": 1.0, **settings.exchange_rates}).astype(float)
    amount = rows["amount"].fillna(rows["foreign_amount"] * rate)
    stated = rows["market_value"] * rate
    priced = (amount * rows["price"] / 100).mask(rows["at_market"])
    market_value = priced.where(rows["priced_on"] > rows["listed"]).fillna(stated).fillna(priced)
    foreign = rows["foreign_amount"].where(rate.isna())
    return rows.assign(amount=amount, market_value=market_value, foreign_amount=foreign)


def seniorities(rows: pd.DataFrame, settings: Settings) -> pd.Series:
    """``secured``, ``senior`` or ``subordinated``. A stated rank outweighs what a bond's name suggests."""
    described = _together(rows[["bond_type", "security"]])
    rank = rows["seniority"].astype("str").fillna(described)
    backing = _together(rows[["seniority", "collateral", "bond_type"]])
    found = [_says(rank, settings.seniority.subordinated), _says(backing, settings.seniority.secured)]
    return pd.Series(np.select(found, ["subordinated", "secured"], "senior"), rows.index, dtype="str")


def loss_rates(rows: pd.DataFrame, settings: Settings) -> pd.Series:
    """The user's own rate for the bond, else for its issuer, else that of its ``seniority``."""
    rates = rows["seniority"].map(settings.loss_rates.model_dump()).astype(float)
    own = {normalise_name(name): rate for name, rate in settings.own_loss_rates.items()}
    for spelt in _spellings(rows) if own else ():
        rates = spelt.map(own).astype(float).fillna(rates)
    return rates


def unused_loss_rates(rows: pd.DataFrame, settings: Settings) -> list[str]:
    """The names among the user's own rates that fit no position."""
    held = set(pd.concat(_spellings(rows))) if settings.own_loss_rates else set()
    return [name for name in settings.own_loss_rates if normalise_name(name) not in held]


def lives(rows: pd.DataFrame, day: date, settings: Settings) -> pd.Series:
    """The months that each position has left: 0 once its bond is repaid."""
    today, end = pd.Timestamp(day), rows["maturity"]
    if settings.life.until == "put":
        end = puts_ahead(rows, day).fillna(end)
    # A bond that is due today may still fail today.
    months = (end - today).dt.days.clip(lower=1) / DAYS_A_MONTH
    a_year_on = today + pd.DateOffset(years=1)
    months = months.mask(end >= a_year_on, months.clip(lower=12))
    return months.where(end >= today, 12 * settings.life.unknown_years).mask(is_repaid(rows, day), 0.0)


def is_repaid(rows: pd.DataFrame, day: date) -> pd.Series:
    """A bond that is past its maturity was not, if its issuer is in default or if a later list has it."""
    end = rows["maturity"]
    return (end < pd.Timestamp(day)) & (rows["listed"] <= end) & ~rows["in_default"]


def puts_ahead(bonds: pd.DataFrame, day: date) -> pd.Series:
    """Each ``put_date``. One that has passed, or that comes with the maturity, brings nothing forward."""
    puts = bonds["put_date"]
    return puts.where((puts >= pd.Timestamp(day)) & ~(puts >= bonds["maturity"]))


def with_guarantors(rows: pd.DataFrame, guarantees: pd.DataFrame, firms: pd.DataFrame) -> pd.DataFrame:
    """With the one guarantor that counts: of those not in default, by ``cover`` and then by net assets."""
    about = firms.reindex(guarantees["guarantor_id"]).set_axis(guarantees.index)
    sound = guarantees.assign(guarantor=about["name"], worth=about["net_assets"])[about["defaulted"].isna()]
    best_first = sound.sort_values(["cover", "worth", "guarantor_id"], ascending=[False, False, True])
    best = best_first.drop_duplicates(["code", "id"]).drop(columns="worth")
    keyed = rows.astype({"code": "str", "id": "str"})
    return keyed.merge(best, on=["code", "id"], how="left").fillna({"cover": 0.0})


def _spellings(rows: pd.DataFrame) -> list[pd.Series]:
    """What each position may be called, the most specific last."""
    bare_code = rows["code"].astype("str").str.replace(r"\.\w+$", "", regex=True)
    names = rows["id"], rows["issuer"], rows["security"], bare_code, rows["code"]
    return [name.map(normalise_name, na_action="ignore") for name in names]


def _together(texts: pd.DataFrame) -> pd.Series:
    first, *others = (column.astype("str").fillna("") for _, column in texts.items())
    return first.str.cat(others, sep="|")


def _says(texts: pd.Series, words: Sequence[str]) -> pd.Series:
    return says(texts, "|".join(map(re.escape, words))) if words else pd.Series(False, texts.index)
