"""A starting point read straight off the graph, which saves the first passes of training."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from embeddings.embedding import Embedding


def sketch(embedding: Embedding, queries: Tensor, answers: Tensor, length: float) -> None:
    """Overwrite a random ``embedding``'s vectors and translations. ``answers`` counts each query's.

    A vector is a random projection of the entity's relations and of what lies one and two links away,
    so alike entities start close. A translation leads from its usual anchor to its usual answer.
    The weights were chosen on validation triples.
    """
    vectors, translations = embedding.vectors(), embedding.relation["translation"]
    anchor, relation, answer = queries.T.contiguous()
    # How often a query's answer is given for its relation is the answer count of the reverse query.
    popularity = answers.roll(len(queries) // 2) ** 0.7
    by_relation = _Sums(relation, len(translations))
    by_anchor = _Sums(anchor, len(vectors))

    roles = by_anchor.of(relation, answers**-0.4)
    neighbours = by_anchor.of(answer, (by_anchor.lengths**-0.25)[answer])
    codes = vectors[torch.arange(len(translations), device=queries.device) % len(vectors)].flip(1)
    near = normalize(neighbours(vectors))
    # Two links away lies, above all, the entity itself, so some of that is taken out again.
    mixed = normalize(roles(codes)) + 0.4 * near + normalize(neighbours(near)) - 0.25 * normalize(vectors)
    vectors.copy_(normalize(mixed).mul_(length))

    answered = by_relation.of(answer, popularity)
    usual = answered(vectors) / answered(vectors.new_ones(len(vectors), 1)).clamp(min=1)
    translations.copy_(1.3 * usual - usual.view(-1, 2, usual.shape[1]).flip(1).flatten(0, 1))


class _Sums:
    """Weighted sums of a table's rows, one sum for each key."""

    def __init__(self, keys: Tensor, size: int) -> None:
        self.order = keys.int().argsort(stable=True)
        self.lengths = keys.bincount(minlength=size)

    def of(self, rows: Tensor, weight: Tensor) -> Callable[[Tensor], Tensor]:
        rows, weight = rows.index_select(0, self.order), weight.index_select(0, self.order)
        starts = self.lengths.cumsum(0) - self.lengths
        return lambda table: embedding_bag(rows, table, starts, mode="sum", per_sample_weights=weight)
