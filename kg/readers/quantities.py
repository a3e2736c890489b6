"""Money in yuan and rates as fractions, whichever way a column gives them."""

import pandas as pd

from kg.readers.cells import CellError
from kg.readers.headers import Header
from kg.readers.units import Unit

#: No firm or bond is this small in yuan, so a Chinese column of smaller figures has lost its unit.
_TOO_SMALL_FOR_YUAN = 1e5
_HUNDRED_MILLION = Unit(1e8)


def money_unit(
    values: pd.Series, header: Header, stated_elsewhere: set[Unit], *, of_bonds: bool
) -> Unit | None:
    """The unit of a column of money that states none, or None for plain yuan."""
    typical = values.abs().quantile(0.9)
    if not header.chinese or not 0 < typical < _TOO_SMALL_FOR_YUAN:
        return None
    if of_bonds and typical < 1000:
        return _HUNDRED_MILLION
    if len(stated_elsewhere) == 1:
        return next(iter(stated_elsewhere))
    row = values.first_valid_index()
    raise CellError(
        row,
        f"{values[row]:g} could be 元, 万元 or 亿元. Add the unit to the header, as in {header.name}(万元)",
    )


def rate_scale(values: pd.Series, header: Header, kind: str) -> float:
    """What turns a column of rates with no stated unit into fractions."""
    size = values.abs()
    if kind == "share":
        return 0.01 if size.max() > 1 else 1
    if kind == "coupon":
        # A cell formatted as 7% holds 0.07. No coupon is above 20%, and a whole file is never below 0.2%.
        return 0.01 if size.max() > 0.2 else 1
    if kind == "ratio":
        return 0.01 if size.median() > 2 else 1
    return 0.01 if header.chinese else 1


def check_range(values: pd.Series, kind: str, name: str) -> None:
    if kind == "share":
        wrong, problem = (values < 0) | (values > 1.0001), "is not a stake between 0 and 100%"
    else:
        wrong, problem = (values < 0) & (name in ("amount", "balance", "coupon")), "cannot be negative"
    if wrong.any():
        shown = values[wrong].iloc[0]
        raise CellError(
            wrong.idxmax(), f"{shown:.0%} {problem}" if kind == "share" else f"{shown:g} {problem}"
        )
