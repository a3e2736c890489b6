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
from torch import Tensor

from gnn.network import Network
from gnn.smote import smote

#: Builds the input for some cases.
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
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    rare = max(1, len(train) - int(torch.bincount(y[train]).max()))
    groups = [
        {"params": [p for p in parameters if p.dim() > 1], "weight_decay": schedule.penalty / rare**0.5},
        {"params": [p for p in parameters if p.dim() <= 1]},
    ]
    optimiser = torch.optim.Adam(groups, lr=schedule.learning_rate, fused=True)
    rates = torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(
        optimiser, math.ceil(steps / schedule.cycles), eta_min=schedule.learning_rate / 100
    )
    bias = network.head[-1].get_parameter("bias")
    log_prior = ((torch.bincount(y[train], minlength=len(bias)) + 0.5) / len(train)).log()
    bias.data.copy_(log_prior)
    _average(list(network.state_dict().values()))
    lowest, best = math.inf, copy.deepcopy(network.state_dict())
    for step in range(1, steps + 1):
        network.train()
        optimiser.zero_grad()
        _loss(network, *next(batches), schedule.smote, log_prior).backward()
        _average([parameter.grad for parameter in parameters if parameter.grad is not None])
        optimiser.step()
        rates.step()
        if (steps - step) % math.ceil(steps / _CHECKS) == 0:
            network.eval()
            with torch.no_grad():
                losses = [F.cross_entropy(network.logits(b), labels, reduction="sum") for b, labels in checks]
                loss = torch.stack(losses).sum()
            _average([loss])
            if loss < lowest:
                lowest, best = float(loss), copy.deepcopy(network.state_dict())
    network.load_state_dict(best)
    network.eval()


@torch.no_grad()
def predict(networks: list[Network], load: Loader, cases: Tensor) -> Tensor:
    """The networks' mean log-probabilities, ``[cases, classes]``."""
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


def _loss(network: Network, batch: Any, y: Tensor, ratio: float, log_prior: Tensor) -> Tensor:
    hidden, labels = smote(network(batch), y, ratio=ratio)
    # The offset absorbs what repeating and SMOTE added, so the network itself learns the true base rates.
    log_shares = (torch.bincount(labels, minlength=len(log_prior)) / len(labels)).clamp(min=1e-4).log()
    return F.cross_entropy(network.head(hidden) + log_shares - log_prior, labels)


def _average(tensors: list[Tensor]) -> None:
    """Replace each tensor by its mean over the processes."""
    if dist.is_initialized():
        flat = torch.cat([tensor.flatten() for tensor in tensors])
        dist.all_reduce(flat)
        for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(total.view_as(tensor) / dist.get_world_size())
