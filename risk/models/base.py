"""The contract that every model keeps."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors.numpy import load_file, save_file

from kg.errors import InputError
from risk.inputs import Inputs
from risk.models import create
from risk.sample import Fold, Sample

#: JSON-ready values, and arrays.
State = tuple[dict[str, Any], dict[str, np.ndarray]]


class Settings(BaseModel):
    """A model's options, which `kg-train --set` changes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    #: The model is fitted once per fold, and predicts with all of those fits.
    folds: int = Field(5, ge=2, le=20)


class Model(ABC):
    """Predictions are logits ``[cases, classes]``, not yet calibrated."""

    Options: ClassVar[type[Settings]] = Settings
    #: Whether it reads links and features of other firms.
    uses_graph: ClassVar[bool] = True
    #: The years of statements that it needs as separate columns.
    years: ClassVar[int] = 1

    def __init__(self, name: str, settings: Mapping[str, Any], *, seed: int, device: str) -> None:
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
            raise InputError(f"Unknown device {device!r}. Choose auto, cpu, cuda or cuda:N.")
        self.name, self.seed, self.device = name, seed, device
        try:
            self.settings: Any = self.Options(**settings)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(
                f"Correct the setting {'.'.join(map(str, problem['loc']))} of {name}: {problem['msg']}. "
                f"Its settings are {', '.join(self.Options.model_fields)}."
            ) from None

    @property
    def hops(self) -> int:
        """How many steps from a case the nodes that it reads can be."""
        return getattr(self.settings, "depth", 1)

    @abstractmethod
    def fit(self, sample: Sample, folds: list[Fold]) -> np.ndarray:
        """Learn, and return each case's prediction from the fold that held it out."""

    @abstractmethod
    def predict(self, inputs: Inputs) -> np.ndarray:
        """Any cases of any snapshot, including firms that training never saw."""

    @abstractmethod
    def state(self) -> State:
        """All that was learnt."""

    @abstractmethod
    def restore(self, values: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        """The reverse of :meth:`state`."""

    def members(self, inputs: Inputs) -> dict[str, np.ndarray]:
        """For a combined model, each member's own probabilities."""
        return {}

    def tables(self, inputs: Inputs, ids: pd.Index) -> dict[str, pd.DataFrame]:
        """What the model can show of its workings on these cases."""
        return {}

    def findings(self, sample: Sample) -> dict[str, float]:
        """Further measures on held-out cases."""
        return {}

    def fresh(self) -> "Model":
        """An untrained model with the same settings."""
        return type(self)(self.name, self.settings.model_dump(), seed=self.seed, device=self.device)

    def save(self, folder: Path) -> None:
        values, arrays = self.state()
        folder.mkdir()
        header = {
            "name": self.name,
            "settings": self.settings.model_dump(),
            "seed": self.seed,
            "state": values,
        }
        (folder / "model.json").write_text(json.dumps(header, ensure_ascii=False), encoding="utf-8")
        save_file(
            {name: array.copy(order="C") for name, array in arrays.items()}, folder / "model.safetensors"
        )

    def read(self, folder: Path, values: dict[str, Any]) -> None:
        """The reverse of :meth:`save`, for a model made from its header."""
        self.restore(values, load_file(folder / "model.safetensors"))

    @staticmethod
    def load(folder: Path, device: str = "cpu") -> "Model":
        header = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        model = create(header["name"], header["settings"], seed=header["seed"], device=device)
        model.read(folder, header["state"])
        return model


def out_of_fold(folds: list[Fold], predictions: list[np.ndarray]) -> np.ndarray:
    """The folds' predictions for their held-out rows, in the sample's order."""
    return np.concatenate(predictions)[np.argsort(np.concatenate([held for _, held in folds]))]


def log_of(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities.clip(1e-7))
