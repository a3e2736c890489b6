"""Filtered ranks: where the true answer stands among the entities that would be wrong ones."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from embeddings.embedding import Costs
from embeddings.queries import Truths, both_ways

#: Costs held at once. A CPU is fastest when they stay in its cache, a GPU when it is kept full.
_CELLS = {"cpu": 2**21, "cuda": 2**27}
_FEWEST_ROWS = 16

#: Prepares the costs of some candidates, as ``Embedding.costs`` does.
Scorer = Callable[[Tensor], Costs]


def ranks(scorer: Scorer, triples: Tensor, truths: Truths) -> Tensor:
    """``[2, n]``: the rank of each triple's tail, then of its head, among the entities of a fitting type.

    Other known answers are left out, and a tie counts half: PyKEEN's "realistic" filtered rank.
    """
    queries = both_ways(triples)
    result = torch.empty(len(queries), device=queries.device)
    signs = result.new_empty(0)
    for rows, costs, row, column, known in _blocks(scorer, queries, truths):
        true = row, column[queries[rows, 2]]
        level = costs[true][:, None]
        costs[known] = torch.inf
        torch.index_select(costs, 0, row, out=signs.resize_(0))
        signs.sub_(level).scatter_(1, true[1][:, None], 1).sign_()
        # With +1 for each worse entity and -1 for each better one, the sum gives both counts.
        result[rows] = 1 + (signs.shape[1] - signs.sum(1)) / 2
    return result.view(2, -1)


def rank_metrics(found: Tensor) -> dict[str, float]:
    found = found.double()
    hits = {f"hits_at_{k}": float((found <= k).double().mean()) for k in (1, 3, 10)}
    return {"mrr": float(found.reciprocal().mean()), **hits, "mean_rank": float(found.mean())}


def best_answers(scorer: Scorer, queries: Tensor, truths: Truths, count: int) -> tuple[Tensor, Tensor]:
    """The ``count`` likeliest new answers to each query, and each one's share of a softmax of minus the
    costs over all candidates, the known answers included. Where there are too few, the share is 0."""
    answers = queries.new_zeros(len(queries), count)
    shares = torch.zeros(answers.shape, device=queries.device)
    for rows, costs, row, column, known in _blocks(scorer, queries, truths):
        candidates = (column >= 0).nonzero()[:, 0]
        anchor = column[queries[rows, 0]]
        costs[row[anchor >= 0], anchor[anchor >= 0]] = torch.inf
        share = costs.neg_().softmax(1).nan_to_num_(0)
        share[known] = 0
        top = share.topk(min(count, len(candidates)))
        answers[rows, : len(candidates)] = candidates[top.indices[row]]
        shares[rows, : len(candidates)] = top.values[row]
    return answers, shares


def _blocks(
    scorer: Scorer, queries: Tensor, truths: Truths
) -> Iterator[tuple[Tensor, Tensor, Tensor, Tensor, tuple[Tensor, Tensor]]]:
    """Some positions in ``queries``; the costs of their distinct questions; each query's row there;
    each entity's column, or -1; and the cells of known answers."""
    domain = truths.domain
    question = domain.question(queries)
    patterns, pattern = domain.allowed.unique(dim=0, return_inverse=True)
    pattern = pattern[queries[:, 1]]
    for index in pattern.unique():
        usable = patterns[index][domain.types]
        column = usable.cumsum(0) * usable - 1
        costs = scorer(usable.nonzero()[:, 0])
        positions = (pattern == index).nonzero()[:, 0]
        size = max(_FEWEST_ROWS, _CELLS[queries.device.type] // int(usable.sum()))
        for rows in positions[question[positions].argsort()].split(size):
            _, row, repeats = question[rows].unique_consecutive(return_inverse=True, return_counts=True)
            asked = queries[rows[repeats.cumsum(0) - 1]]
            known_row, known = truths.of(asked)
            yield rows, costs(asked), row, column, (known_row, column[known])
