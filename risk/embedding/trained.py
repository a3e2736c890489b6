"""What an embedding run keeps: its models and its split, under names that outlive changes to the graph."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import torch

from embeddings import storage
from embeddings.embedding import Embedding
from embeddings.queries import Domain
from embeddings.recipe import Recipe
from embeddings.split import Split
from embeddings.vectors import fold_in
from kg.columns import labels_of
from kg.errors import InputError
from risk import runs
from risk.embedding.facts import Facts

if TYPE_CHECKING:
    from pykeen.models import ERModel
    from pykeen.triples import TriplesFactory

_FILE = "embedding.safetensors"


@dataclass(frozen=True)
class Trained:
    """Row ``i`` of a model's vectors belongs to the node ``entities[i]``, written ``Label:id``."""

    entities: pd.Index
    relations: pd.Index
    recipe: Recipe
    split: Split
    #: Has seen every triple. Its vectors are the ones written back.
    final: Embedding
    #: Has seen only ``split.train``. The run's metrics are this one's.
    evaluated: Embedding

    @classmethod
    def load(cls, run: runs.Run) -> Trained:
        if run.writes != "embedding":
            raise InputError(f"Run {run.id} is not an embedding. `kg runs` lists the runs.")
        tensors, facts = storage.read(run.folder / _FILE)
        return cls(
            entities=pd.Index(run.table("entities")["uid"]).rename(None),
            relations=pd.Index(facts["relations"]),
            recipe=Recipe(**facts["recipe"]),
            split=Split(**storage.part(tensors, "split")),
            final=Embedding.from_tables(run.model, storage.part(tensors, "final")),
            evaluated=Embedding.from_tables(run.model, storage.part(tensors, "evaluated")),
        )

    def save(self, home: Path, run: runs.Run, tables: Mapping[str, pd.DataFrame]) -> runs.Run:
        vectors = self.final.vectors().numpy()
        scores = pd.DataFrame(vectors, columns=[str(axis) for axis in range(vectors.shape[1])])
        scores.insert(0, "id", self.entities.str.replace(r"^\w+:", "", regex=True))
        scores.insert(0, "label", labels_of(self.entities))
        tensors = storage.under("split", vars(self.split)) | storage.under("final", self.final.tables())
        tensors |= storage.under("evaluated", self.evaluated.map(torch.clone).tables())
        facts = {"relations": list(self.relations), "recipe": asdict(self.recipe)}
        return runs.save(
            home,
            run,
            {**tables, "scores": scores, "entities": pd.DataFrame({"uid": self.entities})},
            lambda folder: storage.write(folder / _FILE, tensors, facts),
        )

    def to_pykeen(self, *, evaluated: bool = False) -> tuple[ERModel, TriplesFactory]:
        """A PyKEEN model, and its training triples under their names."""
        from embeddings.pykeen_models import factory, to_pykeen

        embedding = self.evaluated if evaluated else self.final
        triples = factory(
            self.split.train if evaluated else self.split.everything(),
            list(self.entities[: len(embedding.vectors())]),
            list(self.relations),
        )
        return to_pykeen(embedding, triples), triples

    def meet(self, facts: Facts) -> tuple[Trained, torch.Tensor, Domain]:
        """Bring the model up to a graph that may have changed, without moving a trained vector.

        Returns it with the new nodes that can be placed, then the graph's triples and types in its
        numbering. Relations that it never learnt are left out. A node that has gone answers nothing.
        """
        entities = self.entities.append(facts.entities.difference(self.entities))
        triples, domain = self._numbered(facts, entities)
        final, placed = fold_in(self.final, triples, domain, self.recipe)
        final = replace(final, entity={name: table[placed] for name, table in final.entity.items()})
        entities = entities[placed.numpy()]
        return replace(self, entities=entities, final=final), *self._numbered(facts, entities)

    def _numbered(self, facts: Facts, entities: pd.Index) -> tuple[torch.Tensor, Domain]:
        entity = torch.from_numpy(entities.get_indexer(facts.entities))
        relation = torch.from_numpy(self.relations.get_indexer(facts.relations))
        head, kind, tail = facts.triples.unbind(1)
        triples = torch.stack([entity[head], relation[kind], entity[tail]], 1)
        triples = triples[(triples >= 0).all(1)]
        types = torch.zeros(len(entities), dtype=torch.long)
        types[entity[entity >= 0]] = facts.domain.types[entity >= 0] + 1
        return triples, Domain.observed(triples, types, len(self.relations))
