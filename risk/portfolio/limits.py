"""Each fund's holdings against its limits. Nothing here needs a PD or a simulation."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import pandas as pd

from kg import formats
from kg.language import joined, phrase, t
from kg.views.grades import LETTERS
from risk.portfolio.settings import Limit

COLUMNS = {
    **dict.fromkeys(["fund", "limit", "subject", "id"], "str"),
    **dict.fromkeys(["amount", "net_assets", "share", "most", "room"], "float"),
    **{"breached": "bool", "entry": "int", "text": "str"},
}
#: The column of the positions that tells one subject from another, and the one that names it.
_SUBJECTS = {
    "issuer": ("id", "issuer"),
    "group": ("group_id", "group"),
    "grade": ("rating", "rating"),
    "industry": ("industry", "industry"),
    "region": ("region", "region"),
}
_HOLDS = phrase("{fund} has {share} of its net assets ({amount}) in {subject}; the {limit} limit is {most}.")
#: An amount that is exactly at its limit keeps it, whatever the rounding.
_SLACK = 0.005


def net_assets_on(dated: Mapping[str, Mapping[date, float]], day: date) -> pd.Series:
    """Each fund's newest net assets up to ``day``."""
    known = {fund: [each for each in amounts if each <= day] for fund, amounts in dated.items()}
    return pd.Series({fund: dated[fund][max(days)] for fund, days in known.items() if days}, dtype=float)


def values(rows: pd.DataFrame) -> pd.Series:
    """What counts against a limit: the market value, or where that is unknown, the face value."""
    return rows["market_value"].fillna(rows["amount"]).where(rows["months"] > 0)


def usage(rows: pd.DataFrame, limits: Sequence[Limit], net_assets: pd.Series) -> pd.DataFrame:
    """A row for each fund with known net assets, limit and subject that it holds, the fullest first.

    ``entry`` counts the limits from 1. Their ``only`` and ``except`` hold ids. An issuer that ``is_exempt``
    counts only against a limit that names it or its group.
    """
    rows = rows.assign(value=values(rows)).dropna(subset="value")
    rows = rows[rows["fund"].isin(net_assets.index)]
    parts = [_used(rows, limit).assign(entry=number) for number, limit in enumerate(limits, 1)]
    table = pd.concat([pd.DataFrame(), *parts], ignore_index=True).reindex(columns=list(COLUMNS))
    table["net_assets"] = net_assets.reindex(table["fund"]).to_numpy()
    table["share"] = table["amount"] / table["net_assets"]
    table["room"] = table["most"] * table["net_assets"] - table["amount"]
    table["breached"] = table["room"] < -_SLACK
    table["text"] = [_sentence(row) if row.breached else None for row in table.itertuples()]
    fullness = (table["share"] / table["most"]).sort_values(ascending=False, kind="stable")
    return table.loc[fullness.index].astype(COLUMNS).reset_index(drop=True)


def beside(limits: pd.DataFrame, before: pd.DataFrame) -> pd.DataFrame:
    """With each row's ``base_share`` of the net assets, from before a trade."""
    keys = ["fund", "entry", "id"]
    earlier = limits[keys].merge(before, how="left")["share"].fillna(0)
    table = limits.copy()
    table.insert(table.columns.get_loc("share"), "base_share", earlier)
    return table


def kind_in_words(by: str) -> str:
    """A limit by grade is on the agency's rating, and not on our own grades."""
    return t("rating" if by == "grade" else by)


def rule_in_words(limit: Limit) -> str:
    subject = t("each {kind}", kind=kind_in_words(limit.by))
    if limit.below:
        subject = t("issuers below {grade} or unrated", grade=limit.below)
    rule = t("At most {most} in {subject}", most=f"{100 * limit.most:g}%", subject=subject)
    scopes = [t("only {names}", names=joined(names)) for names in (limit.funds, limit.only) if names]
    if limit.but:
        scopes.append(t("except {names}", names=joined(limit.but)))
    return t("{text} ({details})", text=rule, details=joined(scopes, "; ")) if scopes else rule


def _used(rows: pd.DataFrame, limit: Limit) -> pd.DataFrame:
    keys, names = (rows[column] for column in _SUBJECTS[limit.by])
    if limit.by in ("issuer", "group"):
        # A bond of an unknown issuer is at least as large a holding as the bond itself.
        names = names.where(keys.notna(), rows["security"].fillna(rows["code"]))
        keys = keys.fillna(rows["code"])
    if limit.below:
        is_below = ~(keys.map(LETTERS).astype(float) <= LETTERS[limit.below])
        keys = pd.Series(limit.below, rows.index).where(is_below)
        names = pd.Series(t("issuers below {grade} or unrated", grade=limit.below), rows.index)
    counts = keys.notna() & ~keys.isin(limit.but)
    if limit.only:
        counts &= keys.isin(limit.only)
    if not (limit.only and limit.by in ("issuer", "group")):
        counts &= ~rows["is_exempt"]
    if limit.funds:
        counts &= rows["fund"].isin(limit.funds)
    subjects = rows.assign(id=keys, subject=names)[counts].groupby(["fund", "id"])
    table = subjects.agg(subject=("subject", "first"), amount=("value", "sum")).reset_index()
    return table.assign(limit=limit.by, most=limit.most)


def _sentence(row: Any) -> str:
    """With as many digits as it takes to show that the limit is passed."""
    digits = next((d for d in range(1, 6) if round(100 * row.share, d) > 100 * row.most + 1e-9), 6)
    return t(
        _HOLDS,
        fund=row.fund,
        share=formats.percent(row.share, digits),
        amount=formats.money(row.amount),
        subject=t("the group of {name}", name=row.subject) if row.limit == "group" else row.subject,
        limit=kind_in_words(row.limit),
        most=f"{100 * row.most:g}%",
    )
