"""Whether a job fits in memory, worked out before it starts.

Each job's bytes per element are measured on generated markets (docs/benchmarks/scale.md).
"""

from collections.abc import Mapping

import psutil

from cypher import statement
from kg.errors import InputError
from kg.store.connection import Store


def free_memory() -> int:
    return psutil.virtual_memory().available


def require_room(job: str, needed: float, advice: str = "load fewer files") -> None:
    """Refuse a job that needs more bytes than are free."""
    if needed > (free := free_memory()):
        raise InputError(
            f"{job} needs about {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free. "
            f"Free some memory, {advice}, or use a larger machine."
        )


def graph_size(store: Store) -> dict[str, int]:
    """The numbers of ``nodes``, ``relationships``, ``firms`` and ``statements``."""
    return store.read(statement("store/size"))[0].data()


def graph_bytes(size: Mapping[str, int], each: Mapping[str, int]) -> int:
    return sum(size[name] * amount for name, amount in each.items())


def require_room_for_graph(store: Store, job: str, each: Mapping[str, int]) -> None:
    """``each`` has the job's bytes for each element that :func:`graph_size` counts."""
    size = graph_size(store)
    require_room(f"{job} {size['relationships']:,} relationships", graph_bytes(size, each))
