import pytest
import torch

from gnn.crgnn import CRGNN
from gnn.edges import Edges
from gnn.neighbourhood import Batch, CaseGraph, Incoming
from gnn.rgcn_bkg import RGCNBKG


@pytest.fixture
def whole(device):
    """A random graph whose cases are its own nodes, and the same graph as a single full batch."""
    index, types = torch.randint(30, (2, 90), device=device), torch.randint(3, (90,), device=device)
    x, token = torch.randn(30, 5, device=device), torch.zeros(30, dtype=torch.long, device=device)
    incoming = Incoming(index, types, targets=30, relations=3)
    edges = Edges(index, types, sources=30, targets=30, relations=3)
    return CaseGraph(x, incoming, x, token, incoming, 3), Batch(x, token, [edges] * 3)


@pytest.mark.parametrize(
    "build",
    [
        lambda **shape: CRGNN(tokens=1, **shape),
        lambda **shape: RGCNBKG(embeddings=torch.ones(1, 4), **shape),
    ],
)
def test_a_whole_neighbourhood_gives_the_full_graphs_answer(whole, device, build):
    graph, full = whole
    network = build(features=5, relations=3, classes=2, depth=3).to(device).eval()
    cases = torch.tensor([7, 3, 7, 29], device=device)
    torch.testing.assert_close(network.logits(graph.batch(cases, depth=3)), network.logits(full)[cases])


def test_sampling_draws_distinct_edges_evenly_and_keeps_rare_relations(device):
    index = torch.stack([torch.arange(24), torch.zeros(24, dtype=torch.long)]).to(device)
    incoming = Incoming(index, (index[0] == 23).long(), targets=1, relations=2)
    source, owner, relation = incoming.of(torch.zeros(4000, dtype=torch.long, device=device), fanout=5)
    assert len(torch.unique(owner * 24 + source)) == len(source) == 4000 * 6
    assert torch.equal(relation, (source == 23).long())
    share = torch.bincount(source) / 4000
    assert share[23] == 1 and (share[:23] - 5 / 23).abs().max() < 0.03


def test_the_estimate_bounds_a_batch(whole, device):
    graph, _ = whole
    for fanout in (None, 1):
        size = sum(
            len(e.source) for e in graph.batch(torch.arange(30, device=device), depth=2, fanout=fanout).edges
        )
        assert 0.9 * size <= graph.edges_per_batch(30, depth=2, fanout=fanout) <= 1.5 * size


def test_factors_are_shares_of_attention(whole, device):
    _, full = whole
    network = RGCNBKG(features=5, embeddings=torch.ones(1, 4), relations=3, classes=2, depth=3).to(device)
    shares = network.eval().factors(full).detach()
    assert float(shares.sum()) == pytest.approx(1) and (shares > 0.15).all()
