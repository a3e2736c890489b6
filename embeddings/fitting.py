"""A whole fit: change recipe and stop as validation says, then learn the held-out triples too."""

import hashlib
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch

from embeddings import storage
from embeddings.device import free_bytes
from embeddings.embedding import Embedding
from embeddings.queries import Domain, Truths
from embeddings.ranking import ranks
from embeddings.recipe import Recipe
from embeddings.split import Split
from embeddings.trainer import Trainer
from kg.memory import require_room

log = logging.getLogger(__name__)

#: A smaller gain in validation MRR does not put off stopping.
_GAIN = 0.0005
#: Validation after each pass uses at most this many triples, and about this many costs.
_SAMPLE, _SAMPLE_CELLS = 5_000, 200_000_000
_CHECKPOINT_SECONDS = 5.0


@dataclass
class Progress:
    """Where a fit stands."""

    #: For each pass so far, the position of its recipe and its validation MRR, if there is validation.
    choices: list[int] = field(default_factory=list)
    history: list[float] = field(default_factory=list)
    best_epoch: int = 0


class Fit:
    """Trains on ``split.train``. Test triples only filter the validation ranks, as is standard.

    When validation stalls, the next recipe takes over from the best model so far. The fit ends when the
    last one stalls. Short trials of each recipe from scratch would often pick the wrong one.

    With a ``checkpoint`` file, a fit of the same triples and settings carries on where an interrupted
    one stopped, and on a CPU ends with the same numbers.
    """

    def __init__(
        self,
        model: str,
        split: Split,
        domain: Domain,
        recipes: Sequence[Recipe],
        *,
        seed: int = 0,
        device: torch.device,
        checkpoint: Path | None = None,
    ) -> None:
        needed = _bytes_needed(split, domain, recipes[0])
        require_room(f"Training on {device}", needed, "lower --dim or --negatives", free=free_bytes(device))
        self.model, self.recipes, self.seed, self.checkpoint = model, recipes, seed, checkpoint
        self.device, self.split, self.domain = device, split.to(device), domain.to(device)
        self.truths = Truths(self.split.everything(), self.domain)
        order = torch.randperm(len(split.valid), generator=torch.Generator().manual_seed(0))
        size = min(_SAMPLE, max(_SAMPLE_CELLS // int(domain.candidates().max()), 200))
        self.sample = split.valid[order[:size]].to(device)
        digest = hashlib.sha256(repr((model, recipes, seed, len(split.train), len(split.valid))).encode())
        for tensor in split.everything(), domain.types, domain.allowed:
            digest.update(tensor.cpu().numpy().tobytes())
        self.key = digest.hexdigest()
        self.progress = Progress()
        #: The part of :meth:`run` that went on ranking validation triples.
        self.validation_seconds = 0.0

    @property
    def recipe(self) -> Recipe:
        """The recipe of the best pass."""
        return self.recipes[self.progress.choices[self.progress.best_epoch - 1]]

    def run(self) -> Embedding:
        """The model of the best pass. It has learnt from no validation or test triple."""
        choice = self._start()
        saved = time.monotonic()
        while self.trainer.epochs < self.recipes[0].epochs:
            if self._stalled(choice):
                choice += 1
                if choice == len(self.recipes):
                    break
                self.trainer.go_on_from(self.best, self.recipes[choice], self.split.train)
            self._advance(choice)
            if time.monotonic() - saved >= _CHECKPOINT_SECONDS:
                self._save()
                saved = time.monotonic()
        return self.best

    def finish(self) -> Embedding:
        """After :meth:`run`: the model to use, trained a fifth as long again on all triples."""
        if not len(self.split.valid) + len(self.split.test):
            return self.best
        self.trainer.go_on_from(self.best, self.recipe, self.split.everything())
        for _ in range(math.ceil(self.progress.best_epoch / 5)):
            self.trainer.epoch()
        return self.trainer.average

    def _advance(self, choice: int) -> None:
        loss = self.trainer.epoch()
        epoch, history = self.trainer.epochs, self.progress.history
        self.progress.choices.append(choice)
        report = f"{self.model} pass {epoch}, {self.recipes[choice].name} recipe: loss {loss:.3f}"
        if len(self.sample):
            started = time.perf_counter()
            found = ranks(self.trainer.average.costs, self.sample, self.truths)
            history.append(float(found.reciprocal().mean()))
            self.validation_seconds += time.perf_counter() - started
            report += f", validation MRR {history[-1]:.4f}"
        if not history or history[-1] == max(history):
            self.best, self.progress.best_epoch = self.trainer.average.map(torch.clone), epoch
        log.info(report)

    def _stalled(self, choice: int) -> bool:
        history, patience = self.progress.history, self.recipes[choice].patience
        if len(history) <= patience or self.progress.choices[-patience] != choice:
            return False
        return max(history[-patience:]) < max(history[:-patience]) + _GAIN

    def _save(self) -> None:
        if self.checkpoint:
            tensors = self.trainer.state() | storage.under("best", self.best.tables())
            facts = {"key": self.key, "averaged": self.trainer.averaged, "progress": asdict(self.progress)}
            storage.write(self.checkpoint, tensors, facts)

    def _start(self) -> int:
        """Make the trainer, from the checkpoint if that is this fit's. Returns its recipe's position."""
        tensors, facts = (
            storage.read(self.checkpoint) if self.checkpoint and self.checkpoint.exists() else ({}, {})
        )
        resume = facts.get("key") == self.key
        self.progress = Progress(**facts["progress"]) if resume else Progress()
        choice = self.progress.choices[-1] if resume else 0
        self.trainer = Trainer.start(
            self.model,
            self.split.train,
            self.domain,
            self.recipes[choice],
            seed=self.seed,
            device=self.device,
        )
        if resume:
            for name, table in self.trainer.state().items():
                table.copy_(tensors[name])
            self.trainer.epochs, self.trainer.averaged = len(self.progress.choices), facts["averaged"]
            self.best = Embedding.from_tables(self.model, storage.part(tensors, "best")).to(self.device)
            log.info("Resuming an interrupted %s run after pass %d.", self.model, self.trainer.epochs)
        return choice


def _bytes_needed(split: Split, domain: Domain, recipe: Recipe) -> int:
    """Five copies of the vectors, the indexes of the queries, and a step's matrices."""
    step = 2 * recipe.batch * (min(recipe.negatives, domain.entities) + 4 * recipe.dim)
    return 20 * domain.entities * recipe.dim + 400 * len(split.train) + 32 * step
