"""Typed edges, indexed once so that a layer works per distinct (relation, node) and not per edge."""

from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from gnn.sparse import Pattern
from gnn.tiles import Tiles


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
        return Pairs(node, relation, of_edge, counts, Pattern.picking(node, size))
