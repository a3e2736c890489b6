"""Typed edges, indexed once so that a layer works per distinct (relation, node) and not per edge."""

from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import torch
from torch import Tensor

from gnn.sparse import Pattern


class Pairs(NamedTuple):
    """The distinct (relation, node) pairs at one end of the edges, ordered by relation."""

    node: Tensor
    relation: Tensor
    #: The pair of each edge.
    of_edge: Tensor
    #: The number of pairs in each relation.
    counts: list[int]
    #: Takes each pair's row from a matrix of node vectors.
    pick: Pattern
    #: Takes each pair's row from a matrix of relation vectors.
    kinds: Pattern

    def transform(self, x: Tensor, weight: Tensor) -> Tensor:
        """Multiply each row of ``x [pairs, in]`` by its relation's ``weight [relations, in, out]``."""
        return _Transform.apply(x, weight, self.counts, None)

    def transform_nodes(self, x: Tensor, weight: Tensor) -> Tensor:
        """The same for ``x [nodes, in]``, without ever holding ``x[self.node]`` whole."""
        return _Transform.apply(x, weight, self.counts, self.node)


class _Transform(torch.autograd.Function):
    """One product per relation, each written in place, with temporaries small enough to stay in cache."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, counts: list[int], node: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight, node)
        ends = zip(counts, accumulate(counts), strict=True)
        ctx.spans = [(r, slice(end - count, end)) for r, (count, end) in enumerate(ends) if count]
        out = x.new_empty(sum(counts), weight.shape[2])
        for r, span in ctx.spans:
            torch.mm(x[span] if node is None else x.index_select(0, node[span]), weight[r], out=out[span])
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None, None]:
        x, weight, node = ctx.saved_tensors
        x_grad, weight_grad = x.new_zeros(x.shape), weight.new_zeros(weight.shape)
        for r, span in ctx.spans:
            if node is None:
                rows = x[span]
                torch.mm(grad[span], weight[r].T, out=x_grad[span])
            else:
                rows = x.index_select(0, node[span])
                x_grad.index_add_(0, node[span], grad[span] @ weight[r].T)
            torch.mm(rows.T, grad[span], out=weight_grad[r])
        return x_grad, weight_grad, None, None


class Edges:
    """Edges from ``sources`` nodes to the first ``targets`` of them, held in order of target.

    ``edge_index [2, edges]`` and ``edge_type [edges]`` are as in PyG.
    """

    def __init__(
        self, edge_index: Tensor, edge_type: Tensor, *, sources: int, targets: int, relations: int
    ) -> None:
        self.target, order = edge_index[1].sort(stable=True)
        self.source, self.relation = edge_index[0, order], edge_type[order]
        self.sources, self.targets, self.relations = sources, targets, relations

    @cached_property
    def senders(self) -> Pairs:
        return self._pairs(self.source, self.sources)

    @cached_property
    def receivers(self) -> Pairs:
        return self._pairs(self.target, self.targets)

    @cached_property
    def senders_to_targets(self) -> Pattern:
        """One entry per edge, in the edges' order."""
        return Pattern(self.target, self.senders.of_edge, (self.targets, len(self.senders.node)))

    @cached_property
    def senders_to_receivers(self) -> Pattern:
        """Sums over each target's neighbours, separately for each relation."""
        receiver, order = self.receivers.of_edge.sort(stable=True)
        shape = (len(self.receivers.node), len(self.senders.node))
        return Pattern(receiver, self.senders.of_edge[order], shape)

    @cached_property
    def untyped(self) -> "Edges":
        """The same edges under a single relation."""
        return Edges(
            torch.stack([self.source, self.target]),
            torch.zeros_like(self.relation),
            sources=self.sources,
            targets=self.targets,
            relations=1,
        )

    def _pairs(self, node: Tensor, size: int) -> Pairs:
        keys, of_edge = torch.unique(self.relation * size + node, return_inverse=True)
        node, relation = keys % size, keys // size
        counts = torch.bincount(relation, minlength=self.relations).tolist()
        picks = Pattern.picking(node, size), Pattern.picking(relation, self.relations)
        return Pairs(node, relation, of_edge, counts, *picks)
