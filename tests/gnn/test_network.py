from functools import partial

import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch import nn
from torch_geometric.data import HeteroData
from torch_geometric.nn import HGTConv

from gnn import training
from gnn.network import Wrapped
from gnn.sampler import NeighbourSampler


class Transformer(nn.Module):
    def __init__(self, data):
        super().__init__()
        self.conv, self.out = HGTConv(-1, 16, data.metadata()), nn.Linear(16, 1)

    def forward(self, x_dict, edge_index_dict):
        return self.out(self.conv(x_dict, edge_index_dict)["firm"])


class Returning(nn.Module):
    def __init__(self, result):
        super().__init__()
        self.result = result

    def forward(self, x_dict, edge_index_dict, edge_attr_dict):
        assert edge_attr_dict["firm", "owns", "firm"].shape[1] == 2
        return self.result(x_dict["firm"])


@pytest.mark.parametrize("fanout", [None, 1])
def test_a_stock_pyg_module_learns_from_neighbours_and_keeps_the_base_rate(fanout):
    torch.manual_seed(0)
    data = HeteroData(firm={"x": torch.randn(1500, 2)}, owner={"x": torch.randn(1500, 1)})
    cases, owner = torch.arange(1500), torch.randperm(1500)
    data["owner", "owns", "firm"].edge_index = torch.stack([owner, cases])
    y = torch.bernoulli(torch.sigmoid(3 * data["owner"].x[owner, 0] - 5)).long()
    network, sampler = Wrapped(Transformer(data), 2), NeighbourSampler(data, "firm", depth=1)
    schedule = training.Schedule(steps=60, batch_size=256, learning_rate=0.02, penalty=0.01, smote=0.25)
    load = partial(sampler, fanout=fanout)
    training.fit(network, load, y, train=cases[:1000], valid=cases[1000:], schedule=schedule, keep=not fanout)
    p = training.predict([network], sampler, cases).exp()[:, 1]
    assert roc_auc_score(y, p) > 0.9
    assert float(p.mean()) == pytest.approx(float(y.float().mean()), rel=0.25)


@pytest.mark.parametrize(
    "result", [lambda x: x[:, 1], lambda x: x[:, 1:2], lambda x: x[:, :2] - x[:, :1] * torch.tensor([1, 0])]
)
def test_one_logit_a_node_is_the_log_odds_of_the_second_class(data, result):
    data = data.cpu()
    batch = NeighbourSampler(data, "firm", depth=1)(torch.tensor([4, 2]))
    logits = Wrapped(Returning(result), 2).logits(batch)
    torch.testing.assert_close(logits.softmax(1)[:, 1], data["firm"].x[[4, 2], 1].sigmoid())


@pytest.mark.parametrize(
    "result", [lambda x: x, lambda x: x[:, 0], lambda x: x[1:, :3], lambda x: {"firm": x}]
)
def test_logits_of_the_wrong_shape_are_refused(data, device, result):
    batch = NeighbourSampler(data, "firm", depth=1)(torch.arange(5, device=device))
    with pytest.raises(ValueError, match="a row for each firm node"):
        Wrapped(Returning(result), 3).logits(batch)
