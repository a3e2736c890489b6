"""The three models as PyKEEN models, and the fast trainer as a PyKEEN training loop."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import torch
from torch import Tensor
from torch.nn.functional import normalize

from embeddings.embedding import Embedding
from embeddings.interactions import square
from embeddings.queries import Domain
from embeddings.recipe import Recipe, recipes
from embeddings.trainer import Trainer
from kg.errors import InputError
from kg.workspace import house_pykeen

house_pykeen()

from pykeen import models
from pykeen.nn.modules import TransHInteraction
from pykeen.training import SLCWATrainingLoop
from pykeen.triples import CoreTriplesFactory, TriplesFactory


class TransE(models.TransE):
    """PyKEEN's TransE with the squared Euclidean distance, and vectors of any length."""

    def __init__(self, *, embedding_dim: int = Recipe.dim, **kwargs: Any) -> None:
        super().__init__(
            embedding_dim=embedding_dim,
            scoring_fct_norm=2,
            power_norm=True,
            entity_constrainer=None,
            **kwargs,
        )


class TransH(models.ERModel):
    """TransH as published. PyKEEN's own class keeps the translation at length 1 instead of the normal."""

    def __init__(self, *, embedding_dim: int = Recipe.dim, **kwargs: Any) -> None:
        shape = {"shape": embedding_dim, "initializer": "xavier_uniform"}
        super().__init__(
            interaction=TransHInteraction(p=2, power_norm=True),
            entity_representations_kwargs=shape,
            relation_representations_kwargs=[{**shape, "constrainer": normalize}, dict(shape)],
            **kwargs,
        )


TransD = models.TransD

_CLASSES = {"transe": TransE, "transh": TransH, "transd": TransD}


def factory(triples: Tensor, entities: Sequence[str], relations: Sequence[str]) -> TriplesFactory:
    """Named triples with inverse relations, which is how the models answer questions about heads."""
    return TriplesFactory(
        mapped_triples=triples,
        entity_to_id={name: at for at, name in enumerate(entities)},
        relation_to_id={name: at for at, name in enumerate(relations)},
        create_inverse_triples=True,
    )


def to_pykeen(embedding: Embedding, triples: CoreTriplesFactory) -> models.ERModel:
    """A PyKEEN model with the scores of ``embedding.within_unit_ball()``, and so with its ranks."""
    _require_inverses(triples)
    # PyKEEN seeds every global generator from this.
    seed = models.base.NoRandomSeedNecessary
    dim = embedding.vectors().shape[1]
    model = _CLASSES[embedding.model](triples_factory=triples, embedding_dim=dim, random_seed=seed)
    _fill(model, embedding)
    return model.to(embedding.device)


class SharedNegativesLoop(SLCWATrainingLoop):
    """Give this to ``pykeen.pipeline.pipeline`` as ``training_loop``, with a model of this module.

    Epochs, batch size, stoppers, trackers and epoch callbacks are PyKEEN's. The loss, the negatives and
    the optimiser are the ``recipe``'s.
    """

    def __init__(self, *, recipe: Recipe | None = None, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "automatic_memory_optimization": False})
        self.recipe = recipe

    def _create_training_data_loader(
        self, triples_factory: CoreTriplesFactory, *, batch_size: int, **kwargs: Any
    ) -> Any:
        _require_inverses(triples_factory)
        name = next((name for name, kind in _CLASSES.items() if isinstance(self.model, kind)), None)
        if name is None:
            raise InputError("This loop trains TransE, TransH or TransD from embeddings.pykeen_models.")
        triples, entities = triples_factory.mapped_triples, triples_factory.num_entities
        recipe = self.recipe or recipes(entities=entities, triples=len(triples))[0]
        dim = cast(models.ERModel, self.model).entity_representations[0].shape[0]
        self.trainer = Trainer.start(
            name,
            triples,
            Domain.untyped(entities, triples_factory.real_num_relations),
            replace(recipe, batch=batch_size, dim=dim),
            seed=int(torch.randint(2**31, ())),
            device=self.model.device,
        )
        return range(0, len(triples), batch_size)

    def _train_epoch(self, *args: Any, **kwargs: Any) -> float:
        loss = self.trainer.epoch()
        _fill(cast(models.ERModel, self.model), self.trainer.average)
        return loss


def _fill(model: models.ERModel, embedding: Embedding) -> None:
    embedding = embedding.within_unit_ball()
    vector, relation = embedding.vectors(), embedding.relation
    match embedding.model:
        case "transe":
            tables = [vector, relation["translation"]]
        case "transh":
            tables = [vector, relation["normal"], relation["translation"]]
        case _:
            projector = vector * embedding.entity["shift"] / square(vector).clamp(min=1e-30)
            tables = [vector, projector, relation["translation"], relation["direction"]]
    for representation, table in zip(
        [*model.entity_representations, *model.relation_representations], tables, strict=True
    ):
        (weight,) = representation.parameters()
        weight.detach().copy_(table)


def _require_inverses(triples: CoreTriplesFactory) -> None:
    if not triples.create_inverse_triples:
        raise InputError("These models learn each relation both ways. Set create_inverse_triples=True.")
