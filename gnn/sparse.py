"""Sums over a fixed sparsity pattern, with no vector per edge in either pass."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def pointers(index: Tensor, size: int) -> Tensor:
    """Where each of ``size`` values would start and end if ``index`` were sorted. Shape ``[size + 1]``."""
    return F.pad(torch.bincount(index, minlength=size).cumsum(0), (1, 0))


class Pattern:
    """The non-zero positions of a matrix, with ``row`` in ascending order. A position may repeat."""

    def __init__(self, row: Tensor, col: Tensor, shape: tuple[int, int]) -> None:
        self.row, self.col, self.shape = row, col, shape
        self.pointers = pointers(row, shape[0])

    @classmethod
    def picking(cls, index: Tensor, size: int) -> Pattern:
        """The pattern whose product with ``x`` is ``x[index]``, with a quicker backward pass."""
        return cls(torch.arange(len(index), device=index.device), index, (len(index), size))

    @cached_property
    def transposed(self) -> tuple[Pattern, Tensor]:
        """The transpose, and the order in which it holds this pattern's entries."""
        col, order = self.col.sort(stable=True)
        return Pattern(col, self.row[order], (self.shape[1], self.shape[0])), order

    def times(self, x: Tensor, weights: Tensor | None = None) -> Tensor:
        """The product with ``x [columns, width]``, where the entries are ``weights [entries]`` or ones."""
        out = F.embedding_bag(
            self.col,
            x.detach().contiguous(),
            self.pointers,
            mode="sum",
            per_sample_weights=weights,
            include_last_offset=True,
        )
        return _ThroughTranspose.apply(out, x, self, None if weights is None else weights.detach())


class _ThroughTranspose(torch.autograd.Function):
    """Supplies the gradient for ``x`` from the cached transpose; torch's own sorts the entries each step."""

    @staticmethod
    def forward(ctx: Any, out: Tensor, x: Tensor, pattern: Pattern, weights: Tensor | None) -> Tensor:
        ctx.pattern, ctx.weights = pattern, weights
        return out.view_as(out)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor | None, None, None]:
        if not ctx.needs_input_grad[1]:
            return grad, None, None, None
        transposed, order = ctx.pattern.transposed
        weights = None if ctx.weights is None else ctx.weights.index_select(0, order)
        return grad, transposed.times(grad, weights), None, None


def segment_softmax(scores: Tensor, segment: Tensor, size: int) -> Tensor:
    """The softmax of ``scores [..., entries]`` among the entries that share a ``segment [entries]``."""
    index = segment.expand_as(scores)
    zeros = scores.new_zeros(*scores.shape[:-1], size)
    top = zeros.scatter_reduce(-1, index, scores.detach(), "amax", include_self=False)
    weights = (scores - top.gather(-1, index)).exp()
    return weights / zeros.scatter_add(-1, index, weights).gather(-1, index)
