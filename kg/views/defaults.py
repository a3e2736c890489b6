"""Who has defaulted, and when."""

import pandas as pd

from kg.snapshot import Snapshot
from kg.views.tables import joined


def defaults(snapshot: Snapshot, label: str = "Company") -> pd.DataFrame:
    """Every default of a firm or a bond, oldest first, with its id in ``head``, ``date`` and ``kind``."""
    events = joined(snapshot, label, "DEFAULTED", "DefaultEvent")
    return events.sort_values("date", kind="stable", ignore_index=True)


def first_defaults(snapshot: Snapshot, label: str = "Company") -> pd.DataFrame:
    """The ``date`` and ``kind`` of the first default, by id, for those that have one."""
    return defaults(snapshot, label).drop_duplicates("head").set_index("head")[["date", "kind"]]
