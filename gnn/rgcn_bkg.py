"""R-GCN-BKG: knowledge-graph embeddings in, relational attention, a class out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnn.graph_network import GraphNetwork
from gnn.relational_attention import RelationalAttention

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData


class RGCNBKG(GraphNetwork):
    """A node starts as a projection of its features, plus one of its token's row in ``vectors``.

    ``vectors [tokens, dim]`` stay fixed. Heads are concatenated, and in the last layer averaged.
    The ``shared`` arguments are those of :class:`GraphNetwork`.
    """

    vectors: Tensor

    def __init__(
        self,
        *,
        vectors: Tensor | None = None,
        depth: int = 2,
        heads: int = 2,
        bases: int = 8,
        blocks: int | None = None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        width = self.width
        vectors = torch.zeros(0, 1) if vectors is None else vectors.detach().clone()
        self.register_buffer("vectors", vectors)
        self.from_vector = nn.Linear(vectors.shape[1], width, bias=False)
        self.layers = nn.ModuleList(
            RelationalAttention(
                width,
                width // heads if inner else width,
                self.num_relations,
                heads=heads,
                concat=inner,
                num_bases=bases,
                num_blocks=blocks,
                edge_dim=self.edge_dim,
            )
            for inner in [True] * (depth - 1) + [False]
        )

    def start(self, x: Tensor, token: Tensor) -> Tensor:
        if len(self.vectors):
            by_token = F.pad(self.from_vector(self.vectors), (0, 0, 1, 0))
            x = x + by_token.index_select(0, token)
        return F.elu(x)

    def activate(self, x: Tensor) -> Tensor:
        return F.elu(x)

    def factors(self, batch: HeteroData) -> Tensor:
        """Each relation's share ``[relations]`` of the attention that the cases pay in the last layer."""
        given = self.last_input(batch)
        _, (_, attention) = self.layers[-1](*given, return_attention_weights=True)
        total = attention.new_zeros(len(self.relations)).index_add(0, given.edge_type, attention.mean(1))
        return F.normalize(total, p=1, dim=0)
