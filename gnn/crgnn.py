"""CRGNN (Wei, Liang, Zhao, Zhuang and Ren, 2024, doi:10.7544/issn1000-1239.202440126)."""

import torch.nn.functional as F
from torch import Tensor, nn

from gnn.contagion import Ablation, Contagion
from gnn.neighbourhood import Batch
from gnn.network import Network


class CRGNN(Network):
    """Own risk ``ReLU(Norm(H W + b))`` (equation 1), contagion, and a softmax (equation 17).

    ``H`` is a node's features beside its one-hot token. The norm is per node, so that a score does
    not depend on the rest of its batch. The fusion layer serves as the perceptron's hidden one.
    """

    def __init__(
        self,
        *,
        features: int,
        tokens: int,
        relations: int,
        classes: int,
        width: int = 32,
        depth: int = 1,
        dropout: float = 0.3,
        without: Ablation | None = None,
        beta: float | None = None,
    ) -> None:
        super().__init__(width, classes)
        self.from_features = nn.Linear(features, width)
        self.from_token = nn.Embedding(tokens, width)
        nn.init.normal_(self.from_token.weight, std=0.1)
        self.norm = nn.LayerNorm(width)
        self.layers = nn.ModuleList(
            Contagion(width, relations, without=without, beta=beta) for _ in range(depth)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, batch: Batch) -> Tensor:
        x = self.dropout(F.relu(self.norm(self.from_features(batch.x) + self.from_token(batch.token))))
        for layer, edges in zip(self.layers, batch.edges, strict=True):
            x = self.dropout(layer(x, edges))
        return x
