"""The current runs: those whose results are on the nodes. ``risk.runs.current`` opens one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cypher import statement

if TYPE_CHECKING:
    from kg.store.connection import Store


def current_run_ids(store: Store) -> dict[tuple[str, str], str]:
    """The id of the current run for each node label and written property, such as ``("Company", "pd")``."""
    return {(row["label"], row["property"]): row["run"] for row in store.read(statement("runs/current"))}
