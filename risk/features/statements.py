"""Features from financial statements: each figure, its change over a year, and its trend over three.

A balance comes from the newest statement that has it, and all else from the newest annual one. A ratio is
worked out within one statement, and a change runs up to the statement that gives the figure. What a partial
annual statement lacks comes from the year before. A statement in another currency than most gives its
ratios, and no amounts.
"""

import numpy as np
import pandas as pd

from kg.schema import NODES
from kg.views.tables import in_main_currency, statements
from risk.features.feature import Columns, Feature, Known, declare, describes
from risk.features.items import has_record, is_balance, is_plain_share, with_ratios

OPINION = declare(
    "audit_opinion",
    "Audit opinion (0 is clean)",
    "审计意见（0为标准）",
    reads=("REPORTED", "audit_opinion"),
    direction=1,
)
RECORD = declare(
    "statements", "Years of statements", "年报年数", unit="years", reads=("REPORTED",), zero_if_absent=True
)
#: The aspect that says whether a figure is rising or falling.
CHANGE = "change"

OPINIONS = {"clean": 0, "emphasis": 1, "qualified": 2, "adverse": 3, "disclaimer": 3}
_TREND_YEARS = 3
_CHANGES = ((1, CHANGE, "一年变化"), (_TREND_YEARS, "trend", "三年变化"))
#: A longer record counts as this long, so that the count does not simply grow with the calendar.
_RECORD_YEARS = 6
#: An annual statement is partial if it has under this share of the figures of the one before.
_PARTIAL = 0.75
_HALF_A_YEAR = pd.Timedelta(days=185)


class _Accounts:
    """The cases' statements, numbered oldest first. Row -1 stands for none, and holds only unknowns."""

    def __init__(self, known: Known) -> None:
        rows = statements(known.snapshot).reset_index(drop=True)
        numbers = known.snapshot.nodes["Statement"].select_dtypes("number").columns
        filed = rows[numbers.difference(list(NODES["Statement"].properties), sort=False)].astype("float32")
        self.rows = rows[["head", "period_end", "months", "audit_opinion"]].copy()
        comparable = in_main_currency(rows, known.snapshot)
        del rows  # on a large graph, this is gigabytes
        self.filed = filed.columns[filed.notna().any()]
        figures, self.features = with_ratios(filed[self.filed], known.hidden)
        amounts = [name for name, feature in self.features.items() if feature.unit == "money"]
        figures.loc[~comparable, amounts] = np.nan
        self.values = {name: np.append(figures[name], [np.nan]).astype("float32") for name in figures}
        self._ids = known.cases["id"]
        self._annual = self.rows.loc[self.rows["months"].fillna(12) == 12, "head"]
        self._years_back = self._annual.groupby(self._annual).cumcount(ascending=False)
        self.last_year, self._year_before = self.annual(0), self.annual(1)
        counts = filed.count(axis="columns")[self._annual.index]
        partial = counts < _PARTIAL * counts.groupby(self._annual).shift()
        self._is_partial = np.append(partial.reindex(self.rows.index, fill_value=False), False)
        self._newest = self.rows.loc[~self._is_partial[:-1], "head"].drop_duplicates(keep="last")
        self.newest = self._by_case(self._newest)

    def annual(self, back: int) -> np.ndarray:
        """Each case's annual statement so many before its last."""
        return self._by_case(self._annual[self._years_back == back])

    def before_newest(self, years: int) -> np.ndarray:
        """Each case's statement nearest to so many years before its newest one."""
        ends = self.rows[["head", "period_end"]].reset_index(names="row")
        newest = ends.loc[self._newest.index].drop(columns="row")
        then = newest["period_end"] - pd.DateOffset(years=years)
        wanted = newest.assign(period_end=then.astype(ends["period_end"].dtype))
        found = pd.merge_asof(
            wanted, ends, on="period_end", by="head", direction="nearest", tolerance=_HALF_A_YEAR
        ).dropna()
        return self._by_case(found["head"].set_axis(found["row"].astype(int)))

    def interim(self, name: str) -> np.ndarray:
        """For which cases this figure comes from an interim statement."""
        has_it = ~np.isnan(self.values[name][self.newest])
        return (self.newest > self._annual_source(name)) & has_it & is_balance(self.features[name])

    def source(self, name: str) -> np.ndarray:
        """Each case's statement that gives this figure."""
        return np.where(self.interim(name), self.newest, self._annual_source(name))

    def a_year_behind(self, name: str) -> np.ndarray:
        """For which cases the last annual statement is a partial one without this figure."""
        return self._is_partial[self.last_year] & np.isnan(self.values[name][self.last_year])

    def years_on_record(self) -> np.ndarray:
        return self._annual.value_counts().reindex(self._ids, fill_value=0).to_numpy()

    def _annual_source(self, name: str) -> np.ndarray:
        return np.where(self.a_year_behind(name), self._year_before, self.last_year)

    def _by_case(self, firms: pd.Series) -> np.ndarray:
        """From one firm for each of some rows to one row for each case."""
        return pd.Series(firms.index, firms.array).reindex(self._ids, fill_value=-1).to_numpy()


