"""TransE, TransH or TransD as the kernels see it: a few tables of numbers, and the scores they give."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from embeddings.interactions import Rows, TransE, interaction, join, square
from embeddings.queries import Domain

#: Takes ``[n, 2]`` or wider queries, gives an ``[n, candidates]`` cost. Lower is more likely.
Costs = Callable[[Tensor], Tensor]


def take(tables: Rows, ids: Tensor) -> dict[str, Tensor]:
    return {name: table.index_select(0, ids) for name, table in tables.items()}


@dataclass(frozen=True)
class Embedding:
    """The parameters of TransE, TransH or TransD. Relation tables have a row per directed relation."""

    model: str
    entity: Rows
    relation: Rows

    @classmethod
    def random(cls, model: str, domain: Domain, *, dim: int, seed: int) -> Embedding:
        """Vectors of about unit length, and no translation yet."""
        generator = torch.Generator().manual_seed(seed % 2**63)
        entities, relations = domain.entities, domain.relations

        def noise(rows: int) -> Tensor:
            return torch.randn(rows, dim, generator=generator).mul_(dim**-0.5)

        form = interaction(model)
        entity = {"vector": noise(entities)}
        entity |= {name: torch.zeros(entities, 1) for name in form.entity_numbers}
        relation = {"translation": torch.zeros(2 * relations, dim)}
        relation |= {name: noise(2 * relations) for name in form.relation_vectors}
        return cls(model, entity, relation)

    @classmethod
    def from_tables(cls, model: str, tables: Rows) -> Embedding:
        """The reverse of :meth:`tables`."""
        form = interaction(model)
        return cls(
            model,
            {name: tables[name] for name in ("vector", *form.entity_numbers)},
            {name: tables[name] for name in ("translation", *form.relation_vectors)},
        )

    @property
    def form(self) -> TransE:
        return interaction(self.model)

    @property
    def device(self) -> torch.device:
        return self.vectors().device

    def vectors(self) -> Tensor:
        """``[entities, dim]``."""
        return self.entity["vector"]

    def tables(self) -> dict[str, Tensor]:
        return {**self.entity, **self.relation}

    def map(self, change: Callable[[Tensor], Tensor]) -> Embedding:
        return replace(
            self,
            entity={name: change(table) for name, table in self.entity.items()},
            relation={name: change(table) for name, table in self.relation.items()},
        )

    def to(self, device: torch.device | str) -> Embedding:
        return self.map(lambda table: table.to(device))

    def score(self, queries: Tensor) -> Tensor:
        """Minus the squared distance of each ``(anchor, directed relation, answer)``."""
        point, relation = self._translate(queries)
        return -square(point - self.form.project(take(self.entity, queries[:, 2]), relation))[:, 0]

    def costs(self, candidates: Tensor) -> Costs:
        """Squared distances from any queries to these entities."""
        right = join(self.form.candidate_terms(take(self.entity, candidates)))

        def squared(queries: Tensor) -> Tensor:
            point, relation = self._translate(queries)
            return self.form.compare(join(self.form.query_terms(point, relation)), right, relation)

        return squared

    def distances(self, candidates: Tensor) -> Costs:
        """The roots of :meth:`costs`. They rank alike, and are what training takes a softmax of."""
        squared = self.costs(candidates)
        return lambda queries: squared(queries).clamp_(min=0).sqrt_()

    def reach(self) -> float:
        """A length that no vector and no projection of one exceeds."""
        lengths = self.vectors().norm(dim=1)
        if "shift" in self.entity:
            lengths += self.entity["shift"][:, 0].abs() * self.relation["direction"].norm(dim=1).max()
        return float(lengths.max())

    def within_unit_ball(self) -> Embedding:
        """The same model, shrunk until no vector, projection or translation is longer than 1.

        The papers constrain them so, and PyKEEN's TransD clips what is longer. Every score changes
        by one factor, so no rank does.
        """
        relation = self.form.constrain(self.relation)
        radius = max(self.reach(), float(relation["translation"].norm(dim=1).max()), 1.0)
        entity = {name: table / radius for name, table in self.entity.items()}
        return Embedding(self.model, entity, {**relation, "translation": relation["translation"] / radius})

    def _translate(self, queries: Tensor) -> tuple[Tensor, Rows]:
        relation = self.form.constrain(take(self.relation, queries[:, 1]))
        point = self.form.project(take(self.entity, queries[:, 0]), relation) + relation["translation"]
        return point, relation
