"""The credit graph in Neo4j: load files, ask questions, take as-of snapshots.

Importing this package is cheap. Neo4j's driver and pandas load at the first ``connect()``.
"""

from __future__ import annotations

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from kg.errors import CreditGraphError

if TYPE_CHECKING:
    from kg.graph import Graph
    from kg.history import History
    from kg.snapshot import Snapshot

__all__ = ["CreditGraphError", "Graph", "History", "Snapshot", "connect"]


def connect(home: str | PathLike[str] | None = None) -> Graph:
    """Open the workspace ``home`` (default ``KG_HOME``), on ``NEO4J_URI`` or else on its own local server."""
    from kg.graph import Graph
    from kg.workspace import find_home

    return Graph(find_home(home))


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(f"kg.{name.lower()}"), name)
    raise AttributeError(f"module 'kg' has no attribute {name!r}")