@describes("Company")
def figures(known: Known) -> Columns:
    accounts = _Accounts(known)
    if accounts.rows.empty:
        return {}
    filings = np.array([accounts.annual(back) for back in range(max(known.years, _TREND_YEARS + 1) + 1)])
    before_interim = {years: accounts.before_newest(years) for years in (1, _TREND_YEARS)}
    columns = {}
    for name, feature in accounts.features.items():
        values, interim = accounts.values[name], accounts.interim(name)
        annual = np.where(accounts.a_year_behind(name), filings[1:], filings[:-1])
        columns[feature] = now = values[accounts.source(name)]
        for years, en, zh in () if is_plain_share(feature) else _CHANGES:
            then = values[np.where(interim, before_interim[years], annual[years])]
            if feature.unit == "money":
                relative = (now - then) / np.maximum(abs(now) + abs(then), 1)
                columns[feature.aspect(en, zh, unit="number")] = relative
            else:
                columns[feature.aspect(en, zh)] = now - then
        if has_record(feature):
            columns |= _record(feature, values[annual[:_TREND_YEARS]])
        for back in range(1, known.years if name in accounts.filed else 1):
            columns[earlier(feature, back)] = values[annual[back]]
    opinions = accounts.rows["audit_opinion"].map(OPINIONS).astype(float)
    columns[OPINION] = np.append(opinions, [np.nan])[accounts.last_year]
    columns[RECORD] = accounts.years_on_record().clip(max=_RECORD_YEARS)
    return {feature: pd.Series(values, known.cases.index) for feature, values in columns.items()}


def _record(profit: Feature, years: np.ndarray) -> dict[Feature, np.ndarray]:
    """From a measure of profit, ``[years, cases]``."""
    known = (~np.isnan(years)).sum(0)
    known = np.where(known, known, np.nan)
    return {
        profit.aspect("three-year mean", "三年均值"): np.nansum(years, 0) / known,
        profit.aspect("worst of three years", "三年最差"): np.fmin.reduce(years),
        profit.aspect("share of losses", "亏损年份占比", direction=1): (years < 0).sum(0) / known,
    }


def earlier(feature: Feature, years: int) -> Feature:
    """The same figure so many annual statements before the last."""
    return feature.aspect(f"lag_{years}", f"{years}年前", lag=years)


def periods(known: Known) -> pd.DataFrame:
    """For each case and each figure, the last day of the statement that gives it."""
    accounts = _Accounts(known)
    ends = np.append(accounts.rows["period_end"], np.datetime64("NaT", "s"))
    found = {}
    for name, values in accounts.values.items():
        rows = accounts.source(name)
        found[name] = ends[np.where(np.isnan(values[rows]), -1, rows)]
    return pd.DataFrame(found, known.cases.index)
