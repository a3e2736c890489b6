"""The models by name. Each is imported only when asked for, so that trees load without torch."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from kg.errors import InputError

if TYPE_CHECKING:
    from risk.models.base import Model

MODELS = {
    "auto": "auto:Auto",
    "rgcn-bkg": "graph_networks:RgcnBkg",
    "crgnn": "graph_networks:Crgnn",
    "corptree": "corptree:CorpTreeModel",
    "iowa": "iowa:Iowa",
    "gbdt": "gbdt:Gbdt",
    "forest": "forest:Forest",
    "logistic": "logistic:Logistic",
    "agency": "logistic:Agency",
}
EMBEDDING_MODELS = ("transe", "transh", "transd")


def create(
    name: str, settings: Mapping[str, Any] | None = None, *, seed: int = 0, device: str = "cpu"
) -> "Model":
    """An untrained model, with ``settings`` in place of its defaults."""
    if name not in MODELS:
        raise InputError(f"Unknown model {name!r}. Choose from {', '.join([*MODELS, *EMBEDDING_MODELS])}.")
    module, _, kind = MODELS[name].partition(":")
    return getattr(import_module(f"{__name__}.{module}"), kind)(
        name, settings or {}, seed=seed, device=device
    )
