"""Firms' newest accounts after a shock.

A figure never moves alone. Its change is posted by double entry, with no tax, and a loss is borrowed short.
Then each ratio follows its parts. A part that was not filed is read back from the ratios that were.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from kg.columns import among
from kg.readers.vocabulary import INDICATORS, TYPES
from kg.schema import NODES
from kg.snapshot import Snapshot
from kg.views.tables import in_yuan, statements
from risk.features.feature import declared
from risk.features.items import is_balance, with_ratios

Posting = Mapping[str, int]


def _posting(up: str, down: str = "") -> Posting:
    return dict.fromkeys(up.split(), 1) | dict.fromkeys(down.split(), -1)


def _against(posting: Posting) -> Posting:
    return {item: -sign for item, sign in posting.items()}


_EQUITY = "net_assets parent_equity retained_earnings undistributed_profit"
_DEBT = "total_debt interest_bearing_debt net_debt"
_SHORT_DEBT = f"{_DEBT} current_liabilities short_term_borrowings financing_cash_flow"
_PROFITS = "profit_before_tax net_profit parent_net_profit recurring_net_profit operating_profit"
_PROFIT = _posting(f"{_PROFITS} operating_cash_flow working_capital {_EQUITY}", _SHORT_DEBT)
_EARNINGS = {**_PROFIT, **_posting("ebit ebitda gross_profit", "total_costs cost_of_sales")}
_CURRENT = f"total_assets current_assets working_capital {_EQUITY}"
_FIXED = f"total_assets non_current_assets {_EQUITY}"
#: For each figure that a scenario may change, what else rises and falls by as much when it rises.
POSTINGS: Mapping[str, Posting] = {
    "revenue": _posting("cash_from_sales total_costs cost_of_sales"),
    **dict.fromkeys(["total_costs", "cost_of_sales"], _against(_EARNINGS)),
    **dict.fromkeys(["operating_profit", "ebit", "ebitda", "net_profit"], _EARNINGS),
    "interest_cost": {**_against(_PROFIT), **_posting("finance_expenses total_costs")},
    "operating_cash_flow": _posting("", f"{_SHORT_DEBT} total_assets current_assets"),
    "cash": _posting(_CURRENT, "net_debt"),
    **dict.fromkeys(["receivables", "other_receivables", "inventory"], _posting(_CURRENT)),
    **dict.fromkeys(["total_assets", "net_assets", "fixed_assets", "goodwill"], _posting(_FIXED)),
    **dict.fromkeys(
        ["total_debt", "interest_bearing_debt"],
        _posting(f"{_DEBT} non_current_liabilities total_assets non_current_assets"),
    ),
}
#: Only these can turn negative.
SIGNED = ("operating_profit", "ebit", "ebitda", "net_profit", "operating_cash_flow", "net_assets")
#: Of these, more is worse. Of the others, less is.
BURDENS = ("total_costs", "cost_of_sales", "interest_cost", "total_debt", "interest_bearing_debt")

_AMOUNTS = [name for name in INDICATORS if TYPES[name] == "money"]
_NEVER_NEGATIVE = f"total_assets cash revenue current_assets non_current_assets {_SHORT_DEBT}".split()
_NEVER_NEGATIVE = [name for name in _NEVER_NEGATIVE if name not in ("net_debt", "financing_cash_flow")]
#: How to read an amount back from a ratio. Each may use those above it.
_IMPLIED = {
    "total_debt": "debt_ratio * total_assets",
    "net_assets": "total_assets - total_debt",
    "operating_profit": "operating_margin * revenue",
    "ebitda": "ebitda_margin * revenue",
    "net_profit": "return_on_equity * net_assets",
    "ebit": "return_on_assets * total_assets",
    "interest_cost": "ebit / interest_cover",
    "current_liabilities": "short_term_debt_share * total_debt",
    "current_assets": "current_ratio * current_liabilities",
    "inventory": "current_assets - quick_ratio * current_liabilities",
    "cost_of_sales": "inventory_turnover * inventory",
}
#: The ratios that files give and that the features never work out.
_FILED_ONLY = {
    "short_term_debt_share": "current_liabilities / total_debt",
    "cash_to_short_term_debt": "cash / current_liabilities",
    "net_return_on_assets": "net_profit / total_assets",
    "return_on_invested_capital": "ebit / (net_assets + interest_bearing_debt)",
    "equity_multiplier": "total_assets / net_assets",
}
_PER_SHARE = {
    **dict.fromkeys(["earnings_per_share", "diluted_earnings_per_share"], "net_profit"),
    "book_value_per_share": "net_assets",
}


def changed(
    snapshot: Snapshot, ids: pd.Index, item: str, by: float, fixed_costs: float
) -> tuple[Snapshot, pd.Index]:
    """With ``item`` moved ``by`` a share of its size for these firms; and those of them that have it.

    Costs follow revenue, save for the share ``fixed_costs``. It is a share of the total assets where those
    are less, since a trader's costs are nearly all its purchases.
    """
    filed, before = _newest(snapshot, ids, item)
    moves = by * before[item].abs()
    after = _posted(before, filed, {item: 1} | dict(POSTINGS[item]), moves, item)
    if item == "revenue":
        costs = (before["revenue"] - before["operating_profit"].fillna(0)).clip(0, before["revenue"])
        fixed = fixed_costs * costs.clip(upper=before["total_assets"])
        after = _posted(after, filed, _EARNINGS, moves - by * (costs - fixed), item)
    return _with(snapshot, filed, before, after), pd.Index(filed["head"].unique())


def written_down(snapshot: Snapshot, losses: pd.Series) -> Snapshot:
    """With these losses, in yuan by id, taken off the firms' assets and net assets."""
    filed, before = _newest(snapshot, losses.index, "net_assets")
    moves = -filed["head"].map(losses).astype(float).where(in_yuan(filed))
    return _with(snapshot, filed, before, _posted(before, filed, _posting(_FIXED), moves, "net_assets"))


