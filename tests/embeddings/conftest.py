import pytest
import torch

from embeddings.embedding import Embedding
from embeddings.interactions import MODELS
from embeddings.queries import Domain

CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))


@pytest.fixture(params=list(MODELS))
def model(request):
    return request.param


@pytest.fixture(params=["cpu", CUDA])
def device(request):
    return torch.device(request.param)


@pytest.fixture(scope="session")
def groups():
    """Triples and domain of 300 firms in 20 groups. A firm has its group's owner and region, and those
    of even groups supply firms of the next group, so that each link can be told from the others."""
    generator = torch.Generator().manual_seed(0)
    firm = torch.arange(300)
    group = firm % 20

    def link(head, relation, tail):
        return torch.stack([head, torch.full_like(head, relation), tail], 1)

    parts = [link(300 + group, 0, firm), link(firm, 1, 320 + group % 10)]
    supplier = firm[group % 2 == 0]
    for _ in range(10):
        customer = supplier % 20 + 1 + 20 * torch.randint(15, (150,), generator=generator)
        parts.append(link(supplier, 2, customer))
    triples = torch.cat(parts).unique(dim=0)
    types = torch.tensor([0] * 300 + [1] * 20 + [2] * 10)
    return triples, Domain.observed(triples, types, 3)


@pytest.fixture
def arbitrary(model):
    """Makes a model in which every parameter is random."""

    def make(domain, dim=6):
        generator = torch.Generator().manual_seed(1)
        blank = Embedding.random(model, domain, dim=dim, seed=0)
        return blank.map(lambda table: torch.randn(table.shape, generator=generator))

    return make
