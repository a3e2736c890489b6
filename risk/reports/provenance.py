"""What a report must say about its data before anything else."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kg.sample import PREFIX
from kg.store import ledger

if TYPE_CHECKING:
    from kg.graph import Graph

GENERATED = "Generated data: these firms and figures are invented."


def warnings(graph: Graph) -> list[str]:
    """:data:`GENERATED`, if the sample market is loaded."""
    return (
        [GENERATED] if any(source.name.startswith(PREFIX) for source in ledger.sources(graph.store)) else []
    )
