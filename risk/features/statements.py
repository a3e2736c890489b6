"""Features from financial statements: levels, ratios and trends."""

import re

import numpy as np
import pandas as pd

from kg.schema import NODES, EdgeType
from kg.snapshot import Snapshot
from risk.features.events import latest

#: Amounts, whose change is relative.
_MONEY = {
    *("total_assets", "cash", "net_assets", "total_debt", "interest_bearing_debt", "net_debt", "revenue"),
    *("operating_cash_flow", "investing_cash_flow", "financing_cash_flow", "operating_profit", "ebitda"),
    "net_profit",
}

#: Balance-sheet figures, which an interim statement updates. Flows come from whole years only.
_BALANCES = {
    *("total_assets", "cash", "net_assets", "total_debt", "interest_bearing_debt", "net_debt", "debt_ratio"),
    *("current_ratio", "quick_ratio", "short_term_debt_share", "debt_to_capital", "cash_to_debt"),
    "cash_to_short_term_debt",
}

#: Further ratios, each made where the statements have its parts.
_RATIOS = {
    "cash_to_assets": "cash / total_assets",
    "borrowing_to_assets": "interest_bearing_debt / total_assets",
    "short_debt_to_assets": "short_term_debt_share * total_debt / total_assets",
    "profit_to_assets": "net_profit / total_assets",
    "asset_turnover": "revenue / total_assets",
    "operating_cash_flow_to_debt": "operating_cash_flow / total_debt",
    "investing_cash_flow_to_assets": "investing_cash_flow / total_assets",
    "financing_cash_flow_to_assets": "financing_cash_flow / total_assets",
    "accruals": "(net_profit - operating_cash_flow) / total_assets",
    # Operating profit over interest cover is the interest paid: the lenders' own view of the firm.
    "cost_of_debt": "return_on_assets * total_assets / interest_cover / interest_bearing_debt",
}

_OPINIONS = {"clean": 0, "emphasis": 1, "qualified": 2, "adverse": 3, "disclaimer": 3}
_TREND_YEARS = 3
#: A longer record counts as this long, so that the count does not simply grow with the calendar.
_RECORD_YEARS = 6


def statement_features(snapshot: Snapshot, cases: pd.DataFrame, *, years: int) -> pd.DataFrame:
    """From each case's statements for periods up to its date. ``years`` above 1 adds lags."""
    reported = snapshot.edges[EdgeType("Company", "REPORTED", "Statement")]
    if reported.empty:
        return pd.DataFrame(index=cases.index)
    ends = snapshot.nodes["Statement"]["period_end"].to_numpy()[reported["tail"]]
    reported = reported.iloc[np.lexsort((ends, reported["head"]))]
    rows = snapshot.nodes["Statement"].iloc[reported["tail"]].reset_index(drop=True)
    filed = rows.select_dtypes("number").drop(columns=NODES["Statement"].properties, errors="ignore")
    possible = {name: text for name, text in _RATIOS.items() if set(re.findall(r"\w+", text)) <= set(filed)}
    figures = filed.assign(**{name: filed.eval(text) for name, text in possible.items()}).astype("float32")
    names = figures.columns
    values = np.vstack([figures.where(np.isfinite(figures)), np.full(len(names), np.nan, "float32")])

    periods = pd.DataFrame(
        {
            "head": snapshot.nodes["Company"].index[reported["head"]],
            "date": rows["period_end"],
            "row": rows.index,
        }
    )
    annual = periods[rows["months"].fillna(12) == 12].reset_index(drop=True)
    annual = annual.assign(place=annual.index, earlier=annual.groupby("head").cumcount())
    last, newest = latest(annual, cases), latest(periods, cases)

    def back(lag: int) -> np.ndarray:
        """The row of the annual statement ``lag`` before the last; -1 is the row of unknowns."""
        place = (last["place"] - lag).where(last["earlier"] >= lag).fillna(-1).astype(int)
        return np.append(annual["row"], -1)[place]

    def frame(array: np.ndarray, aspect: str = "") -> pd.DataFrame:
        return pd.DataFrame(array, index=cases.index, columns=names + aspect)

    now = values[back(0)]

    def change(lag: int) -> np.ndarray:
        then = values[back(lag)]
        return (now - then) / np.where(names.isin(_MONEY), np.maximum(abs(now) + abs(then), 1), 1)

    interim = values[newest["row"].fillna(-1).astype(int)]
    opinion = np.append(rows["audit_opinion"].map(_OPINIONS).astype(float), np.nan)
    parts = [
        frame(np.where(names.isin(_BALANCES) & ~np.isnan(interim), interim, now)),
        frame(change(1), ":change"),
        frame(change(_TREND_YEARS), ":trend"),
        *(frame(values[back(lag)], f":lag_{lag}").iloc[:, : filed.shape[1]] for lag in range(1, years)),
        pd.DataFrame(
            {
                "audit_opinion": opinion[back(0)],
                "statements": (last["earlier"] + 1).fillna(0).clip(upper=_RECORD_YEARS),
            }
        ),
    ]
    return pd.concat(parts, axis=1)
