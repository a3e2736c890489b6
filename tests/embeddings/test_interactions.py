import pytest
import torch

from embeddings.embedding import Embedding
from embeddings.interactions import interaction
from embeddings.queries import Domain
from kg.errors import InputError

DOMAIN = Domain.untyped(7, 2)
QUERIES = torch.cartesian_prod(torch.arange(7), torch.arange(4), torch.arange(7))


@pytest.mark.parametrize(
    ("name", "extra", "expected"),
    [
        ("transe", {}, -13),  # (1, 2) + (0, 1) - (4, 1) = (-3, 2)
        ("transh", {"normal": [[1.0, 0]]}, -4),  # The plane keeps the second axis: 2 + 1 - 1.
        ("transd", {"shift": [[2.0], [1]], "direction": [[1.0, 1]]}, -13),  # (3, 4) + (0, 1) - (5, 2)
        ("transd", {"shift": [[3.0], [0]], "direction": [[1.0, 0]]}, -4),  # (4, 2) + (0, 1) - (4, 1)
    ],
)
def test_scores_worked_by_hand(name, extra, expected):
    tables = {"vector": [[1.0, 2], [4, 1]], "translation": [[0.0, 1]], **extra}
    embedding = Embedding.from_tables(name, {key: torch.tensor(rows) for key, rows in tables.items()})
    assert embedding.score(torch.tensor([[0, 0, 1]])).item() == pytest.approx(expected)


def test_scores_equal_the_papers_matrix_formulas(model, arbitrary):
    embedding = arbitrary(DOMAIN)
    tables, identity = embedding.tables(), torch.eye(6)

    def matrix(entity, relation):
        if model == "transh":
            normal = tables["normal"][relation] / tables["normal"][relation].norm()
            return identity - normal.outer(normal)
        if model == "transd":
            vector = tables["vector"][entity]
            return (
                tables["direction"][relation].outer(tables["shift"][entity] * vector / vector.dot(vector))
                + identity
            )
        return identity

    def paper(h, r, t):
        translation = tables["translation"][r]
        if model == "transh":
            translation = matrix(h, r) @ translation
        gap = matrix(h, r) @ tables["vector"][h] + translation - matrix(t, r) @ tables["vector"][t]
        return -gap.dot(gap)

    expected = torch.stack([paper(*query) for query in QUERIES])
    torch.testing.assert_close(embedding.score(QUERIES), expected, rtol=1e-4, atol=1e-4)


def test_the_matrix_product_gives_the_same_distances(arbitrary, device):
    embedding = arbitrary(DOMAIN)
    costs = embedding.to(device).costs(torch.arange(7, device=device))(QUERIES[::7].to(device))
    torch.testing.assert_close(-costs.flatten().cpu(), embedding.score(QUERIES), rtol=1e-4, atol=1e-4)


def test_shrinking_into_the_unit_ball_scales_all_scores_alike(arbitrary):
    embedding = arbitrary(DOMAIN)
    small = embedding.within_unit_ball()
    ratio = small.score(QUERIES) / embedding.score(QUERIES)
    assert small.vectors().norm(dim=1).max() <= 1 + 1e-6
    assert ratio.max() / ratio.min() == pytest.approx(1, abs=1e-3)


def test_an_unknown_model_lists_the_known_ones():
    with pytest.raises(InputError, match="transe, transh, transd"):
        interaction("rotate")
