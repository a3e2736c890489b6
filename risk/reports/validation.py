"""A validator's tables. Cases have ``cohort``, ``id``, ``y``, ``pd`` and ``flagged``."""

import numpy as np
import pandas as pd

from risk.reports.profiles import DAYS_A_MONTH

#: Stands in for an empty band's share, whose logarithm the index would otherwise need.
_LEAST_SHARE = 1e-4


def psi(expected: pd.Series, actual: pd.Series) -> float:
    """The population stability index of ``actual`` over the tenths of ``expected``."""
    limits = np.unique(np.quantile(expected, np.arange(1, 10) / 10))
    before, after = (
        np.maximum(
            np.bincount(np.searchsorted(limits, scores), minlength=len(limits) + 1) / len(scores),
            _LEAST_SHARE,
        )
        for scores in (expected, actual)
    )
    return float(((after - before) * np.log(after / before)).sum())


def is_surprise(defaults: int, expected: float) -> bool:
    """Whether the count lies outside the 99% Poisson range of the ``expected`` count."""
    from scipy.stats import poisson

    low, high = poisson.interval(0.99, expected)
    return not low <= defaults <= high


def rate_intervals(defaults: pd.Series, cases: pd.Series) -> tuple[list[float], list[float]]:
    """The lower and the upper ends of each default rate's exact 95% interval."""
    from scipy.stats import binomtest

    intervals = [binomtest(int(k), int(n)).proportion_ci() for k, n in zip(defaults, cases, strict=True)]
    return [each.low for each in intervals], [each.high for each in intervals]


def deciles(cases: pd.DataFrame) -> pd.DataFrame:
    """Outcomes by tenth of each cohort's own scores, the riskiest first."""
    place = cases.groupby("cohort")["pd"].rank(ascending=False, method="first") - 1
    decile = (place * 10 // cases.groupby("cohort")["pd"].transform("size") + 1).astype(int).rename("decile")
    table = cases.groupby(decile).agg(
        cases=("y", "size"), defaults=("y", "sum"), mean_pd=("pd", "mean"), default_rate=("y", "mean")
    )
    table["lift"] = table["default_rate"] / cases["y"].mean()
    table["captured"] = table["defaults"].cumsum() / cases["y"].sum()
    return table.reset_index()


def months_of_warning(defaults: pd.DataFrame, flags: pd.DataFrame) -> pd.Series:
    """For ``defaults`` (``id``, ``event_date``): how long each had been flagged without a break.

    ``flags`` has a row for each firm and a column for each review, in date order. A firm that was not
    flagged at the last review before its default had no warning.
    """

    def warning(firm: str, event: pd.Timestamp) -> float:
        reviews = flags.loc[firm, flags.columns < event][::-1]
        unbroken = reviews.index[reviews.cummin()]
        return (event - unbroken[-1]).days / DAYS_A_MONTH if len(unbroken) else 0.0

    return pd.Series(map(warning, defaults["id"], defaults["event_date"]), defaults.index, dtype=float)
