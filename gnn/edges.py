"""Typed edges, indexed once so that a layer works per distinct (relation, node) and not per edge."""

from __future__ import annotations

from functools import cached_property, partial
from typing import NamedTuple

import torch
from torch import Tensor

from gnn.memo import remembered
from gnn.sparse import Pattern
from gnn.tiles import Tiles

#: One matrix for all nodes, or one for the sources and one for the targets of a bipartite graph.
Nodes = Tensor | tuple[Tensor, Tensor]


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

    def transform(self, x: Tensor, weight: Tensor) -> Tensor:
        """Multiply each row of ``x [pairs, in]`` by its relation's ``weight [relations, in, out]``."""
        return torch.cat([rows @ w for rows, w in zip(x.split(self.counts), weight, strict=True)])

    def spread(self, values: Tensor) -> Tensor:
        """``values[self.relation]``, with a plain sum for a gradient where indexing would scatter."""
        return torch.cat([row.expand(n, *row.shape) for row, n in zip(values, self.counts, strict=True)])


class Edges:
    """PyG's ``edge_index [2, edges]`` and ``edge_type [edges]``, held in order of target."""

    def __init__(
        self, edge_index: Tensor, edge_type: Tensor, *, sources: int, targets: int, relations: int
    ) -> None:
        if edge_index.shape != (2, len(edge_type)):
            raise ValueError(f"edge_index must be [2, {len(edge_type)}], not {list(edge_index.shape)}.")
        edge_index, edge_type = edge_index.long(), edge_type.long()
        _require_below(sources, edge_index[0], "source")
        _require_below(targets, edge_index[1], "target")
        _require_below(relations, edge_type, "edge type")
        #: Where each edge stood in ``edge_index``.
        self.order = edge_index[1].argsort(stable=True)
        self.source, self.target = edge_index[:, self.order]
        self.relation = edge_type[self.order]
        self.sources, self.targets, self.relations = sources, targets, relations

    @classmethod
    def between(
        cls, x_src: Tensor, x_dst: Tensor, edge_index: Tensor, edge_type: Tensor, *, relations: int
    ) -> Edges:
        """Indexed at the first call with this ``edge_index``, and shared by every layer that is given it."""
        sizes = {"sources": len(x_src), "targets": len(x_dst), "relations": relations}
        return remembered(
            partial(cls, edge_index, edge_type, **sizes),
            owner=edge_index,
            key=(cls, *sizes.values()),
            contents=[edge_index, edge_type],
        )

    def scores(self, edge_attr: Tensor, weight: Tensor | None) -> Tensor:
        """``u_r . e_ij`` as ``[heads, edges]``, where ``weight [relations, heads, edge_dim]`` holds ``u``."""
        if weight is None:
            raise ValueError("This layer was given edge_attr. Construct it with edge_dim.")
        attributes = edge_attr.reshape(len(self.order), 1, weight.shape[2]).index_select(0, self.order)
        return (weight.index_select(0, self.relation) * attributes).sum(2).T

    @cached_property
    def senders(self) -> Pairs:
        return self._pairs(self.source, self.sources)

    @cached_property
    def receivers(self) -> Pairs:
        return self._pairs(self.target, self.targets)

    @cached_property
    def cells(self) -> tuple[Tensor, Tensor]:
        """Each edge's place in flattened tables ``[relations, sources]`` and ``[relations, targets]``."""
        return self.relation * self.sources + self.source, self.relation * self.targets + self.target

    @cached_property
    def tiles(self) -> Tiles:
        return Tiles(self.senders.node, self.senders.relation, self.relations)

    @cached_property
    def tiles_to_targets(self) -> Pattern:
        """One entry per edge, in the edges' order."""
        return Pattern(self.target, self.tiles.slot[self.senders.of_edge], (self.targets, self.tiles.slots))

    @cached_property
    def senders_to_receivers(self) -> tuple[Pattern, Tensor]:
        """Sums over each target's neighbours, separately for each relation; and the edge of each entry."""
        receiver, edge = self.receivers.of_edge.sort(stable=True)
        shape = (len(self.receivers.node), len(self.senders.node))
        return Pattern(receiver, self.senders.of_edge[edge], shape), edge

    def _pairs(self, node: Tensor, size: int) -> Pairs:
        keys, of_edge = torch.unique(self.relation * size + node, return_inverse=True)
        node, relation = keys % size, keys // size
        counts = torch.bincount(relation, minlength=self.relations).tolist()
        return Pairs(node, relation, of_edge, counts, Pattern.picking(node, size))


def both_ends(x: Nodes) -> tuple[Tensor, Tensor]:
    """The vectors of the sources, and those of the targets."""
    return (x, x) if isinstance(x, Tensor) else x


def _require_below(limit: int, numbers: Tensor, what: str) -> None:
    if len(numbers) and not 0 <= int(numbers.min()) <= int(numbers.max()) < limit:
        raise IndexError(f"Every {what} must be at least 0 and below {limit}.")
