"""The R-GCN layer with multi-head graph attention."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnn.edges import Edges
from gnn.sparse import segment_softmax


class BasisWeights(nn.Module):
    """``W_r = sum_b c_rb V_b``: every relation mixes the same few matrices."""

    def __init__(self, relations: int, inputs: int, outputs: int, *, bases: int) -> None:
        super().__init__()
        self.mix = nn.Parameter(torch.randn(relations, bases) / bases**0.5)
        self.basis = nn.Parameter(torch.randn(bases, inputs, outputs) / inputs**0.5)

    def forward(self) -> Tensor:
        return torch.tensordot(self.mix, self.basis, 1)


class BlockWeights(nn.Module):
    """``W_r = diag(Q_r1, ..., Q_rB)``: features interact only within their block."""

    def __init__(self, relations: int, inputs: int, outputs: int, *, blocks: int) -> None:
        super().__init__()
        shape = (relations, blocks, inputs // blocks, outputs // blocks)
        self.block = nn.Parameter(torch.randn(shape) / shape[2] ** 0.5)

    def forward(self) -> Tensor:
        diagonal = torch.eye(self.block.shape[1], device=self.block.device)
        return torch.einsum("rbio,bc->rbico", self.block, diagonal).flatten(3).flatten(1, 2)


class RelationalAttention(nn.Module):
    """For each head, with the softmax over all edges into ``i``::

        a_ij = softmax_j LeakyReLU_0.2(q . W_r h_i + k . W_r h_j)
        h'_i = W_0 h_i + b + sum_j a_ij W_r h_j

    Heads are concatenated, or averaged if ``average``; either way the output is as wide as the input.
    ``W_r`` is block-diagonal if ``blocks`` is given, and otherwise a mix of ``bases`` matrices.
    """

    def __init__(
        self,
        width: int,
        relations: int,
        *,
        heads: int = 1,
        average: bool = False,
        bases: int = 8,
        blocks: int | None = None,
    ) -> None:
        super().__init__()
        self.average = average
        size = width if average else width // heads
        self.weights = nn.ModuleList(
            BlockWeights(relations, width, size, blocks=blocks)
            if blocks
            else BasisWeights(relations, width, size, bases=bases)
            for _ in range(heads)
        )
        self.query = nn.Parameter(torch.randn(heads, size) / size)
        self.key = nn.Parameter(torch.randn(heads, size) / size)
        self.root = nn.Linear(width, width)

    def weight(self) -> Tensor:
        """``W_r`` as ``[relations, heads, width, head width]``."""
        return torch.stack([weights() for weights in self.weights], dim=1)

    def attention(self, x: Tensor, edges: Edges, weight: Tensor) -> Tensor:
        """``a_ij`` as ``[heads, edges]``, for ``x [sources, width]`` and this layer's :meth:`weight`."""

        def term(vector: Tensor, nodes: Tensor, cells: Tensor) -> Tensor:
            table = ((weight * vector[:, None]).sum(3).transpose(0, 1) @ nodes.T).flatten(1)
            return table.gather(1, cells.expand(len(table), -1))

        source_cells, target_cells = edges.cells
        scores = term(self.query, x[: edges.targets], target_cells) + term(self.key, x, source_cells)
        return segment_softmax(F.leaky_relu(scores, 0.2), edges.target, edges.targets)

    def forward(self, x: Tensor, edges: Edges) -> Tensor:
        """From ``[sources, width]`` to ``[targets, width]``."""
        weight = self.weight()
        heads = [
            edges.tiles_to_targets.times(edges.tiles.transform(x, matrices), attention)
            for matrices, attention in zip(weight.unbind(1), self.attention(x, edges, weight), strict=True)
        ]
        merged = torch.stack(heads).mean(0) if self.average else torch.cat(heads, dim=1)
        return merged + self.root(x[: edges.targets])
