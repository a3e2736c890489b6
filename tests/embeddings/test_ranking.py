import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from embeddings import ranking
from embeddings.evaluation import frequency_baseline
from embeddings.queries import Domain, Truths, both_ways
from embeddings.ranking import best_answers, ranks

triple = st.tuples(st.integers(0, 9), st.integers(0, 1), st.integers(0, 9))


def from_table(table):
    return lambda candidates: lambda queries: table[queries[:, 0], queries[:, 1]][:, candidates]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(triple, min_size=1, max_size=50), st.integers(0, 1000))
def test_typed_filtered_ranks_equal_a_count_one_by_one(rows, seed):
    triples = torch.tensor(rows)
    domain = Domain.observed(triples, torch.arange(10) % 3, 2)
    table = torch.randint(4, (10, 4, 10), generator=torch.Generator().manual_seed(seed)).float()
    queries = both_ways(triples).tolist()

    def counted(anchor, relation, answer):
        rivals = [
            table[anchor, relation, other] - table[anchor, relation, answer]
            for other in range(10)
            if [anchor, relation, other] not in queries and domain.allowed[relation, other % 3]
        ]
        return 1 + sum(1 if gap < 0 else 0.5 if gap == 0 else 0 for gap in rivals)

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(ranking._CELLS, "cpu", 1)
        found = ranks(from_table(table), triples, Truths(triples, domain))
    assert found.flatten().tolist() == [counted(*query) for query in queries]


def test_the_baseline_ranks_by_how_often_an_entity_answers(device):
    train = torch.tensor([[0, 0, 5], [1, 0, 5], [2, 0, 6], [2, 1, 7], [3, 1, 7], [4, 1, 7]], device=device)
    test = torch.tensor([[3, 0, 6], [2, 0, 5]], device=device)
    truths = Truths(torch.cat([train, test]), Domain.untyped(8, 2).to(device))
    # Tails: 5 beats 6, and nothing beats 5. Heads: 0 and 1 beat 3, which ties with four more.
    assert ranks(frequency_baseline(train, 2), test, truths).tolist() == [[2, 1], [5, 1]]


def test_best_answers_leave_out_what_is_known_and_the_anchor():
    table = torch.tensor([0.0, 1, 3, 2]).expand(4, 2, 4).clone()
    truths = Truths(torch.tensor([[0, 0, 1]]), Domain.untyped(4, 1))
    answers, shares = best_answers(from_table(table), torch.tensor([[0, 0]]), truths, 5)
    assert answers[0, :2].tolist() == [3, 2]
    expected = torch.tensor([-1.0, -2, -3]).softmax(0)[1:].tolist()
    assert shares[0].tolist() == pytest.approx([*expected, 0, 0, 0])
