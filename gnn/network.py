"""What the trainer asks of a network, and a wrapper that makes any PyG module one."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData


class Network(nn.Module, ABC):
    """Two parts, so that SMOTE can work between them. The last layer of ``head`` has a bias per class."""

    def __init__(self, *head: nn.Module) -> None:
        super().__init__()
        self.head = nn.Sequential(*head)

    @abstractmethod
    def hidden(self, batch: Any) -> Tensor:
        """``[cases, width]``: what ``head`` turns into logits."""

    def logits(self, batch: Any) -> Tensor:
        """``[cases, classes]``"""
        return self.head(self.hidden(batch))

    def reset_parameters(self) -> None:
        reset(*self.children())


class Wrapped(Network):
    """A module whose ``forward(x_dict, edge_index_dict)`` gives logits for the nodes of the cases' type.

    It is also given ``edge_attr_dict`` if it has a parameter of that name. With two classes, one logit
    per node is enough. The wrapper adds an offset per class, which training starts at the base rates.
    """

    def __init__(self, module: nn.Module, classes: int) -> None:
        super().__init__(_Offset(classes))
        self.module, self.classes = module, classes
        self.reads_edge_attr = "edge_attr_dict" in inspect.signature(module.forward).parameters

    def hidden(self, batch: HeteroData) -> Tensor:
        ((node_type, cases),) = batch.batch_size_dict.items()
        extras = {"edge_attr_dict": collect(batch, "edge_attr")} if self.reads_edge_attr else {}
        out = self.module(batch.x_dict, collect(batch, "edge_index"), **extras)

        nodes = batch[node_type].num_nodes
        shape = tuple(out.shape) if isinstance(out, Tensor) else None
        if self.classes == 2 and shape in ((nodes,), (nodes, 1)):
            return F.pad(out.reshape(nodes, 1)[:cases], (1, 0))
        if shape != (nodes, self.classes):
            found = f"a {type(out).__name__}" if shape is None else f"shape {list(shape)}"
            raise ValueError(
                f"{type(self.module).__name__}.forward must return logits of shape [{nodes}, {self.classes}],"
                f" a row for each {node_type} node, and returned {found}."
            )
        return out[:cases]


class _Offset(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(classes))

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.bias)

    def forward(self, logits: Tensor) -> Tensor:
        return logits + self.bias


def collect(batch: HeteroData, name: str) -> dict[Any, Any]:
    """The attribute ``name`` of every type that has it. There may be none."""
    return batch.collect(name, allow_empty=True)


def reset(*modules: nn.Module) -> None:
    """Draw new parameters for these modules, or for the modules inside those that are only containers."""
    for module in modules:
        if reset_parameters := getattr(module, "reset_parameters", None):
            reset_parameters()
        else:
            reset(*module.children())
