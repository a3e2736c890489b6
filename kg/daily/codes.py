"""Which bond a valuation's code means. That is asked anew each time, since the bond may be loaded later."""

import numpy as np
import pandas as pd

from kg.columns import positions


def bonds_of(keys: pd.Index, codes: pd.Series) -> pd.Series:
    """The id of each key's bond, if it has one. ``codes`` are the ids of the loaded bonds, by each code.

    A code without its market or its leading zeros finds its bond if only one fits.
    """
    places = positions(keys, codes.index)
    if len(unknown := np.flatnonzero(places < 0)):
        places[unknown] = _by_number(keys[unknown], codes)
    return pd.Series(codes.array.take(places, allow_fill=True), dtype="str")


def _by_number(keys: pd.Index, codes: pd.Series) -> np.ndarray:
    loaded = pd.DataFrame({"number": _numbers(codes.index), "bond": codes.array, "place": range(len(codes))})
    loaded["bare"] = _is_bare(codes.index)
    only = loaded.drop_duplicates(["number", "bond"]).drop_duplicates("number", keep=False)
    found = positions(_numbers(keys), only["number"])
    # 112061.SH is not 112061.SZ, but either may be the 112061 of a list that gives no markets.
    has_market = np.append(only["number"].isin(loaded.loc[~loaded["bare"], "number"]), True)[found]
    return np.where(_is_bare(keys) | ~has_market, np.append(only["place"], [-1])[found], -1)


def _numbers(codes: pd.Index) -> pd.Index:
    return codes.str.replace(r"^0*|\..*", "", regex=True)


def _is_bare(codes: pd.Index) -> np.ndarray:
    return ~np.asarray(codes.str.contains(".", regex=False))
