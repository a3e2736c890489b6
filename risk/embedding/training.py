"""From the graph to an embedding run, and the three models side by side."""

import logging
import os
import time
from dataclasses import asdict, replace
from datetime import date
from functools import partial
from typing import Any

import pandas as pd
import torch

from embeddings.device import choose
from embeddings.evaluation import evaluate
from embeddings.fitting import Fit
from embeddings.interactions import MODELS, interaction
from embeddings.recipe import Effort, recipes
from embeddings.split import Split
from kg.columns import labels_of
from kg.errors import InputError
from kg.graph import Graph
from kg.snapshot import Snapshot
from kg.store.size import require_room_for_graph
from kg.store.writeback import require_heap
from risk import runs
from risk.capacity import LIBRARIES
from risk.embedding.facts import Facts
from risk.embedding.trained import Trained

log = logging.getLogger(__name__)

_BYTES = {"relationships": 300, "statements": 800}


def train_embedding(
    graph: Graph, model: str = "transd", *, publish: bool = True, **settings: Any
) -> runs.Run:
    """Train and judge ``model``, save the run and, if ``publish``, write ``embedding`` onto the nodes.

    The settings are ``as_of``, ``seed``, ``device``, ``dim``, ``epochs``, ``negatives`` and ``recipe``.
    ``as_of`` defaults to the last day on which the graph learnt anything. An interrupted run resumes
    when it is started again with the same settings on the same triples.
    """
    interaction(model)
    run = _Job(graph, publish, **settings).train(model)
    return _publish(graph, run) if publish else run


def compare(graph: Graph, *, publish: bool = False, **settings: Any) -> list[runs.Run]:
    """A run of each model on one split, best validation MRR first. ``publish`` writes that one back."""
    job = _Job(graph, publish, **settings)
    found = sorted(map(job.train, MODELS), key=lambda run: -run.metrics.get("valid", {}).get("mrr", 0))
    if publish:
        found[0] = _publish(graph, found[0])
    return found


class _Job:
    """One snapshot's triples and split, for any of the models."""

    def __init__(
        self,
        graph: Graph,
        publish: bool,
        *,
        as_of: date | str | None = None,
        seed: int = 0,
        device: str = "auto",
        dim: int | None = None,
        epochs: int | None = None,
        negatives: int | None = None,
        recipe: Effort = "default",
    ) -> None:
        started = time.perf_counter()
        if os.environ.get("WORLD_SIZE", "1") != "1":
            raise InputError("Embeddings train in one process. Run kg-train without torchrun.")
        self.home, self.seed, self.device = graph.home, seed, choose(device)
        suited = partial(recipes, effort=recipe, dim=dim, epochs=epochs, negatives=negatives)
        suited(entities=1, triples=1)  # A wrong setting is refused before the graph is read.
        require_room_for_graph(graph.store, "Embedding", _BYTES, LIBRARIES)
        log.info("Reading the graph")
        history = graph.history()
        snapshot = history.at(history.last_known if as_of is None else as_of)
        del history
        self.as_of, self.fingerprint = snapshot.as_of, snapshot.fingerprint()
        self.facts = Facts.of(snapshot)
        self.split = self.facts.split(seed)
        domain = self.facts.domain
        self.recipes = suited(
            entities=domain.entities, triples=len(self.split.train), typed=bool(domain.types.any())
        )
        written = runs.written_vectors(labels_of(self.facts.entities))
        if publish:
            require_heap(graph.store, int(written.sum()), self.recipes[0].dim)
        self.notes = _notes(snapshot, self.split, all_written=bool(written.all()))
        self.reading = time.perf_counter() - started

    def train(self, model: str) -> runs.Run:
        facts, split = self.facts, self.split
        log.info("Training %s on %d triples of %d nodes", model, len(split.train), len(facts.entities))
        checkpoint = self.home / "checkpoints" / f"{model}.safetensors"
        started = time.perf_counter()
        fit = Fit(
            model,
            split,
            facts.domain,
            self.recipes,
            seed=self.seed,
            device=self.device,
            checkpoint=checkpoint,
        )
        evaluated = fit.run()
        fitted = time.perf_counter()
        metrics: dict[str, Any] = {"test": {}} | evaluate(evaluated, fit.split, fit.truths, self.seed)
        judged = time.perf_counter()
        final = fit.finish()
        finished = time.perf_counter()
        for row in metrics.get("relations", []):
            row["relation"] = facts.relations[row["relation"]]
        progress = fit.progress
        run = runs.Run(
            model=model,
            task="link-prediction",
            as_of=self.as_of,
            seed=self.seed,
            fingerprint=self.fingerprint,
            writes="embedding",
            settings=asdict(fit.recipe)
            | {"device": str(self.device), "best_epoch": progress.best_epoch, "passes": len(progress.choices)}
            | {"nodes": len(facts.entities), "triples": len(facts.triples)},
            metrics=metrics,
            seconds={
                "read": self.reading,
                "train": fitted - started - fit.validation_seconds,
                "validate": fit.validation_seconds,
                "evaluate": judged - fitted,
                "refit": finished - judged,
                "total": self.reading + finished - started,
            },
            notes=self.notes,
        )
        tables = {
            "relations": pd.DataFrame(metrics.get("relations", [])),
            "learning": pd.DataFrame(
                [
                    (at + 1, self.recipes[progress.choices[at]].name, mrr)
                    for at, mrr in enumerate(progress.history)
                ],
                columns=["epoch", "recipe", "valid_mrr"],
            ),
        }
        trained = Trained(
            facts.entities, facts.relations, fit.recipe, split, final.to("cpu"), evaluated.to("cpu")
        )
        run = trained.save(self.home, run, {name: table for name, table in tables.items() if len(table)})
        checkpoint.unlink(missing_ok=True)
        return run


def _publish(graph: Graph, run: runs.Run) -> runs.Run:
    log.info("Writing the vectors to the graph")
    started = time.perf_counter()
    runs.publish(graph, run)
    taken = time.perf_counter() - started
    return replace(run, seconds={**run.seconds, "write": taken, "total": run.seconds["total"] + taken})


def _notes(snapshot: Snapshot, split: Split, *, all_written: bool) -> tuple[str, ...]:
    notes = []
    if not len(split.test):
        notes.append("The graph has too few links to hold any out, so these vectors are untested.")
    elif len(split.test) < 100:
        notes.append(
            f"Only {len(split.test)} links could be held out for the test, so the figures are rough."
        )
    if unseen := int((~torch.isin(split.test[:, ::2], split.train[:, ::2]).all(1)).sum()):
        notes.append(f"{unseen} test triples name a node that is in no training triple. They are counted.")
    if undated := snapshot.undated():
        notes.append(f"Undated descriptions count as always known: {', '.join(undated)}.")
    if not all_written:
        notes.append(
            "On a graph this large, the vectors of bonds and persons are in the run, not on the nodes."
        )
    return tuple(notes)
