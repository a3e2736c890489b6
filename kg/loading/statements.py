"""One firm's report on one period, when several files tell of it."""

import pandas as pd

from kg.columns import among


def with_true_dates(claims: pd.DataFrame, statement: str) -> pd.DataFrame:
    """``claims`` with a report's deadline replaced by the day on which any file says that it came out.

    ``statement`` is the column that names the report. A ``bare`` claim gives only that day, and is dropped.
    """
    due, stated = (claims["due"].eq(value).fillna(False).astype(bool) for value in (True, False))
    if due.any() and stated.any():
        published = claims[stated].groupby(statement)["known_from"].min()
        true_dates = pd.Series(published.reindex(claims[statement]).array, index=claims.index)
        claims = claims.assign(known_from=true_dates.where(due).fillna(claims["known_from"]))
    return claims[claims["bare"].isna()]


def of_one_basis(claims: pd.DataFrame) -> pd.DataFrame:
    """Figures that do not compare never share a statement: the consolidated ones in yuan come first."""
    parent = claims["basis"].notna()
    if parent.any():
        claims = claims[~(parent & among(claims["uid"], claims.loc[~parent, "uid"]))]
    in_yuan = claims["currency"] == "CNY"
    foreign = claims["currency"].notna() & ~in_yuan
    if foreign.any():
        claims = claims[~(foreign & among(claims["uid"], claims.loc[in_yuan, "uid"]))]
    return claims.assign(currency=claims["currency"].mask(in_yuan))
