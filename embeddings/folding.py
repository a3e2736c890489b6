"""Vectors for new entities beside a trained TransE, TransH or TransD."""

from dataclasses import replace

import torch
from torch import Tensor

from embeddings.embedding import Embedding, take
from embeddings.queries import Domain, both_ways
from embeddings.recipe import Recipe
from embeddings.trainer import Trainer

_FOLD_IN_PASSES = 30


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
