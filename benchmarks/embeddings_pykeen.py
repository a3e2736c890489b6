"""Stock PyKEEN training and ranking, timed. Run alone, it searches settings for the quickest MRR 0.25."""

import logging
import math
import multiprocessing
import random
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import torch
from embeddings_common import parser, print_row, read_folder

from embeddings.embedding import Embedding
from embeddings.interactions import dot, square
from embeddings.models import TransD, TransE, TransH, to_pykeen
from embeddings.queries import Domain, Truths
from embeddings.ranking import Scorer, ranks
from embeddings.split import Split

# isort: split
from pykeen.evaluation import RankBasedEvaluator
from pykeen.losses import NSSALoss
from pykeen.training import SLCWATrainingLoop, TrainingCallback
from pykeen.triples import CoreTriplesFactory

logging.disable(logging.WARNING)

THRESHOLD_MRR = 0.25
CLASSES = {"transe": TransE, "transh": TransH, "transd": TransD}


class Setting(NamedTuple):
    dim: int
    negatives: int
    batch: int
    rate: float
    loss: str
    inverses: bool
    squared: bool


#: The quickest that the search found.
QUICKEST = dict.fromkeys(("transe", "transh"), Setting(64, 8, 4096, 0.03, "nssa", False, False))
QUICKEST["transd"] = Setting(64, 2, 4096, 0.01, "marginranking", False, True)


class _Stop(Exception):
    pass


class _Clock(TrainingCallback):
    """Hands ``check`` the seconds of training so far after each batch. Its own time does not count."""

    def __init__(self, check: Callable[[float], bool]) -> None:
        super().__init__()
        self.check, self.seconds, self.since = check, 0.0, math.nan

    def pre_batch(self, **kwargs: Any) -> None:
        if math.isnan(self.since):
            self.since = time.perf_counter()

    def post_batch(self, epoch: int, batch: Any, **kwargs: Any) -> None:
        self.seconds += time.perf_counter() - self.since
        if self.check(self.seconds):
            raise _Stop
        self.since = time.perf_counter()


def _build(
    name: str, split: Split, domain: Domain, setting: Setting, device: torch.device
) -> tuple[Any, Any]:
    triples = CoreTriplesFactory(split.train, domain.entities, domain.relations, setting.inverses)
    loss = NSSALoss(margin=2 if name == "transd" else 6) if setting.loss == "nssa" else setting.loss
    model = CLASSES[name](triples_factory=triples, embedding_dim=setting.dim, loss=loss, random_seed=0)
    model.interaction.power_norm = setting.squared
    return model.to(device), triples


def _train(model: Any, triples: Any, setting: Setting, check: Callable[[float], bool]) -> None:
    loop = SLCWATrainingLoop(
        model=model,
        triples_factory=triples,
        optimizer_kwargs={"lr": setting.rate},
        negative_sampler_kwargs={"num_negs_per_pos": setting.negatives},
        automatic_memory_optimization=False,
    )
    with suppress(_Stop):
        loop.train(triples, 10_000, setting.batch, use_tqdm=False, pin_memory=False, callbacks=_Clock(check))


def training_speed(name: str, split: Split, domain: Domain, setting: Setting, device: torch.device) -> float:
    """Triples a second over five seconds, after five steps of warming up."""
    times: list[float] = []

    def check(seconds: float) -> bool:
        times.append(seconds)
        return len(times) > 5 and seconds - times[4] > 5

    _train(*_build(name, split, domain, setting, device), setting, check)
    return (len(times) - 5) * setting.batch / (times[-1] - times[4])


