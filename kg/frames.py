"""The part of a snapshot that its own exports need, so that they need not import it."""

from collections.abc import Mapping
from datetime import date
from typing import Protocol

import pandas as pd

from kg.schema import EdgeType


class Frames(Protocol):
    """See ``kg.snapshot.Snapshot``."""

    @property
    def as_of(self) -> date: ...

    @property
    def nodes(self) -> Mapping[str, pd.DataFrame]: ...

    @property
    def edges(self) -> Mapping[EdgeType, pd.DataFrame]: ...
