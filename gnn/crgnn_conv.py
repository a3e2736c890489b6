"""CRGNN's layer, the paper's "contagion encoder": equations 2 to 16 of Wei et al. (2024)."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnn.edges import Edges, Nodes, Pairs, both_ends
from gnn.network import reset
from gnn.sparse import segment_softmax

#: The paper's ablations: no relation types in the transformer, no transformer, no feature attention.
Ablation = Literal["relations", "transformer", "feature-attention"]


class CRGNNConv(nn.Module):
    """``ReLU(W (h_transformer + beta h_features) + b)`` (equation 16), called as PyG's layers are.

    A given ``beta`` stays fixed. Without the transformer, a target's own vector takes its place.
    With ``edge_dim``, both attentions over neighbours add ``u_r . e_ij`` to their scores, where ``e_ij``
    holds an edge's attributes, such as a stake and an amount. The paper has no such term.
    """

    def __init__(
        self,
        channels: int,
        num_relations: int,
        *,
        edge_dim: int | None = None,
        without: Ablation | None = None,
        beta: float | None = None,
    ) -> None:
        super().__init__()
        self.num_relations, self.without = num_relations, without
        told_apart = 1 if without == "relations" else num_relations
        self.transformer = _HierarchicalTransformer(channels, told_apart, edge_dim)
        self.features = _FeatureAttention(channels, num_relations, edge_dim)
        self.beta = nn.Parameter(torch.tensor(1.0 if beta is None else beta), requires_grad=beta is None)
        self.fuse = nn.Linear(channels, channels)

    def reset_parameters(self) -> None:
        reset(self.transformer, self.features, self.fuse)
        if self.beta.requires_grad:
            nn.init.ones_(self.beta)

    def forward(
        self, x: Nodes, edge_index: Tensor, edge_type: Tensor, edge_attr: Tensor | None = None
    ) -> Tensor:
        """A row per target. ``edge_attr`` is ``[edges, edge_dim]``, or ``[edges]`` for a weight each."""
        x_src, x_dst = both_ends(x)
        edges = Edges.between(x_src, x_dst, edge_index, edge_type, relations=self.num_relations)
        if self.without == "transformer":
            risk = x_dst
        elif self.without == "relations":
            untyped = Edges.between(x_src, x_dst, edge_index, torch.zeros_like(edge_type), relations=1)
            risk = self.transformer(x_src, x_dst, untyped, edge_attr)
        else:
            risk = self.transformer(x_src, x_dst, edges, edge_attr)
        if self.without != "feature-attention":
            risk = risk + self.beta * self.features(x_src, edges, edge_attr)
        return F.relu(self.fuse(risk))


class _NeighbourAttention(nn.Module):
    """Per (relation, target), the senders' vectors averaged with weights ``softmax(W_r h_j + u_r . e_ij)``.

    There is one score for the whole vector, or one for each of its dimensions.
    """

    def __init__(self, width: int, relations: int, edge_dim: int | None, *, scores: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(relations, width, scores))
        self.edge = nn.Parameter(torch.empty(relations, 1, edge_dim)) if edge_dim else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=1 / self.weight.shape[1])
        if self.edge is not None:
            nn.init.zeros_(self.edge)

    def forward(self, x_src: Tensor, edges: Edges, edge_attr: Tensor | None) -> Tensor:
        # The exponential is a sender's factor times an edge's, so the softmax is a ratio of two weighted
        # sums. The clamps keep both finite in single precision; normalised inputs stay far inside them.
        sent = edges.senders.pick.times(x_src)
        of_sender = edges.senders.transform(sent, self.weight).clamp(-30, 30).exp()
        total, edge = edges.senders_to_receivers
        of_edge = None
        if edge_attr is not None:
            of_edge = edges.scores(edge_attr, self.edge)[0].index_select(0, edge).clamp(-10, 10).exp()
        return total.times(of_sender * sent, of_edge) / total.times(of_sender, of_edge)


class _HierarchicalTransformer(nn.Module):
    """Attention over a relation's neighbours, then over relations (equations 2 to 9).

    Equation 2 is linear in the target's own vector, which therefore cancels in equation 3's softmax:
    only the neighbour's half of ``w`` is kept.
    """

    def __init__(self, width: int, relations: int, edge_dim: int | None) -> None:
        super().__init__()
        self.neighbours = _NeighbourAttention(width, relations, edge_dim, scores=1)
        self.query = nn.Parameter(torch.empty(relations, width, width))
        self.key = nn.Parameter(torch.empty(relations, width, width))
        self.query_bias = nn.Parameter(torch.empty(relations, width))
        self.key_bias = nn.Parameter(torch.empty(relations, width))
        self.mu = nn.Parameter(torch.empty(relations))
        self.value = nn.Linear(width, width)
        self.eta = nn.Parameter(torch.empty(()))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset(self.neighbours, self.value)
        for weight, bias in (self.query, self.query_bias), (self.key, self.key_bias):
            nn.init.normal_(weight, std=weight.shape[1] ** -0.5)
            nn.init.zeros_(bias)
        nn.init.ones_(self.mu)
        nn.init.ones_(self.eta)

    def forward(self, x_src: Tensor, x_dst: Tensor, edges: Edges, edge_attr: Tensor | None) -> Tensor:
        receivers = edges.receivers
        risk = F.leaky_relu(self.neighbours(x_src, edges, edge_attr))
        own = receivers.pick.times(x_dst)
        query = receivers.transform(own, self.query) + receivers.spread(self.query_bias)
        key = receivers.transform(risk, self.key) + receivers.spread(self.key_bias)
        scores = (query * key).sum(1) * receivers.spread(self.mu) / x_dst.shape[1] ** 0.5
        return self.eta * F.gelu(x_dst) + _merge(self.value(risk), scores, receivers)


class _FeatureAttention(nn.Module):
    """Attention over a relation's neighbours in each dimension, then over relations (equations 10 to 15)."""

    def __init__(self, width: int, relations: int, edge_dim: int | None) -> None:
        super().__init__()
        self.neighbours = _NeighbourAttention(width, relations, edge_dim, scores=width)
        self.relation = nn.Parameter(torch.empty(relations, width, 1))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset(self.neighbours)
        nn.init.normal_(self.relation, std=1 / self.relation.shape[1])

    def forward(self, x_src: Tensor, edges: Edges, edge_attr: Tensor | None) -> Tensor:
        risk = self.neighbours(x_src, edges, edge_attr)
        scores = edges.receivers.transform(risk, self.relation).squeeze(1)
        return _merge(risk, scores, edges.receivers)


def _merge(values: Tensor, scores: Tensor, receivers: Pairs) -> Tensor:
    """Per target, its relations' ``values`` averaged with weights ``softmax(scores)``."""
    by_target, order = receivers.pick.transposed
    return by_target.times(values, segment_softmax(scores, receivers.node, by_target.shape[0])[order])
