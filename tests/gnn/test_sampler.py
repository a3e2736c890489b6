import pytest
import torch
from torch_geometric.data import HeteroData

from gnn.sampler import NeighbourSampler


def test_a_whole_neighbourhood_gives_the_full_graphs_answer(build, data, device):
    network, cases = build(), torch.tensor([7, 3, 7, 29], device=device)
    batch = NeighbourSampler(data, "firm", depth=3)(cases)
    assert batch.validate() and torch.equal(batch["firm"].n_id[: batch["firm"].batch_size], cases)
    torch.testing.assert_close(network.logits(batch), network.logits(data)[cases])


def test_a_network_deeper_than_the_batch_still_scores_each_case_alone(build, data, device):
    network, sampler, cases = (
        build(),
        NeighbourSampler(data, "firm", depth=1),
        torch.arange(30, device=device),
    )
    alone = torch.cat([network.logits(sampler(case)) for case in cases.split(1)])
    torch.testing.assert_close(network.logits(sampler(cases)), alone)


def test_no_cases_and_no_edges_give_a_batch(build, data, device):
    cases = torch.arange(3, device=device)
    assert build().logits(NeighbourSampler(data, "firm", depth=2)(cases[:0])).shape == (0, 2)
    alone = NeighbourSampler(HeteroData(firm={"x": data["firm"].x}), "firm", depth=2)
    assert build().logits(alone(cases)).shape == (3, 2) and alone.edges_per_batch(3) == 0


def test_sampling_draws_distinct_edges_evenly_and_keeps_rare_relations(device):
    data = HeteroData(firm={"x": torch.zeros(1, 1)}, person={"x": torch.zeros(24, 1)})
    index = torch.stack([torch.arange(24), torch.zeros(24, dtype=torch.long)])
    data["person", "owns", "firm"].edge_index = index[:, :23]
    data["person", "chairs", "firm"].edge_index = index[:, 23:]
    sampler = NeighbourSampler(data.to(device), "firm", depth=1)
    batch = sampler(torch.zeros(4000, dtype=torch.long, device=device), fanout=5)
    owners = batch["owns"].edge_index
    assert owners.unique(dim=1).shape[1] == batch["owns"].num_edges == 4000 * 5
    assert batch["chairs"].num_edges == 4000
    share = torch.bincount(batch["person"].n_id[owners[0]]) / 4000
    assert len(share) == 23 and (share - 5 / 23).abs().max() < 0.03


@pytest.mark.parametrize("fanout", [None, 1])
def test_the_estimate_bounds_a_batch(data, device, fanout):
    cases = torch.arange(30, device=device)
    size = sum(NeighbourSampler(data, "firm", depth=depth)(cases, fanout).num_edges for depth in (1, 2))
    assert 0.9 * size <= NeighbourSampler(data, "firm", depth=2).edges_per_batch(30, fanout) <= 1.5 * size
