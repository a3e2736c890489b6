"""The R-GCN layer with multi-head graph attention."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnn.edges import Edges, Nodes, both_ends
from gnn.network import reset
from gnn.sparse import segment_softmax


class BasisWeights(nn.Module):
    """``W_r = sum_b c_rb V_b``: every relation mixes the same few matrices."""

    def __init__(self, relations: int, inputs: int, outputs: int, *, bases: int) -> None:
        super().__init__()
        self.mix = nn.Parameter(torch.empty(relations, bases))
        self.basis = nn.Parameter(torch.empty(bases, inputs, outputs))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        bases, inputs, _ = self.basis.shape
        nn.init.normal_(self.mix, std=bases**-0.5)
        nn.init.normal_(self.basis, std=inputs**-0.5)

    def forward(self) -> Tensor:
        return torch.tensordot(self.mix, self.basis, 1)


class BlockWeights(nn.Module):
    """``W_r = diag(Q_r1, ..., Q_rB)``: features interact only within their block."""

    def __init__(self, relations: int, inputs: int, outputs: int, *, blocks: int) -> None:
        super().__init__()
        if inputs % blocks or outputs % blocks:
            raise ValueError(f"The number of blocks, {blocks}, must divide both {inputs} and {outputs}.")
        self.block = nn.Parameter(torch.empty(relations, blocks, inputs // blocks, outputs // blocks))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        nn.init.normal_(self.block, std=self.block.shape[2] ** -0.5)

    def forward(self) -> Tensor:
        diagonal = torch.eye(self.block.shape[1], device=self.block.device)
        return torch.einsum("rbio,bc->rbico", self.block, diagonal).flatten(3).flatten(1, 2)


class RelationalAttention(nn.Module):
    """Called as PyG's ``RGATConv`` is. For each head, with the softmax over all edges into ``i``::

        a_ij = softmax_j LeakyReLU_0.2(q . W_r h_i + k . W_r h_j + u_r . e_ij)
        h'_i = W_0 h_i + b + sum_j a_ij W_r h_j

    Each head gives ``out_channels`` numbers. The heads are concatenated, or without ``concat`` averaged.
    ``W_r`` is block-diagonal if ``num_blocks`` is given, and otherwise a mix of ``num_bases`` matrices.
    ``e_ij`` holds an edge's ``edge_dim`` attributes, such as a stake and an amount.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        num_relations: int,
        *,
        heads: int = 1,
        concat: bool = True,
        num_bases: int = 8,
        num_blocks: int | None = None,
        edge_dim: int | None = None,
    ) -> None:
        super().__init__()
        self.num_relations, self.concat = num_relations, concat
        shape = (num_relations, in_channels, out_channels)
        self.weights = nn.ModuleList(
            BlockWeights(*shape, blocks=num_blocks) if num_blocks else BasisWeights(*shape, bases=num_bases)
            for _ in range(heads)
        )
        self.query = nn.Parameter(torch.empty(heads, out_channels))
        self.key = nn.Parameter(torch.empty(heads, out_channels))
        self.edge = nn.Parameter(torch.empty(num_relations, heads, edge_dim)) if edge_dim else None
        self.root = nn.Linear(in_channels, heads * out_channels if concat else out_channels)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset(*self.weights, self.root)
        nn.init.normal_(self.query, std=1 / self.query.shape[1])
        nn.init.normal_(self.key, std=1 / self.key.shape[1])
        if self.edge is not None:
            nn.init.zeros_(self.edge)

    def weight(self) -> Tensor:
        """``W_r`` as ``[relations, heads, in_channels, out_channels]``."""
        return torch.stack([weights() for weights in self.weights], dim=1)

    def forward(
        self,
        x: Nodes,
        edge_index: Tensor,
        edge_type: Tensor,
        edge_attr: Tensor | None = None,
        *,
        return_attention_weights: bool = False,
    ) -> Tensor | tuple[Tensor, tuple[Tensor, Tensor]]:
        """A row per target. ``edge_attr`` is ``[edges, edge_dim]``, or ``[edges]`` for a weight each.

        With ``return_attention_weights``, also ``(edge_index, a [edges, heads])``.
        """
        x_src, x_dst = both_ends(x)
        edges = Edges.between(x_src, x_dst, edge_index, edge_type, relations=self.num_relations)
        weight = self.weight()

        source_cells, target_cells = edges.cells
        scores = _term(self.query, weight, x_dst, target_cells) + _term(self.key, weight, x_src, source_cells)
        if edge_attr is not None:
            scores = scores + edges.scores(edge_attr, self.edge)
        attention = segment_softmax(F.leaky_relu(scores, 0.2), edges.target, edges.targets)

        heads = [
            edges.tiles_to_targets.times(edges.tiles.transform(x_src, matrices), shares)
            for matrices, shares in zip(weight.unbind(1), attention, strict=True)
        ]
        merged = torch.cat(heads, dim=1) if self.concat else torch.stack(heads).mean(0)
        out = merged + self.root(x_dst)
        if return_attention_weights:
            return out, (edge_index, attention.T[edges.order.argsort()])
        return out


def _term(vector: Tensor, weight: Tensor, x: Tensor, cells: Tensor) -> Tensor:
    """``vector . W_r x_i`` as ``[heads, edges]``, looked up in a table of every relation and node."""
    per_relation = (weight * vector[:, None]).sum(3).transpose(0, 1)
    table = (per_relation @ x.T).flatten(1)
    return table.gather(1, cells.expand(len(table), -1))
