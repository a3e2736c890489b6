"""Looking for inputs that give the outcomes of some cases away."""

from dataclasses import replace

import pandas as pd

from kg.dated import each_at
from kg.findings import Finding
from kg.history import History
from kg.leaks import leaks
from kg.schema import RELATIONS
from kg.snapshot import Snapshot
from risk.tasks import Task


def case_leaks(history: History, snapshot: Snapshot, cases: pd.DataFrame, task: Task) -> list[Finding]:
    """The inputs that give the outcomes of these cases away, of the nodes themselves or of their issuers."""
    if len(task.classes) > 2 or cases.empty:
        return []
    today, found = pd.Timestamp(snapshot.as_of), []
    cases = cases.fillna({"date": today})
    for label, key in {"Company": "group", task.node: "id"}.items():
        nodes = cases.groupby(key).agg(y=("y", "max"), date=("date", "max"))
        known, ids = snapshot, nodes.index
        if (nodes["date"] < today).any():
            # Later facts could mask a leak, or look like one, so each node is seen as on its last case's day.
            copies = each_at(history, label, nodes.reset_index(names="id"), RELATIONS)
            known, ids = replace(copies, findings=snapshot.findings), copies.nodes[label].index[: len(nodes)]
        found += leaks(known, label, nodes["y"].set_axis(ids) == 1)
    return [leak for leak in found if leak.subject not in task.gives_away]
