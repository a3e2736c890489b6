"""R-GCN-BKG: knowledge-graph embeddings in, relational attention, a class out."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnn.neighbourhood import Batch
from gnn.network import Network
from gnn.relational_attention import RelationalAttention


class RGCNBKG(Network):
    """A node starts as a projection of its features plus one of its row in ``embeddings [tokens, dim]``."""

    embeddings: Tensor

    def __init__(
        self,
        *,
        features: int,
        embeddings: Tensor,
        relations: int,
        classes: int,
        width: int = 32,
        depth: int = 2,
        heads: int = 2,
        bases: int = 8,
        blocks: int | None = None,
        dropout: float = 0.3,
    ) -> None:
        super().__init__(width, classes)
        self.register_buffer("embeddings", embeddings.clone())
        self.from_features = nn.Linear(features, width)
        self.from_embedding = nn.Linear(embeddings.shape[1], width, bias=False)
        self.layers = nn.ModuleList(
            RelationalAttention(
                width, relations, heads=heads, average=layer == depth - 1, bases=bases, blocks=blocks
            )
            for layer in range(depth)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, batch: Batch) -> Tensor:
        return self._states(batch)[-1]

    def factors(self, batch: Batch) -> Tensor:
        """Each relation's share ``[relations]`` of the attention that the cases pay in the last layer."""
        edges, layer = batch.edges[-1], self.layers[-1]
        assert isinstance(layer, RelationalAttention)
        attention = layer.attention(self._states(batch)[-2], edges, layer.weight()).mean(0)
        total = attention.new_zeros(edges.relations).index_add(0, edges.relation, attention)
        return F.normalize(total, p=1, dim=0)

    def _states(self, batch: Batch) -> list[Tensor]:
        embedded = torch.index_select(self.from_embedding(self.embeddings), 0, batch.token)
        states = [self.dropout(F.elu(self.from_features(batch.x) + embedded))]
        for layer, edges in zip(self.layers, batch.edges, strict=True):
            states.append(self.dropout(F.elu(layer(states[-1], edges))))
        return states
