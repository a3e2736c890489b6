"""Training and ranking speed beside PyKEEN and PyTorch-BigGraph, on a triples folder such as FB15k-237."""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import torch
from embeddings_common import parser, print_row, read_folder

from embeddings.embedding import Embedding
from embeddings.queries import Domain, Truths
from embeddings.ranking import ranks
from embeddings.recipe import DENSE, recipes
from embeddings.split import Split
from embeddings.trainer import Trainer

#: The width and batch of every contestant. Each triple meets 256 negatives on each side, as in BigGraph.
RECIPE = replace(DENSE, dim=128, batch=1024, negatives=256)
PARTS = ("training", "ranking", "threshold", "size")


def seconds(work: Callable[[], object]) -> float:
    """The median of three runs. ``work`` must end by reading a number, which waits for a GPU."""
    taken = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        taken.append(time.perf_counter() - started)
    return statistics.median(taken)


def our_training(name: str, split: Split, domain: Domain, device: torch.device, negatives: int) -> float:
    """Triples a second."""
    trainer = Trainer.start(
        name, split.train, domain, replace(RECIPE, negatives=negatives), seed=0, device=device
    )
    return len(split.train) / seconds(trainer.epoch)


def our_ranking(embedding: Embedding, split: Split, domain: Domain) -> float:
    """Triples a second over the whole test set, with the setting up of its filter."""
    split, domain = split.to(embedding.device), domain.to(embedding.device)

    def rank() -> float:
        return float(ranks(embedding.costs, split.test, Truths(split.everything(), domain)).mean())

    return len(split.test) / seconds(rank)


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def our_time_to_threshold(
    name: str, split: Split, domain: Domain, device: torch.device
) -> tuple[float, float]:
    """With the default recipe, set-up included, looking every 10 steps."""
    from embeddings_pykeen import THRESHOLD_MRR, validation_mrr

    truths = Truths(split.everything().to(device), domain.to(device))
    recipe = recipes(entities=domain.entities, triples=len(split.train))[0]
    started = time.perf_counter()
    trainer = Trainer.start(name, split.train, domain, recipe, seed=0, device=device)
    taken, mrr = time.perf_counter() - started, 0.0
    batches = trainer.batches()
    while mrr < THRESHOLD_MRR and trainer.epochs < 20:
        started = time.perf_counter()
        if not float(sum(trainer.step(*batch) for batch in islice(batches, 10))):
            trainer.epochs += 1
            batches = trainer.batches()
        taken += time.perf_counter() - started
        mrr = validation_mrr(trainer.embedding.costs, split, truths)
    return taken, mrr


def step_milliseconds(name: str, entities: int, device: torch.device) -> float:
    """On a generated graph with five links per entity, whose tails follow a power law."""
    generator, count = torch.Generator().manual_seed(0), 5 * entities
    head, relation = (torch.randint(high, (count,), generator=generator) for high in (entities, 200))
    tail = (entities * torch.rand(count, generator=generator) ** 3).long()
    triples = torch.stack([head, relation, tail], 1)
    trainer = Trainer.start(name, triples, Domain.untyped(entities, 200), RECIPE, seed=0, device=device)
    steps = 24
    batches = trainer.batches()
    trainer.step(*next(batches))
    return 1000 * seconds(lambda: float(sum(trainer.step(*next(batches)) for _ in range(steps)))) / steps


def biggraph_speed(folder: Path, packages: Path) -> float:
    settings = RECIPE.dim, RECIPE.batch, RECIPE.negatives, torch.get_num_threads()
    finished = subprocess.run(
        [
            sys.executable,
            Path(__file__).with_name("embeddings_biggraph.py"),
            folder / "train.txt",
            *map(str, settings),
        ],
        env=os.environ | {"PYTHONPATH": str(packages), "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    return float(finished.stdout.split()[-1])


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments.add_argument("--biggraph", type=Path, help="the folder that torchbiggraph is installed in")
    arguments.add_argument("--cap", type=float, default=40, help="PyKEEN's seconds to reach MRR 0.25")
    options = arguments.parse_args()
    (split, domain), device = read_folder(options.data), options.device
    print(f"{options.data.name}, {device}, {torch.get_num_threads()} threads, torch {torch.__version__}")
    models = {
        name: Embedding.random(name, domain, dim=RECIPE.dim, seed=0).to(device) for name in options.models
    }
    before = peak_gigabytes()
    ranking = {name: our_ranking(embedding, split, domain) for name, embedding in models.items()}
    print(f"Peak memory of the process: {before:.2f} GB before ranking and {peak_gigabytes():.2f} GB after")

    # Imported late, so that its memory does not count as ours.
    import embeddings_pykeen as peer

    def compare(label: str, mine: float, theirs: float) -> None:
        print_row([label, f"{mine:,.0f}", f"{theirs:,.0f}", f"{mine / theirs:.1f}×"])

    if "training" in options.parts:
        print_row(["Training, triples a second", "creditgraph", "Peer", "Ratio"], header=True)
        stock = peer.Setting(RECIPE.dim, 32, RECIPE.batch, 0.001, "marginranking", False, True)
        for name in models:
            theirs = peer.training_speed(name, split, domain, stock, device)
            for count in 32, RECIPE.negatives:
                compare(
                    f"{name} at {count} a side, PyKEEN",
                    our_training(name, split, domain, device, count),
                    theirs,
                )
        if options.biggraph:
            mine = our_training("transe", split, domain, device, RECIPE.negatives)
            compare("transe, BigGraph", mine, biggraph_speed(options.data, options.biggraph))
    if "ranking" in options.parts:
        print_row(["Ranking, test triples a second", "creditgraph", "PyKEEN", "Ratio"], header=True)
        for name, embedding in models.items():
            compare(name, ranking[name], peer.ranking_speed(embedding, split, domain))
    if "threshold" in options.parts:
        print_row(["Seconds to validation MRR 0.25", "creditgraph", "PyKEEN", "Ratio"], header=True)
        for name in models:
            mine, reached = our_time_to_threshold(name, split, domain, device)
            short, theirs, mrr = peer.time_to_threshold(
                name, split, domain, peer.QUICKEST[name], device, options.cap
            )
            print_row(
                [
                    name,
                    f"{mine:.2f} (MRR {reached:.3f})",
                    f"{theirs:.0f} (MRR {mrr:.3f})",
                    f"over {short / mine:.0f}×",
                ]
            )
    if "size" in options.parts:
        print_row(["Milliseconds a step, generated", "15,000 entities", "1,000,000", "Ratio"], header=True)
        for name in models:
            small, large = (step_milliseconds(name, entities, device) for entities in (15_000, 1_000_000))
            print_row([name, f"{small:.2f}", f"{large:.2f}", f"{large / small:.2f}×"])


if __name__ == "__main__":
    main()
