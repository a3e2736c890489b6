"""Vectors for nodes that were loaded after training."""

import time
from dataclasses import replace
from datetime import date

import pandas as pd

from kg.graph import Graph
from risk import runs
from risk.embedding.current import current_run
from risk.embedding.facts import Facts
from risk.embedding.trained import Trained


def place_new(graph: Graph, as_of: date | str | None = None) -> pd.Index:
    """Give each new node a vector from its links, and write it back. Returns their ``Label:id``.

    Trained vectors stay as they are. The result is a new run that names its parent, unless nothing is new.
    """
    started = time.perf_counter()
    parent = current_run(graph)
    history = graph.history()
    snapshot = history.at(max(history.last_known, parent.as_of) if as_of is None else as_of)
    before = Trained.load(parent)
    after, _, _ = before.meet(Facts.of(snapshot))
    new = after.entities[len(before.entities) :]
    if len(new):
        run = replace(
            parent,
            as_of=max(snapshot.as_of, parent.as_of),
            fingerprint=snapshot.fingerprint(),
            settings={**parent.settings, "parent": parent.id, "nodes": len(after.entities)},
            seconds={"total": time.perf_counter() - started},
            notes=(
                *parent.notes,
                f"{len(new)} new nodes were added to run {parent.id}, whose metrics these are.",
            ),
        )
        tables = {name: parent.table(name) for name in parent.tables() if name not in ("scores", "entities")}
        runs.publish(graph, after.save(graph.home, run, tables))
    return new
