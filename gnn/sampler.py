"""The part of a graph that some cases depend on, whole or sampled, in plain torch.

PyG's ``NeighborLoader`` needs compiled extensions that have no ordinary wheels.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import HeteroData

from gnn.hops import first_numbers, joined
from gnn.network import collect
from gnn.sparse import pointers

_NODE_ATTRIBUTES = ("x", "token")


class NeighbourSampler:
    """Called with some row numbers of ``node_type``, it gives the nodes and edges within ``depth`` hops.

    As from ``NeighborLoader``, the cases are the first ``batch_size`` nodes of their type, and ``n_id``
    holds every node's row in ``data``. A node that is reached at several distances appears once for each,
    so what a network finds for one case never depends on the others in its batch, however deep it is.
    """

    def __init__(self, data: HeteroData, node_type: str, *, depth: int) -> None:
        self.data, self.node_type, self.depth = data, node_type, depth
        self.device = data[node_type].x.device
        counts = {name: store.num_nodes for name, store in data.node_items()}
        self.nodes, self.first = sum(counts.values()), first_numbers(counts)
        self.edge_index_dict = collect(data, "edge_index")
        edge_index, kind = joined(counts, self.edge_index_dict, self.device)
        self.incoming = _Incoming(edge_index, kind, nodes=self.nodes, kinds=len(self.edge_index_dict))
        #: Where each type's edges start when the types are laid end to end.
        self.first_edge = pointers(kind, len(self.edge_index_dict))

    def __call__(self, cases: Tensor, fanout: int | None = None) -> HeteroData:
        """With a ``fanout``, each node gets at most that many edges of each type, drawn at random."""
        frontier = cases + self.first[self.node_type]
        nodes, indices, edges = [frontier], [], []
        start, end = 0, len(frontier)
        for _ in range(self.depth):
            drawn = self.incoming.of(frontier, fanout)
            frontier, source = torch.unique(drawn.source, return_inverse=True)
            nodes.append(frontier)
            indices.append(torch.stack([source + end, drawn.target + start]))
            edges.append(drawn.edge)
            start, end = end, end + len(frontier)

        batch = HeteroData()
        place = self._add_nodes(batch, torch.cat(nodes))
        self._add_edges(batch, torch.cat(edges), place[torch.cat(indices, dim=1)])
        batch[self.node_type].batch_size = len(cases)
        return batch

    def edges_per_batch(self, cases: int, fanout: int | None = None) -> int:
        """About the most edges that the layers of a batch of so many cases hold between them."""
        first, count = self.first[self.node_type], self.data[self.node_type].num_nodes
        paths, total = torch.ones(self.nodes, device=self.device), 0.0
        for hop in range(self.depth):
            paths = self.incoming.total(paths, fanout)
            reached = float(paths[first : first + count].mean()) * min(cases, count)
            total += (self.depth - hop) * min(reached, len(self.incoming.source))
        return int(total)

    def _add_nodes(self, batch: HeteroData, nodes: Tensor) -> Tensor:
        """Returns each node's place among those of its type."""
        first = nodes.new_tensor(list(self.first.values()))
        order, rows, sizes = _by_type(nodes, first)
        for (name, store), n_id in zip(self.data.node_items(), rows.split(sizes.tolist()), strict=True):
            attributes = {key: store[key].index_select(0, n_id) for key in _NODE_ATTRIBUTES if key in store}
            batch[name].update({"n_id": n_id, **attributes})
        _, place = _spread(sizes)
        return torch.empty_like(place).index_put_((order,), place)

    def _add_edges(self, batch: HeteroData, edges: Tensor, edge_index: Tensor) -> None:
        order, rows, sizes = _by_type(edges, self.first_edge[:-1])
        parts = zip(
            rows.split(sizes.tolist()), edge_index[:, order].split(sizes.tolist(), dim=1), strict=True
        )
        for kind, (e_id, index) in zip(self.edge_index_dict, parts, strict=True):
            store = batch[kind]
            store.edge_index = index.contiguous()
            if "edge_attr" in self.data[kind]:
                store.edge_attr = self.data[kind].edge_attr.index_select(0, e_id)


class _Drawn(NamedTuple):
    """Some edges."""

    source: Tensor
    #: The target's place among those that were asked about.
    target: Tensor
    #: The edge's place in the whole graph.
    edge: Tensor


class _Incoming:
    """Each node's incoming edges, in a group for each type of edge."""

    def __init__(self, edge_index: Tensor, kind: Tensor, *, nodes: int, kinds: int) -> None:
        keys, self.edge = (edge_index[1] * kinds + kind).sort(stable=True)
        groups, self.sizes = torch.unique_consecutive(keys, return_counts=True)
        self.source = edge_index[0, self.edge]
        self.starts = self.sizes.cumsum(0) - self.sizes
        self.groups = pointers(groups // kinds, nodes)

    def total(self, values: Tensor, fanout: int | None) -> Tensor:
        """Per target, the expected sum of ``values [nodes]`` over the edges that :meth:`of` gives."""
        running = F.pad(values.double()[self.source].cumsum(0), (1, 0))
        sums = running[self.starts + self.sizes] - running[self.starts]
        share = (fanout / self.sizes).clamp(max=1) if fanout else 1
        return F.pad((sums * share).cumsum(0), (1, 0))[self.groups].diff()

    def of(self, targets: Tensor, fanout: int | None) -> _Drawn:
        """The edges into ``targets``.

        With a ``fanout``, a larger group gives that many edges, evenly spaced from a random start:
        none twice, each equally likely, and at a cost that does not grow with the group.
        """
        target, place = _spread(self.groups[targets + 1] - self.groups[targets])
        group = self.groups[targets][target] + place
        sizes = self.sizes[group]
        taken = sizes.clamp(max=fanout) if fanout else sizes
        run, place = _spread(taken)
        if fanout:
            start = torch.randint(2**31, sizes.shape, device=sizes.device) % sizes
            place = (place * sizes[run] + start[run]) // taken[run]
        chosen = self.starts[group][run] + place
        return _Drawn(self.source[chosen], target[run], self.edge[chosen])


def _spread(counts: Tensor) -> tuple[Tensor, Tensor]:
    """For runs of these lengths laid end to end: each element's run, and its place in that run."""
    run = torch.repeat_interleave(counts)
    return run, torch.arange(len(run), device=run.device) - (counts.cumsum(0) - counts)[run]


def _by_type(numbers: Tensor, first: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A stable sort of ``numbers`` by type, where each type's numbers run from its entry in ``first``.

    Returns that order, each one's row within its type, and how many each type has.
    """
    kind, order = (torch.bucketize(numbers, first, right=True) - 1).sort(stable=True)
    return order, numbers[order] - first[kind], kind.bincount(minlength=len(first))
