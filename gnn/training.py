"""One training loop for every network, on one process or on all that torchrun started."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from gnn.network import Network
from gnn.smote import smote

#: Builds the batch of some cases, as a ``NeighbourSampler`` does.
Loader = Callable[[Tensor], Any]

_CHECKS = 15
_LEAST_EPOCHS = 3
_LEAST_OF_A_CLASS = 32
_SCORING_BATCH = 8192


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The rate falls along a cosine to a hundredth of ``learning_rate``, ``cycles`` times over."""

    steps: int
    batch_size: int
    learning_rate: float
    #: The ridge penalty, before it is divided by the root of the number of cases outside the largest class.
    penalty: float
    cycles: int = 1
    #: Rare classes are filled up to this share of the largest. Zero turns SMOTE off.
    smote: float = 0.0


def fit(
    network: Network, load: Loader, y: Tensor, *, train: Tensor, valid: Tensor, schedule: Schedule, keep: bool
) -> None:
    """Train on the cases ``train`` and leave the network at its lowest loss on ``valid``.

    With ``keep``, the batches are built once; without, afresh at each step, as sampling needs.
    Under ``torch.distributed`` each process takes its share of every batch, and all end up equal.
    """
    rank, world = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
    count = math.ceil(len(train) / schedule.batch_size)
    steps = max(schedule.steps, _LEAST_EPOCHS * count)
    dealer = torch.Generator().manual_seed(int(torch.randint(2**31, ())))

    def epoch() -> Iterator[tuple[Any, Tensor]]:
        order = train[torch.randperm(len(train), generator=dealer).to(train.device)]
        classes = [order[y[order] == label] for label in y[train].unique()]
        dealt = [_dealt(members, count) for members in classes]
        for parts in zip(*dealt, strict=True):
            cases = torch.cat(parts)[rank::world]
            yield load(cases), y[cases]

    batches = cycle(epoch()) if keep else (batch for _ in range(steps) for batch in epoch())
    checks = [(load(cases), y[cases]) for cases in valid[rank::world].split(_SCORING_BATCH)]
    # Lazy layers have no parameters until they have seen a batch.
    predict([network], load, train[:1])
    objective: nn.Module = _Objective(network, y[train], schedule.smote)
    if dist.is_initialized():
        objective = DistributedDataParallel(objective, find_unused_parameters=True)
    optimiser = _optimiser(network, y[train], schedule)
    rates = torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(
        optimiser, math.ceil(steps / schedule.cycles), eta_min=schedule.learning_rate / 100
    )

    lowest, best = math.inf, copy.deepcopy(network.state_dict())
    for step in range(1, steps + 1):
        objective.train()
        optimiser.zero_grad()
        objective(*next(batches)).backward()
        optimiser.step()
        rates.step()
        if (steps - step) % math.ceil(steps / _CHECKS) == 0:
            loss = _validation_loss(network, checks)
            if loss < lowest:
                lowest, best = loss, copy.deepcopy(network.state_dict())
    network.load_state_dict(best)
    network.eval()


@torch.no_grad()
def predict(networks: list[Network], load: Loader, cases: Tensor) -> Tensor:
    """The networks' mean log-probabilities, ``[cases, classes]``."""
    for network in networks:
        network.eval()
    return torch.cat(
        [
            torch.stack([network.logits(batch).log_softmax(1) for network in networks]).mean(0)
            for batch in map(load, cases.split(_SCORING_BATCH))
        ]
    )


def _dealt(members: Tensor, batches: int) -> Tensor:
    """One class in a row per batch. A rare class comes round again, so that no batch is short of it."""
    each = max(math.ceil(len(members) / batches), min(len(members), _LEAST_OF_A_CLASS))
    return members.repeat(math.ceil(batches * each / len(members)))[: batches * each].view(batches, each)


class _Objective(nn.Module):
    """A batch's loss, as one module for ``DistributedDataParallel``. The head starts at the base rates."""

    def __init__(self, network: Network, y: Tensor, smote_ratio: float) -> None:
        super().__init__()
        self.network, self.smote_ratio = network, smote_ratio
        bias = network.head[-1].get_parameter("bias")
        self.log_prior = ((torch.bincount(y, minlength=len(bias)) + 0.5) / len(y)).log()
        bias.detach().copy_(self.log_prior)

    def forward(self, batch: Any, y: Tensor) -> Tensor:
        hidden, labels = smote(self.network.hidden(batch), y, ratio=self.smote_ratio)
        shares = torch.bincount(labels, minlength=len(self.log_prior)) / len(labels)
        # The offset absorbs what repeating and SMOTE added, so the network learns the true base rates.
        offset = shares.clamp(min=1e-4).log() - self.log_prior
        return F.cross_entropy(self.network.head(hidden) + offset, labels)


def _optimiser(network: Network, y: Tensor, schedule: Schedule) -> torch.optim.Adam:
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    rare = max(1, len(y) - int(torch.bincount(y).max()))
    groups = [
        {"params": [p for p in parameters if p.dim() > 1], "weight_decay": schedule.penalty / rare**0.5},
        {"params": [p for p in parameters if p.dim() <= 1]},
    ]
    return torch.optim.Adam(groups, lr=schedule.learning_rate, fused=True)


@torch.no_grad()
def _validation_loss(network: Network, checks: list[tuple[Any, Tensor]]) -> float:
    """Summed over the cases of every process, so that all of them keep the same step."""
    network.eval()
    losses = [F.cross_entropy(network.logits(batch), y, reduction="sum") for batch, y in checks]
    loss = torch.stack(losses).sum()
    if dist.is_initialized():
        dist.all_reduce(loss)
    return float(loss)
