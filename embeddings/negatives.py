"""Wrong answers to learn from: one set of entities is shared by all queries of a batch."""

import torch
from torch import Tensor

from embeddings.queries import Domain, Lists

#: Added to the logit of a candidate that must not count. Its softmax weight is exactly 0.
EXCLUDED = -1e4


class Negatives:
    """Draws ``count`` distinct entities a step, and says for which query each is a valid wrong answer.

    An entity's chance grows with its degree, and small types get more than their share: thirty
    provinces would otherwise be lost among 100,000 bonds.
    """

    def __init__(self, queries: Tensor, domain: Domain, *, count: int, correction: float) -> None:
        self.domain = domain
        answer = queries[:, 2]
        degree = answer.bincount(minlength=domain.entities)
        self.chance = _chances(degree, domain.types, count)
        self.count = min(count, domain.entities)
        # A rarely drawn entity stands for the many like it that were not drawn.
        self.weight = -correction * self.chance.log().float()
        self.type_bias = torch.where(domain.allowed, 0.0, EXCLUDED)

        # A truth is filed under its question or its answer, whichever has the shorter list. A hub's
        # long list is then never read, and a step costs the same on a graph of any size.
        _, self.question, answers = domain.question(queries).unique(return_inverse=True, return_counts=True)
        short = answers[self.question] <= degree[answer]
        self.by_question = Lists(self.question[short], answer[short], len(answers))
        self.by_answer = Lists(answer[~short], self.question[~short], domain.entities)
        self.row_of = torch.full_like(answers, -1)
        self.column_of = torch.full_like(degree, -1)

    def answers(self) -> Tensor:
        """For each query, how many true answers its question has."""
        return self.question.bincount().float().index_select(0, self.question)

    def draw(self, steps: int, generator: torch.Generator) -> Tensor:
        """``[steps, count]`` entities, by systematic sampling along a shuffled order."""
        device = self.chance.device
        order = torch.randperm(len(self.chance), generator=generator, device=device)
        starts = torch.rand(steps, 1, generator=generator, device=device, dtype=torch.float64)
        points = starts + torch.arange(self.count, device=device)
        return order[torch.searchsorted(self.chance[order].cumsum(0)[:-1], points, right=True)]

    def bias(self, batch: Tensor, queries: Tensor, drawn: Tensor, dtype: torch.dtype) -> Tensor:
        """``[batch, drawn]`` logit offsets: ``EXCLUDED`` for a known truth, a wrong type and the anchor.

        ``batch`` holds the positions of ``queries`` among those given at the start.
        """
        rows, columns = len(batch), len(drawn)
        by_relation = self.type_bias.index_select(1, self.domain.types[drawn]) + self.weight[drawn]
        cells = torch.empty(rows * columns + 1, dtype=dtype, device=batch.device)
        bias = torch.index_select(by_relation.to(dtype), 0, queries[:, 1], out=cells[1:].view(rows, columns))

        # Of the rows that ask the same question one is marked, and the others copy it.
        question = self.question[batch]
        every_row = torch.arange(rows, device=batch.device)
        self.row_of[question] = every_row
        self.column_of[drawn] = torch.arange(columns, device=batch.device)
        row, answer = self.by_question.of(question)
        column, asked = self.by_answer.of(drawn)
        row = torch.cat([every_row, row, self.row_of.index_select(0, asked)])
        column = torch.cat([self.column_of.index_select(0, torch.cat([queries[:, 0], answer])), column])
        # Truths outside the batch all land in the spare first cell.
        cells.index_fill_(0, (row * columns + column + 1) * ((row | column) >= 0), EXCLUDED)
        bias = bias.index_select(0, self.row_of[question])
        self.row_of.index_fill_(0, question, -1)
        self.column_of.index_fill_(0, drawn, -1)
        return bias


def _chances(degree: Tensor, types: Tensor, count: int) -> Tensor:
    """Each entity's probability of being drawn. They sum to ``count``, or are all 1."""
    weight = (degree + 1).double().sqrt()
    weight = weight * types.bincount(weight).clamp(min=1).rsqrt()[types]
    certain = torch.zeros_like(weight, dtype=torch.bool)
    while True:
        rest = weight * ~certain
        chance = rest * (count - certain.sum()) / rest.sum().clamp(min=1e-30) + certain
        if not (chance > 1).any():
            return chance
        certain |= chance > 1
