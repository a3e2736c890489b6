"""What the neural models share: one network per fold, seeding, and storage."""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import nn

from embeddings.device import choose
from gnn import training
from gnn.network import Network
from risk.datasets.dataset import Dataset
from risk.datasets.splits import Fold
from risk.models.base import Folds, Model, Settings, State, out_of_fold


class NetworkSettings(Settings):
    #: The fewest steps per fold. Large samples get three passes.
    steps: int = Field(80, ge=1, le=1_000_000)
    batch_size: int = Field(512, ge=16, le=65_536)
    learning_rate: float = Field(0.007, gt=0, le=1)
    #: The ridge penalty on weights.
    penalty: float = Field(0.1, ge=0)
    #: How many times the learning rate falls.
    cycles: int = Field(1, ge=1)
    #: SMOTE fills rare classes up to this share of the largest.
    smote: float = Field(0.25, ge=0, le=1)


class NetworkModel(Model):
    """Subclasses keep what they learn besides weights in ``self.setup``, which is JSON-ready."""

    setup: dict[str, Any]
    networks: list[Network]

    @abstractmethod
    def prepare(self, data: Dataset) -> None:
        """Fit ``self.setup`` without looking at outcomes."""

    @abstractmethod
    def network(self) -> Network:
        """A new network."""

    @abstractmethod
    def loader(self, data: Dataset) -> training.Loader:
        """Gives the exact batches for predicting."""

    def training_loader(self, data: Dataset) -> tuple[training.Loader, training.Loader]:
        """The loaders for training and for predicting. If they are one, its batches are kept."""
        exact = self.loader(data)
        return exact, exact

    @property
    def torch_device(self) -> torch.device:
        return choose(self.device)

    def tensor(self, array: Any) -> torch.Tensor:
        return torch.as_tensor(np.require(array, requirements="W"), device=self.torch_device)

    def fit(self, data: Dataset, folds: list[Fold]) -> np.ndarray:
        names = training.Schedule.__dataclass_fields__
        schedule = training.Schedule(**{name: getattr(self.settings, name) for name in names})
        self.setup = {"classes": len(data.classes)}
        self.networks, predictions = [], []
        with torch.random.fork_rng([self.torch_device] if self.torch_device.type == "cuda" else []):
            self.prepare(data)
            load, exact = self.training_loader(data)
            for number, fold in enumerate(folds):
                torch.manual_seed(self.seed * len(folds) + number)
                network = self.network().to(self.torch_device)
                train, held = map(self.tensor, fold)
                y = self.tensor(data.y)
                training.fit(network, load, y, train=train, valid=held, schedule=schedule, keep=load is exact)
                self.networks.append(network)
                predictions.append(training.predict([network], exact, held).cpu().numpy())
        return out_of_fold(folds, predictions).astype(float)

    def predict(self, data: Dataset, folds: Folds) -> np.ndarray:
        cases = self.tensor(np.arange(len(data)))
        networks = [self.networks[fold] for fold in folds]
        return training.predict(networks, self.loader(data), cases).cpu().numpy().astype(float)

    def state(self) -> State:
        weights = nn.ModuleList(self.networks).state_dict()
        arrays = {name: tensor.cpu().numpy() for name, tensor in weights.items()}
        return {"setup": self.setup, "networks": len(self.networks)}, arrays

    def restore(self, values: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.setup = values["setup"]
        self.networks = [self.network().to(self.torch_device).eval() for _ in range(values["networks"])]
        nn.ModuleList(self.networks).load_state_dict({name: self.tensor(a) for name, a in arrays.items()})
