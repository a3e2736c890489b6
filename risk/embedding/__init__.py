"""Train, compare and use embeddings. Names load on first use, so that ``similar`` needs no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from risk.embedding.links import missing_links
    from risk.embedding.names import is_embedding_model
    from risk.embedding.newcomers import place_new
    from risk.embedding.similarity import similar
    from risk.embedding.trained import Trained
    from risk.embedding.training import compare, train_embedding

__all__ = [
    "Trained",
    "compare",
    "is_embedding_model",
    "missing_links",
    "place_new",
    "similar",
    "train_embedding",
]

_MODULES = {
    "Trained": "trained",
    "compare": "training",
    "is_embedding_model": "names",
    "missing_links": "links",
    "place_new": "newcomers",
    "similar": "similarity",
    "train_embedding": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
