"""CRGNN (Wei, Liang, Zhao, Zhuang and Ren, 2024, doi:10.7544/issn1000-1239.202440126)."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from gnn.crgnn_conv import Ablation, CRGNNConv
from gnn.graph_network import GraphNetwork


class CRGNN(GraphNetwork):
    """Own risk ``ReLU(Norm(H W + b))`` (equation 1), the neighbours' risk, and logits (equation 17).

    ``H`` is a node's features beside its one-hot token. The norm is per node, so that a score does
    not depend on the rest of its batch. The fusion layer serves as the perceptron's hidden one.
    The ``shared`` arguments are those of :class:`GraphNetwork`.
    """

    def __init__(
        self,
        *,
        tokens: int = 0,
        depth: int = 1,
        without: Ablation | None = None,
        beta: float | None = None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.from_token = _Tokens(1 + tokens, self.width)
        self.norm = nn.LayerNorm(self.width)
        self.layers = nn.ModuleList(
            CRGNNConv(self.width, self.num_relations, edge_dim=self.edge_dim, without=without, beta=beta)
            for _ in range(depth)
        )

    def start(self, x: Tensor, token: Tensor) -> Tensor:
        return F.relu(self.norm(x + self.from_token(token)))

    def activate(self, x: Tensor) -> Tensor:
        """The layer ends in its own ReLU."""
        return x


class _Tokens(nn.Embedding):
    """Starts small beside the projected features."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=0.1)
