"""A triple asks two questions: (head, relation, ?) and (?, relation, tail).

Both are written as *queries* ``(anchor, directed relation, answer)``. As in PyKEEN, relation ``r``
read from head to tail has the directed id ``2r``, and read backwards ``2r + 1``.
"""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor


def both_ways(triples: Tensor) -> Tensor:
    """The ``[2n, 3]`` queries of ``[n, 3]`` triples: first all that ask for a tail, then for a head."""
    head, relation, tail = triples.unbind(1)
    return torch.cat(
        [torch.stack([head, 2 * relation, tail], 1), torch.stack([tail, 2 * relation + 1, head], 1)]
    )


@dataclass(frozen=True)
class Domain:
    """The entities and relations of a graph, and which types of entity can answer which relation."""

    #: ``[entities]``: each entity's type, counted from 0.
    types: Tensor
    #: ``[directed relations, types]``, boolean.
    allowed: Tensor

    @classmethod
    def untyped(cls, entities: int, relations: int) -> Domain:
        """Any entity can answer any query."""
        return cls(torch.zeros(entities, dtype=torch.long), torch.ones(2 * relations, 1, dtype=torch.bool))

    @classmethod
    def observed(cls, triples: Tensor, types: Tensor, relations: int) -> Domain:
        """Each end of a relation takes the types that it has in ``triples``."""
        _, relation, answer = both_ways(triples).unbind(1)
        allowed = torch.zeros(2 * relations, int(types.max()) + 1, dtype=torch.bool)
        allowed[relation, types[answer]] = True
        return cls(types, allowed)

    @property
    def entities(self) -> int:
        return len(self.types)

    @property
    def relations(self) -> int:
        return len(self.allowed) // 2

    def candidates(self) -> Tensor:
        """How many entities can answer each directed relation."""
        return (self.allowed * self.types.bincount(minlength=self.allowed.shape[1])).sum(1)

    def question(self, queries: Tensor) -> Tensor:
        """One integer for each query's (anchor, directed relation)."""
        return queries[:, 0] * len(self.allowed) + queries[:, 1]

    def to(self, device: torch.device) -> Domain:
        return Domain(self.types.to(device), self.allowed.to(device))


class Lists:
    """Many lists of integers in one tensor, from pairs of a key and a member."""

    def __init__(self, keys: Tensor, members: Tensor, size: int) -> None:
        self.members = members[keys.argsort(stable=True)]
        self.lengths = keys.bincount(minlength=size)
        self.ends = self.lengths.cumsum(0)

    def of(self, keys: Tensor) -> tuple[Tensor, Tensor]:
        """Every member of the lists of ``keys``: its key's position in ``keys``, and the member."""
        lengths = self.lengths.index_select(0, keys)
        owner = torch.repeat_interleave(lengths)
        shift = self.ends.index_select(0, keys) - lengths.cumsum(0)
        places = shift.index_select(0, owner) + torch.arange(len(owner), device=keys.device)
        return owner, self.members.index_select(0, places)

    def pick(self, keys: Tensor, luck: Tensor) -> Tensor:
        """A member of each key's list, chosen by a large random integer. An empty list gives any member."""
        return self.members[self.ends[keys] - 1 - luck % self.lengths[keys].clamp(min=1)]


class Truths:
    """The known answers of every question."""

    def __init__(self, triples: Tensor, domain: Domain) -> None:
        queries = both_ways(triples)
        self.domain = domain
        questions, group = domain.question(queries).unique(return_inverse=True)
        # The last list is empty, and stands for every question without a known answer.
        self.questions = torch.cat([questions, questions.new_tensor([torch.iinfo(torch.long).max])])
        self.answers = Lists(group, queries[:, 2], len(self.questions))
        self.codes = (group * domain.entities + queries[:, 2])[: len(triples)]

    def of(self, queries: Tensor) -> tuple[Tensor, Tensor]:
        """Pairs of a row of ``queries`` and an entity that is known to answer it."""
        return self.answers.of(self._group(queries))

    def hold(self, triples: Tensor) -> Tensor:
        """Whether each triple is known."""
        group = self._group(both_ways(triples)[: len(triples)])
        return torch.isin(group * self.domain.entities + triples[:, 2], self.codes)

    def _group(self, queries: Tensor) -> Tensor:
        question = self.domain.question(queries)
        group = torch.searchsorted(self.questions, question)
        return group.where(self.questions[group] == question, len(self.questions) - 1)
