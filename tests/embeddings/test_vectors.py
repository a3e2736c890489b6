import pandas as pd
import torch

from embeddings.vectors import node_vectors

OWNERS = [f"e{number}" for number in range(300, 320)]


def named(triples):
    return "e" + pd.DataFrame(triples.numpy(), columns=["head", "relation", "tail"]).astype(str)


def test_the_firms_of_a_group_lie_close(groups, model):
    vectors = node_vectors(named(groups[0]), [f"e{firm}" for firm in range(300)], model=model)
    assert vectors.shape == (300, 32)
    torch.testing.assert_close(vectors.norm(dim=1), torch.full((300,), 3.0))
    nearest = (vectors @ vectors.T).fill_diagonal_(-99).argmax(1)
    assert (nearest % 20 == torch.arange(300) % 20).float().mean() > 0.9


def test_they_repeat_and_are_zero_for_a_name_in_no_triple(groups):
    triples, names = named(groups[0]), [*OWNERS, "stranger"]
    first, second = (node_vectors(triples, names, steps=5) for _ in range(2))
    assert torch.equal(first, second)
    assert first.any(1).tolist() == [True] * 20 + [False]
    assert not node_vectors(triples[:0], names).any()
