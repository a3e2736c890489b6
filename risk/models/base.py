"""The contract that every model keeps."""

import copy
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors.numpy import load_file, save_file

from kg.errors import InputError
from kg.language import joined, retold, t
from risk.datasets.dataset import Dataset
from risk.datasets.splits import Fold

#: JSON-ready values, and arrays.
State = tuple[dict[str, Any], dict[str, np.ndarray]]
#: The numbers of some folds.
Folds = Sequence[int]


class Settings(BaseModel):
    """A model's options, which `kg-train --set` changes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    #: The model is fitted once per fold, and predicts with all of those fits.
    folds: int = Field(5, ge=2, le=20)


class Model(ABC):
    """Predictions are logits ``[cases, classes]``, not yet calibrated."""

    Options: ClassVar[type[Settings]] = Settings
    #: Whether it reads ties and features of other firms.
    uses_graph: ClassVar[bool] = True
    #: The years of statements that it needs as separate columns.
    years: ClassVar[int] = 1

    def __init__(self, name: str, settings: Mapping[str, Any], *, seed: int, device: str) -> None:
        self.name = name
        self._configure(settings, seed, device)

    def configured(self, settings: Mapping[str, Any], *, seed: int, device: str) -> Self:
        """The same kind of model, to be fitted anew with other settings."""
        other = self.fresh()
        other._configure(settings, seed, device)
        return other

    def fresh(self) -> Self:
        """A copy to fit. Fitting replaces all that was learnt, and changes none of it in place."""
        return copy.copy(self)

    @property
    def hops(self) -> int:
        """How many steps from a case the parties that it reads can be."""
        return getattr(self.settings, "depth", 1)

    @property
    def learnt_from_graph(self) -> bool:
        """Once it is fitted: whether it might be another model if its cases had had no graph."""
        return True

    @abstractmethod
    def fit(self, data: Dataset, folds: list[Fold]) -> np.ndarray:
        """Learn once for each fold, and return each case's prediction from the fold that held it out."""

    @abstractmethod
    def predict(self, data: Dataset, folds: Folds) -> np.ndarray:
        """By the fits of these ``folds`` together, for any cases, including firms that training never saw."""

    @abstractmethod
    def state(self) -> State:
        """All that was learnt."""

    @abstractmethod
    def restore(self, values: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        """The reverse of :meth:`state`."""

    def members(self, data: Dataset, folds: Folds) -> dict[str, np.ndarray]:
        """For a combined model, each member's own probabilities."""
        return {}

    def tables(self, data: Dataset) -> dict[str, pd.DataFrame]:
        """What the model can show of its workings on these cases."""
        return {}

    def measures(self, data: Dataset) -> dict[str, float]:
        """Further measures on held-out cases."""
        return {}

    def user_code(self) -> list[str]:
        """The ``module:name`` of all that loading the saved model must import from outside this package."""
        return []

    def write_files(self, folder: Path) -> None:  # noqa: B027
        """Save what :meth:`state` cannot hold."""

    def read_files(self, folder: Path) -> None:  # noqa: B027
        """The reverse of :meth:`write_files`, after :meth:`restore`."""

    def save(self, folder: Path) -> None:
        folder.mkdir()
        self.write_files(folder)
        values, arrays = self.state()
        header = {
            "class": f"{type(self).__module__.rpartition('.')[2]}:{type(self).__name__}",
            "name": self.name,
            "settings": self.settings.model_dump(),
            "seed": self.seed,
            "state": values,
        }
        (folder / "model.json").write_text(json.dumps(header, ensure_ascii=False), encoding="utf-8")
        contiguous = {name: array.copy(order="C") for name, array in arrays.items()}
        save_file(contiguous, folder / "model.safetensors")

    @classmethod
    def load(cls, folder: Path, device: str) -> Self:
        header = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        model = cls(header["name"], header["settings"], seed=header["seed"], device=device)
        model.restore(header["state"], load_file(folder / "model.safetensors"))
        model.read_files(folder)
        return model

    def _configure(self, settings: Mapping[str, Any], seed: int, device: str) -> None:
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
            raise InputError(t("Unknown device {device!r}. Choose auto, cpu, cuda or cuda:N.", device=device))
        self.seed, self.device = seed, device
        try:
            self.settings: Any = self.Options(**settings)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(
                t(
                    "Correct the setting {setting} of {model}: {problem}. Its settings are {settings}.",
                    setting=".".join(map(str, problem["loc"])),
                    model=self.name,
                    problem=retold(problem["msg"]),
                    settings=joined(self.Options.model_fields),
                )
            ) from None


def out_of_fold(folds: list[Fold], predictions: list[np.ndarray]) -> np.ndarray:
    """The folds' predictions for their held-out rows, in the order of the cases."""
    return np.concatenate(predictions)[np.argsort(np.concatenate([held for _, held in folds]))]


def log_of(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities.clip(1e-7))
