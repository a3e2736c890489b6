"""SMOTE on hidden vectors, so that gradients pass through the synthetic cases."""

import torch
from torch import Tensor


def smote(hidden: Tensor, y: Tensor, *, ratio: float, neighbours: int = 5) -> tuple[Tensor, Tensor]:
    """``hidden`` and ``y``, with each rare class filled up to ``ratio`` times the largest.

    A new vector lies between a member and one of its nearest ``neighbours`` in the same class.
    A class with a single member is left as it is.
    """
    counts = torch.bincount(y).tolist()
    vectors, labels = [hidden], [y]
    for label, count in enumerate(counts):
        wanted = int(ratio * max(counts)) - count
        if count < 2 or wanted <= 0:
            continue
        members = hidden[y == label]
        distance = torch.cdist(members.detach(), members.detach()).fill_diagonal_(torch.inf)
        nearest = distance.topk(min(neighbours, count - 1), largest=False).indices
        start = torch.randint(count, (wanted,), device=y.device)
        end = nearest[start, torch.randint_like(start, nearest.shape[1])]
        share = torch.rand(wanted, 1, device=y.device)
        vectors.append(members.index_select(0, start).lerp(members.index_select(0, end), share))
        labels.append(torch.full_like(start, label))
    return torch.cat(vectors), torch.cat(labels)
