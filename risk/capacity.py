"""What training takes of memory, and how many neighbours a batch can hold."""

from collections.abc import Callable

from kg.errors import InputError
from kg.language import t

#: A risk model's peak bytes for each element of the graph.
_BYTES = {"relationships": 300, "statements": 800, "firms": 4000}
#: Each further step of a network's depth keeps more of the ties among parties, in every cohort.
_BYTES_A_RELATIONSHIP_AND_STEP = 100
LIBRARIES = 700_000_000
#: Past this many edges a batch is slow even where it fits.
_MOST_EDGES_PER_BATCH = 200_000
_FANOUTS = (10, 5, 2, 1)


def training_bytes(hops: int) -> dict[str, int]:
    """For each element of the graph, with a model that reads so many steps around a case."""
    return _BYTES | {"relationships": _BYTES["relationships"] + (hops - 1) * _BYTES_A_RELATIONSHIP_AND_STEP}


def choose_fanout(
    edges: Callable[..., int], *, batches: int, width: int, features: int, free: int
) -> int | None:
    """None if whole neighbourhoods fit, else the most neighbours of each kind to draw.

    ``edges(fanout=...)`` is the size of one batch. Whole batches are all kept; sampled ones are not.
    """
    kept, working = 4 * features + 150, 4 * 20 * width
    whole = edges(fanout=None)
    if whole <= _MOST_EDGES_PER_BATCH and whole * (batches * kept + working) <= free / 4:
        return None
    for fanout in _FANOUTS:
        size = edges(fanout=fanout)
        if size * (kept + working) <= free / 2 and (size <= _MOST_EDGES_PER_BATCH or fanout == 1):
            return fanout
    raise InputError(
        t(
            "Even a sampled batch needs about {needed:.1f} GB, and {free:.1f} GB is free. "
            "Lower batch_size, width or depth with --set.",
            needed=2 * size * (kept + working) / 1000000000.0,
            free=free / 1000000000.0,
        )
    )
