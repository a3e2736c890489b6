import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from embeddings.negatives import EXCLUDED, Negatives
from embeddings.queries import Domain, both_ways

small_graphs = st.lists(
    st.tuples(st.integers(0, 11), st.integers(0, 2), st.integers(0, 11)), min_size=1, max_size=60
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(small_graphs, st.integers(1, 14))
def test_exactly_the_truths_wrong_types_and_the_anchor_are_excluded(rows, count):
    triples = torch.tensor(rows)
    domain = Domain.observed(triples, torch.arange(12) % 3, 3)
    queries = both_ways(triples)
    known = set(map(tuple, queries.tolist()))
    kinds = {(relation, answer % 3) for _, relation, answer in known}
    negatives = Negatives(queries, domain, count=count, correction=1)
    generator = torch.Generator().manual_seed(0)
    for drawn in negatives.draw(3, generator):
        assert len(drawn.unique()) == min(count, 12)
        batch = torch.randint(len(queries), (9,), generator=generator)
        excluded = negatives.bias(batch, queries[batch], drawn, torch.float32) < EXCLUDED / 2
        assert excluded.tolist() == [
            [(a, r, e) in known or (r, e % 3) not in kinds or e == a for e in drawn.tolist()]
            for a, r, _ in queries[batch].tolist()
        ]


def test_entities_are_drawn_as_often_as_the_correction_assumes(groups, device):
    triples, domain = groups
    negatives = Negatives(both_ways(triples).to(device), domain.to(device), count=64, correction=1)
    drawn = negatives.draw(4000, torch.Generator(device).manual_seed(0))
    seen = drawn.flatten().bincount(minlength=330) / 4000
    torch.testing.assert_close(seen, (-negatives.weight).exp(), atol=0.04, rtol=0)


def test_a_small_type_is_not_lost_among_a_large_one():
    bond = torch.arange(20_000)
    triples = torch.stack([bond, torch.zeros_like(bond), 20_000 + bond % 30], 1)
    domain = Domain.observed(triples, (torch.arange(20_030) >= 20_000).long(), 1)
    negatives = Negatives(both_ways(triples), domain, count=256, correction=0)
    assert ((negatives.draw(20, torch.Generator().manual_seed(0)) >= 20_000).sum(1) >= 25).all()
