"""Tasks, models, validation and runs. Names load on first use, so that browsing runs needs no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from risk.datasets.building import dataset
    from risk.training import evaluate, fit, train

__all__ = ["dataset", "evaluate", "fit", "train"]


def __getattr__(name: str) -> Any:
    if name in ("embedding", "predictor", "reports", "runs", "scene"):
        return import_module(f"{__name__}.{name}")
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("risk.datasets.building" if name == "dataset" else "risk.training"), name)
