"""The cross-entropy of the true answer when each logit is an offset minus a distance."""

from typing import Any

import torch
from torch import Tensor

#: A floor under squared distances, where the square root would be steep and rounding would dominate.
_FLOOR = 0.01


class _CrossEntropy(torch.autograd.Function):
    """Written out, because autograd would make three times as many passes over the largest matrix."""

    @staticmethod
    def forward(
        context: Any, own: Tensor, offset: Tensor, shared: Tensor, bias: Tensor, weight: Tensor
    ) -> Tensor:
        near, far = own.clamp(min=_FLOOR).sqrt_(), shared.clamp(min=_FLOOR).sqrt_()
        chance = torch.cat([(offset - near).to(far.dtype), bias.sub_(far)], 1).softmax(1)
        context.save_for_backward(near, far, chance, weight)
        return -(weight * chance[:, :1].to(near.dtype).clamp(min=1e-30).log()).sum()

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        near, far, chance, weight = context.saved_tensors
        count = near.shape[1]
        miss = chance[:, :count].to(near.dtype, copy=True)
        miss[:, 0] -= 1
        scale = weight * (-0.5 * slope)
        return miss / near * scale, None, (chance[:, count:] / far).mul_(scale.to(far.dtype)), None, None


def cross_entropy(*, own: Tensor, offset: Tensor, shared: Tensor, bias: Tensor, weight: Tensor) -> Tensor:
    """The sum over queries, weighted by the column ``weight``.

    ``own`` holds squared distances to each query's own candidates, the true answer first, and ``shared``
    to the shared negatives. ``offset`` and ``bias`` are their logit offsets; ``bias`` is overwritten.
    """
    return _CrossEntropy.apply(own, offset, shared, bias, weight)
