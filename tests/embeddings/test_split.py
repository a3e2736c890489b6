import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from embeddings.split import hold_out


def as_set(triples):
    return set(map(tuple, triples.tolist()))


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.integers(1, 400), st.integers(2, 200), st.integers(0, 99))
def test_parts_are_disjoint_and_training_keeps_every_entity_and_relation(count, entities, seed):
    triples = torch.randint(entities, (count, 3), generator=torch.Generator().manual_seed(seed)).unique(dim=0)
    split = hold_out(triples, seed)
    assert sorted(split.everything().tolist()) == triples.tolist()
    assert torch.equal(split.train[:, ::2].unique(), triples[:, ::2].unique())
    assert torch.equal(split.train[:, 1].unique(), triples[:, 1].unique())


def test_a_tree_of_mostly_leaves_holds_out_only_inner_links():
    child = torch.arange(1, 5000)
    split = hold_out(torch.stack([child // 10, torch.zeros_like(child), child], 1), 0)
    assert len(split.test) == len(split.valid) > 50
    assert split.test[:, 2].max() < 500


def test_a_star_has_nothing_to_spare():
    split = hold_out(torch.tensor([[0, 0, leaf] for leaf in range(1, 100)]), 0)
    assert (len(split.train), len(split.valid), len(split.test)) == (99, 0, 0)


def test_given_parts_are_kept_and_only_a_missing_one_is_made(groups):
    train, test = groups[0][100:], groups[0][:100]
    split = hold_out(train, 0, test=test)
    assert torch.equal(split.test, test)
    assert len(split.valid) > 0
    assert as_set(split.train) | as_set(split.valid) == as_set(train)
    assert torch.equal(hold_out(train, 0, valid=test, test=test).train, train)
