"""Keeps what was worked out from some index tensors, so that every epoch need not do it again."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

T = TypeVar("T")

_KEPT = WeakIdKeyDictionary()


def remembered(build: Callable[[], T], *, owner: Tensor, key: Hashable, contents: Sequence[Tensor]) -> T:
    """The result of ``build()``, kept under ``key`` for as long as the tensor ``owner`` lives.

    It is built again when ``contents`` differ from last time, so a graph may be edited in place.
    The result must not refer to ``owner``, or neither would ever be freed.
    """
    kept = _KEPT.setdefault(owner, {})
    # Tensors made in inference mode cannot take part in training later.
    key = (key, torch.is_inference_mode_enabled())
    if key not in kept or not all(map(torch.equal, kept[key][0], contents)):
        kept[key] = [tensor.clone() for tensor in contents], build()
    return kept[key][1]
