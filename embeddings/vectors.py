"""Vectors without a whole fit: a quick set for a network's input, and new ones beside a trained model."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import normalize

from embeddings.device import choose
from embeddings.embedding import Embedding, take
from embeddings.queries import Domain, both_ways
from embeddings.recipe import Recipe, recipes
from embeddings.trainer import Trainer

_FOLD_IN_PASSES = 30


def quick_fit(
    triples: Any,
    *,
    entities: int,
    relations: int,
    model: str = "transd",
    dim: int = 32,
    steps: int = 300,
    seed: int = 0,
    device: str | torch.device = "cpu",
) -> Embedding:
    """A model of all ``[n, 3]`` integer ``triples`` after ``steps`` batches, on the CPU.

    Nothing is held out. An entity in no triple gets zeros.
    """
    triples = torch.as_tensor(triples, dtype=torch.long)
    domain = Domain.untyped(entities, relations)
    if not len(triples):
        return Embedding.random(model, domain, dim=dim, seed=seed).map(torch.zeros_like)
    recipe = recipes(entities=entities, triples=len(triples), dim=dim, negatives=128)[0]
    trainer = Trainer.start(model, triples, domain, recipe, seed=seed, device=choose(device))
    for done in range(0, steps, math.ceil(len(triples) / recipe.batch)):
        trainer.epoch(steps=steps - done)
    embedding = trainer.average.to("cpu")
    linked = triples[:, ::2].flatten().bincount(minlength=entities)[:, None] > 0
    return replace(embedding, entity={name: table * linked for name, table in embedding.entity.items()})


def node_vectors(triples: pd.DataFrame, names: Sequence[str], **settings: Any) -> Tensor:
    """``[names, dim]`` input for a network, from ``triples`` of names: ``head``, ``relation`` and ``tail``.

    Two fits lie in unrelated rotations: what was learnt from one's vectors does not apply to another's.
    """
    triples = triples[["head", "relation", "tail"]].drop_duplicates()
    entity, entities = pd.factorize(pd.concat([pd.Series(names), triples["head"], triples["tail"]]))
    relation, relations = pd.factorize(triples["relation"], sort=True)
    head, tail = np.split(entity[len(names) :], 2)
    numbered = np.column_stack([head, relation, tail])
    embedding = quick_fit(numbered, entities=len(entities), relations=len(relations), **settings)
    vectors = embedding.vectors()[: len(names)]
    return 3 * normalize(vectors - vectors.mean(0))


def fold_in(
    embedding: Embedding, triples: Tensor, domain: Domain, recipe: Recipe, seed: int = 0
) -> tuple[Embedding, Tensor]:
    """Add vectors for the entities of ``domain`` that ``embedding`` lacks, which are numbered last.

    ``triples`` is the whole graph now. No trained number moves. Also returns which entities have a
    vector: a new one needs a path of triples to an old one.
    """
    old = len(embedding.vectors())
    entity = {
        name: torch.cat([table, table.new_zeros(domain.entities - old, table.shape[1])])
        for name, table in embedding.entity.items()
    }
    grown = replace(embedding.map(torch.clone), entity=entity)
    placed = torch.arange(domain.entities) < old
    touched = (triples[:, ::2] >= old).any(1)
    queries = both_ways(triples[touched])
    # Start each at the mean of the points that its placed neighbours translate to, nearest ones first.
    while len(reach := queries[placed[queries[:, 0]] & ~placed[queries[:, 2]]]):
        points = take(entity, reach[:, 0])["vector"] + grown.relation["translation"][reach[:, 1]]
        entity["vector"].index_add_(0, reach[:, 2], points / reach[:, 2].bincount()[reach[:, 2:]])
        placed[reach[:, 2]] = True
    among = (touched & placed[triples[:, 0]]).nonzero()[:, 0]
    if not len(among):
        return grown, placed
    trainer = Trainer(grown, domain, replace(recipe, rate=recipe.rate / 4), seed).learn(triples)
    for name, sums in trainer.sums.items():
        sums[: old if name in entity else None] = torch.inf
    for _ in range(_FOLD_IN_PASSES):
        trainer.epoch(among=among)
    return trainer.average, placed
