"""Training, validation and test triples."""

from dataclasses import dataclass

import torch
from torch import Tensor

_SHARE = 0.05
#: Larger parts would make ranking slower and the figures no more exact.
_MOST = 10_000


@dataclass(frozen=True)
class Split:
    """Each part is ``[n, 3]``. ``valid`` and ``test`` are empty when a graph has nothing to spare."""

    train: Tensor
    valid: Tensor
    test: Tensor

    def everything(self) -> Tensor:
        return torch.cat([self.train, self.valid, self.test])

    def to(self, device: torch.device) -> "Split":
        return Split(self.train.to(device), self.valid.to(device), self.test.to(device))


def hold_out(triples: Tensor, seed: int, *, valid: Tensor | None = None, test: Tensor | None = None) -> Split:
    """Take 5% of distinct ``triples`` for each of ``valid`` and ``test`` that is not given.

    Every entity and relation keeps a triple in training, so a leaf's only link is never held out and a
    graph of mostly leaves gives smaller parts.
    """
    missing = (valid is None) + (test is None)
    if missing:
        triples = triples[torch.randperm(len(triples), generator=torch.Generator().manual_seed(seed % 2**63))]
    position = torch.arange(len(triples))
    needed = torch.zeros(len(triples), dtype=torch.bool)
    for ids, at in (triples[:, ::2].flatten(), position.repeat_interleave(2)), (triples[:, 1], position):
        last = torch.full((int(ids.max()) + 1,), -1).scatter_reduce_(0, ids, at, "amax")
        needed[last[last >= 0]] = True
    spare = position[~needed]
    # Drawn afresh: the early positions would favour entities that are sure to come up again.
    spare = spare[torch.randperm(len(spare), generator=torch.Generator().manual_seed((seed + 1) % 2**63))]
    size = min(int(_SHARE * len(triples)), _MOST, len(spare) // 4)
    held = spare[: missing * size]
    return Split(
        train=triples[~torch.isin(position, held)],
        valid=triples[held[:size]] if valid is None else valid,
        test=triples[held[len(held) - size :]] if test is None else test,
    )