def ranking_speed(embedding: Embedding, split: Split, domain: Domain) -> float:
    """Test triples a second at PyKEEN's best batch size, without the time it takes to set up its filter."""
    model = to_pykeen(embedding, CoreTriplesFactory(split.train, domain.entities, domain.relations, True))

    def seconds(count: int, batch: int) -> float:
        started = time.perf_counter()
        known = [split.train, split.valid, split.test[count:]]
        RankBasedEvaluator().evaluate(
            model, split.test[:count], batch, additional_filter_triples=known, use_tqdm=False
        )
        return time.perf_counter() - started

    count, batches = (192, (1, 2, 4, 16)) if embedding.device.type == "cpu" else (8192, (64, 256))
    fixed = min(seconds(1, 1) for _ in range(3))
    return max((count - 1) / (seconds(count, batch) - fixed) for batch in batches)


def time_to_threshold(
    name: str, split: Split, domain: Domain, setting: Setting, device: torch.device, cap: float
) -> tuple[float, float, float]:
    """Train until validation MRR is 0.25 or ``cap`` seconds have passed.

    Returns the time of the last check that fell short, and the time and MRR of the last check.
    """
    model, triples = _build(name, split, domain, setting, device)
    truths = Truths(split.everything().to(device), domain.to(device))
    seen = [(0.0, 0.0)]

    def check(seconds: float) -> bool:
        if seconds >= min(max(1.15 * seen[-1][0], 4), cap):
            seen.append((seconds, validation_mrr(_scorer(model, name), split, truths)))
        return seen[-1][1] >= THRESHOLD_MRR or seconds >= cap

    _train(model, triples, setting, check)
    return max(seconds for seconds, mrr in seen if mrr < THRESHOLD_MRR), *seen[-1]


def validation_mrr(scorer: Scorer, split: Split, truths: Truths) -> float:
    """On every eighth validation triple."""
    return float(ranks(scorer, split.valid[::8].to(truths.questions.device), truths).reciprocal().mean())


def _scorer(model: Any, name: str) -> Scorer:
    """The model's own ranking by matrix products, since its evaluator would take a minute a check."""
    vector, *projector = (table().detach() for table in model.entity_representations)
    relation = [table().detach() for table in model.relation_representations]
    translation, second = relation[::-1] if name == "transh" else (relation[0], relation[-1])

    def costs(queries: torch.Tensor) -> torch.Tensor:
        anchor, number, sign = queries[:, 0], queries[:, 1], 1
        if not model.use_inverse_triples:
            number, sign = number // 2, 1 - 2 * (number[:, None] % 2)
        # An entity e is projected to shrink * (e + along * w).
        w = second[number]
        height = w @ vector.T
        along = dot(vector, *projector).T if projector else -height * (name == "transh")
        length = square(vector).T + along * (2 * height + along * square(w))
        shrink = length.clamp(min=1).rsqrt() if projector else torch.ones_like(length)
        own = anchor[:, None]
        point = shrink.gather(1, own) * (vector[anchor] + along.expand_as(height).gather(1, own) * w)
        point += sign * translation[number]
        return shrink * (shrink * length - 2 * (point @ vector.T + along * dot(point, w)))

    return lambda candidates: costs


def _try(folder: Path, cap: float, trial: tuple[str, Setting]) -> tuple[object, ...]:
    torch.set_num_threads(1)
    name, setting = trial
    _, seconds, mrr = time_to_threshold(name, *read_folder(folder), setting, torch.device("cpu"), cap)
    return name, *setting, round(seconds), f"{mrr:.3f}"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--trials", type=int, default=14, help="settings per model, one thread each")
    arguments.add_argument("--cap", type=float, default=30, help="seconds per setting")
    arguments.add_argument("--processes", type=int, default=1)
    options = arguments.parse_args()
    losses = "crossentropy", "nssa", "marginranking"
    grid = product((32, 64, 128), (2, 8, 32), (1024, 4096), (0.01, 0.03), losses, *[(False, True)] * 2)
    settings = random.Random(0).sample([Setting(*values) for values in grid], options.trials)
    print_row(["Model", *Setting._fields, "Seconds", "Validation MRR"], header=True)
    with multiprocessing.get_context("spawn").Pool(options.processes) as pool:
        for row in pool.imap(partial(_try, options.data, options.cap), product(options.models, settings)):
            print_row(row)


if __name__ == "__main__":
    main()
