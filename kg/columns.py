"""What pandas does slowly on columns of text: it turns each value into a Python object first."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Texts: TypeAlias = pd.Series | pd.Index | Sequence[str]


def among(texts: Texts, others: Texts) -> np.ndarray:
    """``texts.isin(others)``."""
    return pc.is_in(_arrow(texts), _arrow(others)).to_numpy(zero_copy_only=False)


def positions(texts: Texts, known: Texts) -> np.ndarray:
    """``pd.Index(known).get_indexer(texts)``: the place of each of ``texts`` in ``known``, or -1."""
    return np.array(pc.index_in(_arrow(texts), _arrow(known)).fill_null(-1), "int64")


def labels_of(uids: pd.Series | pd.Index) -> pd.Series:
    """The ``Label`` of each ``Label:id``."""
    return pd.Series(uids.str.replace(r"(?s):.*", "", regex=True))


def _arrow(texts: Texts) -> pa.Array | pa.ChunkedArray:
    return pa.array(pd.array(texts, "str", copy=False), pa.large_string())
