"""One matrix product per relation, done as a single batched product over tiles of equal height."""

from typing import Any

import torch
from torch import Tensor

from gnn.sparse import pointers

#: Each relation pads its last tile, which wastes at most one part in this many.
_TILES_PER_RELATION = 8
#: A CPU takes so many rows at a time, to stay in cache. A GPU takes all, to launch few kernels.
_CPU_ROWS = 32_768


class Tiles:
    """Rows that each name a ``node`` and a ``relation``, ordered by relation, laid out with padding."""

    def __init__(self, node: Tensor, relation: Tensor, relations: int) -> None:
        height = len(node) // (_TILES_PER_RELATION * relations) + 1
        first_row = pointers(relation, relations)
        #: The relation of each tile.
        self.relation = torch.repeat_interleave((first_row.diff() + height - 1) // height)
        first_slot = pointers(self.relation, relations) * height
        #: Where each row is in the result.
        self.slot = torch.arange(len(node), device=node.device) + (first_slot - first_row)[relation]
        self.slots = len(self.relation) * height
        self.node = node.new_zeros(self.slots).index_put((self.slot,), node).view(-1, height)
        at_once = max(1, len(self.relation) if node.is_cuda else _CPU_ROWS // height)
        self.chunks = [slice(start, start + at_once) for start in range(0, len(self.relation), at_once)]

    def transform(self, x: Tensor, weight: Tensor) -> Tensor:
        """``x[node] @ weight[relation]`` as ``[slots, out]``. The padding must be left unread."""
        return _Product.apply(x, weight.index_select(0, self.relation), self).flatten(0, 1)


class _Product(torch.autograd.Function):
    """Gathers the rows again in the backward pass, and so never holds them all."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, tiles: Tiles) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.tiles = tiles
        out = x.new_empty(*tiles.node.shape, weight.shape[2])
        for chunk in tiles.chunks:
            torch.bmm(torch.embedding(x, tiles.node[chunk]), weight[chunk], out=out[chunk])
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weight = ctx.saved_tensors
        x_grad, weight_grad = x.new_zeros(x.shape), weight.new_empty(weight.shape)
        for chunk in ctx.tiles.chunks:
            node = ctx.tiles.node[chunk]
            x_grad.index_add_(0, node.flatten(), (grad[chunk] @ weight[chunk].mT).flatten(0, 1))
            torch.bmm(torch.embedding(x, node).mT, grad[chunk], out=weight_grad[chunk])
        return x_grad, weight_grad, None
