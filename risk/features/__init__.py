"""From a snapshot to a table with a row per case.

A column is named ``factor`` or ``factor:aspect``: ``debt_ratio``, ``debt_ratio:change`` and
``debt_ratio:peer_rank`` are one factor. Text columns are categories. NaN is unknown.
"""

from collections.abc import Sequence

import pandas as pd

#: The factor of every column that is computed from ties to other firms and persons.
TIES = "ties"


def factor_of(column: str) -> str:
    return column.partition(":")[0]


def from_graph(column: str) -> bool:
    """Whether a column depends on other firms, through ties or as peers."""
    return factor_of(column) == TIES or ":peer_" in column


def is_lag(column: str) -> bool:
    """Whether a column is an earlier year of an indicator."""
    return ":lag_" in column


def aligned(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """``table`` with just these columns. One that it lacks is unknown, or zero if it is a count."""
    table = table.reindex(columns=columns)
    return table.fillna({column: 0 for column in columns if column.endswith("count")})
