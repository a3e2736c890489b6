"""CorpTree: each firm is a tree over its indicators, classified by GraphSAGE with TopK pooling."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnn.network import Network, reset


class Trees(NamedTuple):
    """A batch of firms."""

    #: ``[firms, indicators, years]``
    series: Tensor
    #: ``[firms, indicators]``: each vertex's parent. The root is its own.
    parent: Tensor


def similarity(series: Tensor) -> Tensor:
    """The cosine of the angle between every two of a firm's series; 0 beside an all-zero series."""
    unit = F.normalize(series, dim=2)
    return unit @ unit.mT


def spanning_trees(series: Tensor, max_degree: int = 7) -> Trees:
    """Every firm's maximum spanning tree at once, by Prim's rule, passing over vertices that are full."""
    weight = similarity(series)
    firms, size, _ = weight.shape
    firm = torch.arange(firms, device=series.device)
    parent = torch.zeros(firms, size, dtype=torch.long, device=series.device)
    degree = torch.zeros_like(parent)
    joined = (torch.arange(size, device=series.device) == 0).repeat(firms, 1)
    for _ in range(size - 1):
        allowed = (joined & (degree < max_degree))[:, :, None] & ~joined[:, None, :]
        best = torch.where(allowed, weight, -2).flatten(1).argmax(1)
        old, new = best // size, best % size
        parent[firm, new] = old
        joined[firm, new] = True
        degree[firm, old] += 1
        degree[firm, new] += 1
    return Trees(series, parent)


class SagePool(nn.Module):
    """``h = ReLU(W_1 h_i + W_2 mean_j h_j)``, then the top vertices by ``y = h p / |p|``, times ``tanh y``.

    The trees are small and all one size, so dense products are quicker than scattering over edges.
    """

    def __init__(self, inputs: int, width: int, *, ratio: float) -> None:
        super().__init__()
        self.ratio = ratio
        self.root = nn.Linear(inputs, width, bias=False)
        self.neighbours = nn.Linear(inputs, width)
        self.projection = nn.Parameter(torch.rand(width))

    def reset_parameters(self) -> None:
        reset(self.root, self.neighbours)
        nn.init.uniform_(self.projection)

    def forward(self, x: Tensor, adjacency: Tensor) -> tuple[Tensor, Tensor]:
        """``x [firms, vertices, inputs]`` and ``adjacency [firms, vertices, vertices]``, for those kept."""
        mean = adjacency @ x / adjacency.sum(2, keepdim=True).clamp(min=1)
        x = F.relu(self.root(x) + self.neighbours(mean))
        score, kept = (x @ F.normalize(self.projection, dim=0)).topk(math.ceil(self.ratio * x.shape[1]))
        choose = F.one_hot(kept, x.shape[1]).to(x.dtype)
        return choose @ x * score.tanh()[..., None], choose @ adjacency @ choose.mT


class CorpTree(Network):
    """A vertex is its series beside a learnt vector for its indicator. Three read-outs are averaged."""

    def __init__(
        self,
        *,
        indicators: int,
        years: int,
        classes: int,
        width: int = 32,
        vector: int = 24,
        ratio: float = 0.8,
    ) -> None:
        super().__init__(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, classes))
        self.indicator = nn.Parameter(torch.randn(indicators, vector))
        self.layers = nn.ModuleList(
            SagePool(inputs, width, ratio=ratio) for inputs in (years + vector, width, width)
        )

    def reset_parameters(self) -> None:
        super().reset_parameters()
        nn.init.normal_(self.indicator)

    def forward(self, series: Tensor, parent: Tensor) -> Tensor:
        """Logits ``[firms, classes]``, for the two parts of :class:`Trees`."""
        return self.logits(Trees(series, parent))

    def hidden(self, trees: Trees) -> Tensor:
        x = torch.cat([trees.series, self.indicator.expand(len(trees.series), -1, -1)], dim=2)
        upward = F.one_hot(trees.parent, x.shape[1]).to(x.dtype)
        upward[:, 0] = 0
        adjacency, readouts = upward + upward.mT, []
        for layer in self.layers:
            x, adjacency = layer(x, adjacency)
            readouts.append(x.mean(1))
        return torch.stack(readouts).mean(0)
