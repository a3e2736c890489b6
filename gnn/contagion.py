"""CRGNN's contagion encoder: equations 2 to 16 of Wei et al. (2024)."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnn.edges import Edges, Pairs
from gnn.sparse import segment_softmax

#: The paper's ablations: no relation types in the transformer, no transformer, no feature attention.
Ablation = Literal["relations", "transformer", "feature-attention"]


def _attend(values: Tensor, scores: Tensor, edges: Edges) -> Tensor:
    """Per (relation, target), the senders' ``values`` averaged with weights ``softmax(scores)``.

    The scores belong to senders, not edges, so the softmax is a ratio of two plain sums. The clamp
    keeps both finite in single precision; normalised inputs stay far inside it.
    """
    weights = scores.clamp(-30, 30).exp()
    total = edges.senders_to_receivers
    return total.times(weights * values) / total.times(weights)


def _merge(values: Tensor, scores: Tensor, receivers: Pairs) -> Tensor:
    """Per target, its relations' ``values`` averaged with weights ``softmax(scores)``."""
    by_target, order = receivers.pick.transposed
    return by_target.times(values, segment_softmax(scores, receivers.node, by_target.shape[0])[order])


class HierarchicalTransformer(nn.Module):
    """Attention over a relation's neighbours, then over relations (equations 2 to 9).

    Equation 2 is linear in the target's own vector, which therefore cancels in equation 3's softmax:
    only the neighbour's half of ``w`` is kept.
    """

    def __init__(self, width: int, relations: int) -> None:
        super().__init__()
        self.neighbour = nn.Parameter(torch.randn(relations, width, 1) / width)
        self.query = nn.Parameter(torch.randn(relations, width, width) / width**0.5)
        self.key = nn.Parameter(torch.randn(relations, width, width) / width**0.5)
        self.query_bias = nn.Parameter(torch.zeros(relations, width))
        self.key_bias = nn.Parameter(torch.zeros(relations, width))
        self.mu = nn.Parameter(torch.ones(relations))
        self.value = nn.Linear(width, width)
        self.eta = nn.Parameter(torch.ones(()))

    def forward(self, x: Tensor, edges: Edges) -> Tensor:
        own, receivers = x[: edges.targets], edges.receivers
        sent = edges.senders.pick.times(x)
        risk = F.leaky_relu(_attend(sent, edges.senders.transform(sent, self.neighbour), edges))
        query = receivers.transform(receivers.pick.times(own), self.query) + receivers.spread(self.query_bias)
        key = receivers.transform(risk, self.key) + receivers.spread(self.key_bias)
        scores = (query * key).sum(1) * receivers.spread(self.mu) / x.shape[1] ** 0.5
        return self.eta * F.gelu(own) + _merge(self.value(risk), scores, receivers)


class FeatureAttention(nn.Module):
    """Attention over a relation's neighbours in each dimension, then over relations (equations 10 to 15)."""

    def __init__(self, width: int, relations: int) -> None:
        super().__init__()
        self.dimension = nn.Parameter(torch.randn(relations, width, width) / width)
        self.relation = nn.Parameter(torch.randn(relations, width, 1) / width)

    def forward(self, x: Tensor, edges: Edges) -> Tensor:
        sent = edges.senders.pick.times(x)
        risk = _attend(sent, edges.senders.transform(sent, self.dimension), edges)
        return _merge(risk, edges.receivers.transform(risk, self.relation).squeeze(1), edges.receivers)


class Contagion(nn.Module):
    """``ReLU(W (h_transformer + beta h_features) + b)`` (equation 16). A given ``beta`` stays fixed."""

    def __init__(
        self, width: int, relations: int, *, without: Ablation | None = None, beta: float | None = None
    ) -> None:
        super().__init__()
        self.without = without
        self.transformer = HierarchicalTransformer(width, 1 if without == "relations" else relations)
        self.features = FeatureAttention(width, relations)
        self.beta = nn.Parameter(torch.tensor(1.0 if beta is None else beta), requires_grad=beta is None)
        self.fuse = nn.Linear(width, width)

    def forward(self, x: Tensor, edges: Edges) -> Tensor:
        """From ``[sources, width]`` to ``[targets, width]``. Without the transformer, own risk passes on."""
        if self.without == "transformer":
            risk = x[: edges.targets]
        else:
            risk = self.transformer(x, edges.untyped if self.without == "relations" else edges)
        if self.without != "feature-attention":
            risk = risk + self.beta * self.features(x, edges)
        return F.relu(self.fuse(risk))
