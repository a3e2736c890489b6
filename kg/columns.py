"""What pandas does slowly on columns of text."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def among(texts: pd.Series | pd.Index, others: pd.Series | pd.Index) -> np.ndarray:
    """``texts.isin(others)``.

    pandas turns each of ``others`` into a Python object first, at 8 s a million.
    """
    values, value_set = (pa.array(column, pa.large_string(), from_pandas=True) for column in (texts, others))
    return pc.is_in(values, value_set).to_numpy(zero_copy_only=False)
