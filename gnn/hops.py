"""Typed nodes and edges as one graph, cut down layer by layer to what the cases depend on."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor

from gnn.memo import remembered

#: PyG's name for a kind of edge: the source's type, the relation and the target's type.
EdgeType = tuple[str, str, str]


class Hop(NamedTuple):
    """The edges of one layer. They end at the first ``targets`` nodes."""

    edge_index: Tensor
    edge_type: Tensor
    #: Each edge's place among the edges of all types, laid end to end.
    edge: Tensor
    targets: int


class Hops(NamedTuple):
    """The cases come first, then the other nodes in order of their distance."""

    #: Each node's place among the nodes of all types, laid end to end.
    node: Tensor
    #: One for each layer. Each has no more targets than the one before, and the last has only the cases.
    layers: list[Hop]


def first_numbers(counts: Mapping[str, int]) -> dict[str, int]:
    """Where each type's nodes start when the types are laid end to end."""
    return dict(zip(counts, accumulate(counts.values(), initial=0), strict=False))


def joined(
    counts: Mapping[str, int], edge_index_dict: Mapping[EdgeType, Tensor], device: torch.device
) -> tuple[Tensor, Tensor]:
    """One ``edge_index`` over the nodes of all types, and the position of each edge's type."""
    sizes = torch.tensor([index.shape[1] for index in edge_index_dict.values()], dtype=torch.long)
    kind = torch.repeat_interleave(sizes.to(device))

    def at_both_ends(by_node_type: Mapping[str, int]) -> Tensor:
        pairs = [(by_node_type[source], by_node_type[target]) for source, _, target in edge_index_dict]
        return kind.new_tensor(pairs).view(-1, 2).index_select(0, kind).T

    edge_index = _end_to_end(edge_index_dict, device)
    outside = ((edge_index < 0) | (edge_index >= at_both_ends(counts))).any(0)
    if outside.any():
        raise IndexError(f"An edge of type {list(edge_index_dict)[kind[outside][0]]} names a missing node.")
    return edge_index.add_(at_both_ends(first_numbers(counts))), kind


def hops(
    counts: Mapping[str, int],
    edge_index_dict: Mapping[EdgeType, Tensor],
    *,
    relations: Sequence[str],
    cases: int,
    depth: int,
    device: torch.device,
) -> Hops:
    """For the first ``cases`` nodes of the first type in ``counts``. Worked out once for each graph."""

    def build() -> Hops:
        edge_index, kind = joined(counts, edge_index_dict, device)
        numbers = [relations.index(relation) for _, relation, _ in edge_index_dict]
        edge_type = torch.tensor(numbers, dtype=torch.long, device=device)[kind]
        return _trimmed(edge_index, edge_type, nodes=sum(counts.values()), cases=cases, depth=depth)

    if not edge_index_dict:
        return build()
    sizes = tuple((kind, index.shape[1]) for kind, index in edge_index_dict.items())
    return remembered(
        build,
        owner=next(iter(edge_index_dict.values())),
        key=(tuple(counts.items()), sizes, tuple(relations), cases, depth),
        contents=[_end_to_end(edge_index_dict, device)],
    )


def _end_to_end(edge_index_dict: Mapping[EdgeType, Tensor], device: torch.device) -> Tensor:
    return torch.cat([torch.empty(2, 0, dtype=torch.long, device=device), *edge_index_dict.values()], dim=1)


def _trimmed(edge_index: Tensor, edge_type: Tensor, *, nodes: int, cases: int, depth: int) -> Hops:
    source, target = edge_index
    distance = torch.full((nodes,), depth + 1, device=edge_index.device)
    distance[:cases] = 0
    incoming = []
    for hop in range(depth):
        edge = (distance[target] <= hop).nonzero()[:, 0]
        distance[source[edge]] = distance[source[edge]].clamp(max=hop + 1)
        incoming.append(edge)

    within = distance.bincount(minlength=depth + 1).cumsum(0).tolist()
    node = distance.argsort(stable=True)
    renumbered = torch.empty_like(node).index_put_((node,), torch.arange(nodes, device=node.device))
    # Layers with the same targets share their edges, which are then indexed only once.
    edges_into = dict(zip(within, incoming, strict=False))
    layers = {
        targets: Hop(renumbered[edge_index[:, edge]], edge_type[edge], edge, targets)
        for targets, edge in edges_into.items()
    }
    return Hops(node[: within[depth]], [layers[targets] for targets in reversed(within[:depth])])