def equity_ratios(snapshot: Snapshot) -> pd.Series:
    """By id, net assets over total assets, in the newest statement that gives both."""
    filed, amounts = _newest(snapshot, snapshot.nodes["Company"].index, "net_assets")
    ratios = amounts["net_assets"] / amounts["total_assets"].where(amounts["total_assets"] > 0)
    return ratios.groupby(filed["head"]).last()


def _newest(snapshot: Snapshot, ids: pd.Index, item: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The firms' statements from the last annual one that gives ``item``, as filed and as amounts.

    That one ``is_first``. For a balance, an interim one will do.
    """
    rows = statements(snapshot, [*INDICATORS, "months", "currency"])
    rows = rows[among(rows["head"], ids)].set_index("tail")
    amounts = _amounts(rows)
    giving = rows[amounts[item].notna()].assign(is_annual=rows["months"].fillna(12) == 12)
    giving = giving[giving["is_annual"] | is_balance(declared(item))]
    first = giving.sort_values("is_annual", kind="stable").drop_duplicates("head", keep="last")
    since = first.set_index("head")["period_end"].reindex(rows["head"]).to_numpy()
    recent = rows["period_end"] >= since
    return rows.assign(is_first=among(rows.index, first.index))[recent], amounts[recent]


def _amounts(filed: pd.DataFrame) -> pd.DataFrame:
    figures = filed[list(INDICATORS)].astype(float)
    figures = figures.fillna(with_ratios(figures[_AMOUNTS], ())[0].filter(_AMOUNTS))
    for name, formula in _IMPLIED.items():
        figures[name] = figures[name].fillna(_finite(figures.eval(formula)))
    return figures[_AMOUNTS]


def _posted(
    amounts: pd.DataFrame, filed: pd.DataFrame, posting: Posting, moves: pd.Series, cause: str
) -> pd.DataFrame:
    """A year's lost earnings are still missing from the balance sheets that follow it."""
    first = moves.where(filed["is_first"]).groupby(filed["head"]).transform("first")
    lasting = moves.fillna(first) if is_balance(declared(cause)) else first
    posted = {
        name: amounts[name] + sign * (lasting if is_balance(declared(name)) else moves).fillna(0)
        for name, sign in posting.items()
    }
    floors = amounts[_NEVER_NEGATIVE].clip(upper=0)
    amounts = amounts.assign(**posted)
    return amounts.assign(**amounts[_NEVER_NEGATIVE].clip(lower=floors))


def _with(snapshot: Snapshot, filed: pd.DataFrame, before: pd.DataFrame, after: pd.DataFrame) -> Snapshot:
    """Only what was filed is written, so that a gap stays a gap."""
    nodes, old, new = snapshot.nodes["Statement"].copy(), _figures(before), _figures(after)
    for name in nodes.select_dtypes("number").columns.difference(list(NODES["Statement"].properties)):
        stated, grown = nodes.loc[filed.index, name], name.removesuffix("_growth")
        if name in _PER_SHARE:
            moved = (stated * _finite(after[_PER_SHARE[name]] / before[_PER_SHARE[name]])).fillna(stated)
        elif grown != name and grown in _AMOUNTS:
            moved = stated + _finite(
                abs(1 + stated) * (after[grown] - before[grown]) / abs(before[grown])
            ).fillna(0)
        elif name in old:
            moved = _following(stated, old[name], new[name])
        else:
            continue
        nodes.loc[filed.index, name] = moved
    return replace(snapshot, nodes={**snapshot.nodes, "Statement": nodes})


def _figures(amounts: pd.DataFrame) -> pd.DataFrame:
    others = {name: _finite(amounts.eval(formula)) for name, formula in _FILED_ONLY.items()}
    return with_ratios(amounts, ())[0].assign(**others)


def _following(stated: pd.Series, old: pd.Series, new: pd.Series) -> pd.Series:
    """A vendor's ratio may be defined a little differently. It keeps its proportion to ours, or its gap."""
    proportion = stated / old
    moved = (new * proportion).where(proportion.between(0.5, 2), stated + new - old)
    return moved.where(old.notna() & (old != new), stated)


def _finite(values: pd.Series) -> pd.Series:
    return values.where(np.isfinite(values))
