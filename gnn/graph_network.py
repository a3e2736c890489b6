"""What R-GCN-BKG and CRGNN share: from PyG's typed data, through relational layers, to logits."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import Tensor, nn

from gnn.hops import EdgeType, hops
from gnn.network import Network, collect

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData


class LayerInput(NamedTuple):
    """The arguments of a layer's ``forward``."""

    x: tuple[Tensor, Tensor]
    edge_index: Tensor
    edge_type: Tensor
    edge_attr: Tensor | None


class GraphNetwork(Network):
    """Classifies the nodes of ``node_type``. ``in_channels`` is the width of each node type's ``x``.

    Edge types with the same middle name are one of the ``relations``, and share its weights. Other
    relations and node types are passed over. A node's ``token`` says which shared node it is, such as a
    province or a well-connected bank, counting from 1; every other node has 0.
    """

    layers: nn.ModuleList

    def __init__(
        self,
        *,
        in_channels: Mapping[str, int],
        relations: Sequence[str],
        node_type: str,
        classes: int,
        edge_dim: int | None = None,
        width: int = 32,
        dropout: float = 0.3,
    ) -> None:
        super().__init__(nn.Linear(width, classes))
        self.node_types = [node_type, *sorted(in_channels.keys() - {node_type})]
        self.relations, self.edge_dim, self.width = list(relations), edge_dim, width
        self.from_features = nn.ModuleList(nn.Linear(in_channels[name], width) for name in self.node_types)
        self.dropout = nn.Dropout(dropout)

    @property
    def num_relations(self) -> int:
        """For the layers, which need one even in a graph with no edges."""
        return max(1, len(self.relations))

    @abstractmethod
    def start(self, x: Tensor, token: Tensor) -> Tensor:
        """The nodes' first vectors, from their projected features and their tokens."""

    @abstractmethod
    def activate(self, x: Tensor) -> Tensor:
        """What follows each layer."""

    def forward(
        self,
        x_dict: Mapping[str, Tensor],
        edge_index_dict: Mapping[EdgeType, Tensor],
        edge_attr_dict: Mapping[EdgeType, Tensor] | None = None,
        token_dict: Mapping[str, Tensor] | None = None,
        batch_size: int | None = None,
    ) -> Tensor:
        """Logits ``[nodes, classes]`` for the nodes of ``node_type``, or for the first ``batch_size``."""
        last = self._last_input(x_dict, edge_index_dict, edge_attr_dict or {}, token_dict or {}, batch_size)
        return self.head(self._through(self.layers[-1], last))

    def hidden(self, batch: HeteroData) -> Tensor:
        return self._through(self.layers[-1], self.last_input(batch))

    def last_input(self, batch: HeteroData) -> LayerInput:
        """What the last layer is given for this batch."""
        return self._last_input(
            batch.x_dict,
            collect(batch, "edge_index"),
            collect(batch, "edge_attr"),
            collect(batch, "token"),
            batch[self.node_types[0]].get("batch_size"),
        )

    def _through(self, layer: nn.Module, given: LayerInput) -> Tensor:
        return self.dropout(self.activate(layer(*given)))

    def _last_input(
        self,
        x_dict: Mapping[str, Tensor],
        edge_index_dict: Mapping[EdgeType, Tensor],
        edge_attr_dict: Mapping[EdgeType, Tensor],
        token_dict: Mapping[str, Tensor],
        batch_size: int | None,
    ) -> LayerInput:
        own = x_dict[self.node_types[0]]
        counts = {name: len(x_dict[name]) for name in self.node_types if name in x_dict}
        known = {
            (source, relation, target): edge_index
            for (source, relation, target), edge_index in edge_index_dict.items()
            if source in counts and target in counts and relation in self.relations
        }
        graph = hops(
            counts,
            known,
            relations=self.relations,
            cases=len(own) if batch_size is None else batch_size,
            depth=len(self.layers),
            device=own.device,
        )

        projections = dict(zip(self.node_types, self.from_features, strict=True))
        x = torch.cat([projections[name](x_dict[name]) for name in counts])
        token = _laid_out(token_dict, counts, like=graph.node.new_zeros(()))
        x = self.dropout(self.start(x.index_select(0, graph.node), token[graph.node]))
        edge_attr = None
        if self.edge_dim and edge_attr_dict:
            sizes = {kind: edge_index.shape[1] for kind, edge_index in known.items()}
            edge_attr = _laid_out(edge_attr_dict, sizes, like=own.new_zeros(self.edge_dim))

        for layer, hop in zip(self.layers, graph.layers, strict=True):
            attributes = None if edge_attr is None else edge_attr.index_select(0, hop.edge)
            given = LayerInput((x, x[: hop.targets]), hop.edge_index, hop.edge_type, attributes)
            if layer is not self.layers[-1]:
                x = self._through(layer, given)
        return given


def _laid_out(values: Mapping[Any, Tensor], sizes: Mapping[Any, int], *, like: Tensor) -> Tensor:
    """The ``values`` of the types in ``sizes``, end to end. A type with none has rows ``like`` this one."""
    parts = [
        values[kind].reshape(size, *like.shape) if kind in values else like.expand(size, *like.shape)
        for kind, size in sizes.items()
    ]
    return torch.cat([like.expand(0, *like.shape), *parts])
