"""A whole fit: choose a recipe on validation triples, stop early, then learn the held-out triples too."""

import hashlib
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch

from embeddings import storage
from embeddings.device import check_memory
from embeddings.embedding import Embedding
from embeddings.queries import Domain, Truths
from embeddings.ranking import ranks
from embeddings.recipe import Recipe
from embeddings.split import Split
from embeddings.trainer import Trainer

log = logging.getLogger(__name__)

#: A smaller gain in validation MRR does not put off stopping.
_GAIN = 0.0005
#: Validation after each pass uses at most this many triples, and about this many costs.
_SAMPLE, _SAMPLE_CELLS = 5_000, 200_000_000
_CHECKPOINT_SECONDS = 5.0


@dataclass
class Progress:
    """Where a fit stands."""

    #: The position of the chosen recipe, and each recipe's validation MRR when the choice was made.
    choice: int = 0
    trials: dict[str, float] = field(default_factory=dict)
    #: The validation MRR after each pass of the chosen recipe.
    history: list[float] = field(default_factory=list)
    best_epoch: int = 0


class Fit:
    """Trains on ``split.train``. Test triples only filter the validation ranks, as is standard.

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
        check_memory(_bytes_needed(split, domain, recipes[0]), device)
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
        return self.recipes[self.progress.choice]

    def run(self) -> Embedding:
        """The model of the best pass. It has seen no validation or test triple."""
        if not self._resume():
            self._choose()
        saved = time.monotonic()
        while not self._done():
            self._advance()
            if self.checkpoint and time.monotonic() - saved >= _CHECKPOINT_SECONDS:
                tensors = self.trainer.state() | storage.under("best", self.best.tables())
                facts = {"key": self.key, "epochs": self.trainer.epochs, "progress": asdict(self.progress)}
                storage.write(self.checkpoint, tensors, facts)
                saved = time.monotonic()
        return self.best

    def finish(self) -> Embedding:
        """After :meth:`run`: the model to use, trained a fifth as long again on all triples."""
        if not len(self.split.valid) + len(self.split.test):
            return self.best
        self.trainer.learn(self.split.everything())
        for _ in range(math.ceil(self.progress.best_epoch / 5)):
            self.trainer.epoch()
        return self.trainer.average

    def _start(self, choice: int) -> None:
        self.progress = Progress(choice)
        self.trainer = Trainer.start(
            self.model, self.split.train, self.domain, self.recipe, seed=self.seed, device=self.device
        )

    def _choose(self) -> None:
        """Give each recipe an eighth of the passes, and carry on with the one that validates best."""
        passes = min(self.recipe.epochs // 8, 4) if len(self.sample) else 0
        if not passes:
            return self._start(0)
        trials, tried = {}, []
        for choice, recipe in enumerate(self.recipes):
            self._start(choice)
            for _ in range(passes):
                self._advance()
            trials[recipe.name] = max(self.progress.history)
            tried.append((self.trainer, self.progress, self.best))
        self.trainer, self.progress, self.best = max(tried, key=lambda trial: max(trial[1].history))
        self.progress.trials = trials
        return None

    def _advance(self) -> None:
        loss = self.trainer.epoch()
        epoch, history = self.trainer.epochs, self.progress.history
        report = f"{self.model}, {self.recipe.name} recipe, pass {epoch}: loss {loss:.3f}"
        if len(self.sample):
            started = time.perf_counter()
            history.append(
                float(ranks(self.trainer.average.costs, self.sample, self.truths).reciprocal().mean())
            )
            self.validation_seconds += time.perf_counter() - started
            report += f", validation MRR {history[-1]:.4f}"
        if not history or history[-1] == max(history):
            self.best, self.progress.best_epoch = self.trainer.average.map(torch.clone), epoch
        log.info(report)

    def _done(self) -> bool:
        history, patience = self.progress.history, self.recipe.patience
        stalled = len(history) > patience and max(history[-patience:]) < max(history[:-patience]) + _GAIN
        return stalled or self.trainer.epochs >= self.recipe.epochs

    def _resume(self) -> bool:
        if not (self.checkpoint and self.checkpoint.exists()):
            return False
        tensors, facts = storage.read(self.checkpoint)
        if facts["key"] != self.key:
            return False
        self._start(facts["progress"]["choice"])
        self.progress = Progress(**facts["progress"])
        for name, table in self.trainer.state().items():
            table.copy_(tensors[name])
        self.trainer.epochs = self.trainer.averaged = facts["epochs"]
        self.best = Embedding.from_tables(self.model, storage.part(tensors, "best")).to(self.device)
        log.info("Resuming an interrupted %s run after pass %d.", self.model, self.trainer.epochs)
        return True


def _bytes_needed(split: Split, domain: Domain, recipe: Recipe) -> int:
    """Seven copies of the vectors, the indexes of the queries, and a step's matrices."""
    step = 2 * recipe.batch * (min(recipe.negatives, domain.entities) + 4 * recipe.dim)
    return 28 * domain.entities * recipe.dim + 400 * len(split.train) + 32 * step
