"""The part of a graph that a batch of cases depends on, whole or sampled, in plain torch."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from gnn.edges import Edges
from gnn.sparse import pointers


class Batch(NamedTuple):
    """What a graph network reads. The cases come first, then their neighbours hop by hop."""

    #: ``[nodes, features]``
    x: Tensor
    #: ``[nodes]``: each node's row in the table of embeddings.
    token: Tensor
    #: One set per layer. Each has fewer targets than the one before, and the last has only the cases.
    edges: list[Edges]


def _spread(counts: Tensor) -> tuple[Tensor, Tensor]:
    """For runs of these lengths laid end to end: each element's run, and its place in that run."""
    run = torch.repeat_interleave(counts)
    return run, torch.arange(len(run), device=run.device) - (counts.cumsum(0) - counts)[run]


class Incoming:
    """Each target's incoming edges, grouped by relation."""

    def __init__(self, edge_index: Tensor, edge_type: Tensor, *, targets: int, relations: int) -> None:
        keys, order = (edge_index[1] * relations + edge_type).sort(stable=True)
        groups, self.sizes = torch.unique_consecutive(keys, return_counts=True)
        self.source, self.relation = edge_index[0, order], groups % relations
        self.starts = self.sizes.cumsum(0) - self.sizes
        self.groups = pointers(groups // relations, targets)

    def total(self, values: Tensor, fanout: int | None = None) -> Tensor:
        """Per target, the expected sum of ``values [sources]`` over the edges that :meth:`of` gives."""
        running = F.pad(values.double()[self.source].cumsum(0), (1, 0))
        sums = running[self.starts + self.sizes] - running[self.starts]
        share = (fanout / self.sizes).clamp(max=1) if fanout else 1
        return F.pad((sums * share).cumsum(0), (1, 0))[self.groups].diff()

    def of(self, targets: Tensor, fanout: int | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """The source, the place in ``targets`` and the relation of the edges into ``targets``.

        With a ``fanout``, a larger group gives that many edges, evenly spaced from a random start:
        none twice, each equally likely, and at a cost that does not grow with the group.
        """
        owner, place = _spread(self.groups[targets + 1] - self.groups[targets])
        group = self.groups[targets][owner] + place
        sizes = self.sizes[group]
        taken = sizes.clamp(max=fanout) if fanout else sizes
        run, place = _spread(taken)
        if fanout:
            start = torch.randint(2**31, sizes.shape, device=sizes.device) % sizes
            place = (place * sizes[run] + start[run]) // taken[run]
        return self.source[self.starts[group][run] + place], owner[run], self.relation[group][run]


@dataclass(frozen=True)
class CaseGraph:
    """Cases to classify, each with its own features and links into a graph of nodes.

    A case receives from the graph and sends nothing to it, so no case moves another's score.
    """

    #: ``[cases, features]``
    case_x: Tensor
    links: Incoming
    #: ``[nodes, features]``, or only the leading features if the rest are zero for every node.
    x: Tensor
    #: ``[nodes]``; cases take token 0.
    token: Tensor
    edges: Incoming
    relations: int

    def edges_per_batch(self, cases: int, *, depth: int, fanout: int | None = None) -> int:
        """About the most edges that the layers of a batch of so many cases hold between them."""
        paths, total = torch.ones(len(self.x), device=self.x.device), 0.0
        for hop in range(depth):
            reached = float(self.links.total(paths, fanout).mean()) * min(cases, len(self.case_x))
            total += (depth - hop) * (min(reached, len(self.edges.source)) if hop else reached)
            paths = self.edges.total(paths, fanout)
        return int(total)

    def batch(self, cases: Tensor, *, depth: int, fanout: int | None = None) -> Batch:
        """The neighbourhoods of ``cases``, with at most ``fanout`` edges per node and relation."""
        frontier, incoming = cases, self.links
        nodes, indices, types, layers = [], [], [], []
        first, count = 0, len(cases)
        for _ in range(depth):
            source, target, relation = incoming.of(frontier, fanout)
            frontier, source = torch.unique(source, return_inverse=True)
            nodes.append(frontier)
            indices.append(torch.stack([source + count, target + first]))
            types.append(relation)
            first, count, incoming = count, count + len(frontier), self.edges
            layers.append(
                Edges(
                    torch.cat(indices, dim=1),
                    torch.cat(types),
                    sources=count,
                    targets=first,
                    relations=self.relations,
                )
            )
        reached, missing = torch.cat(nodes), self.case_x.shape[1] - self.x.shape[1]
        return Batch(
            x=torch.cat([self.case_x[cases], F.pad(self.x[reached], (0, missing))]),
            token=torch.cat([torch.zeros_like(cases), self.token[reached]]),
            edges=layers[::-1],
        )
