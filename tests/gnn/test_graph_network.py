import pytest
import torch

from gnn.corptree import CorpTree
from gnn.rgcn_bkg import RGCNBKG


def test_it_is_called_as_a_users_module_is(build, data):
    assert build(classes=3)(data.x_dict, data.edge_index_dict).shape == (30, 3)


def test_it_equals_its_layers_run_over_the_whole_graph(build, data):
    network, first = build(), {"firm": 0, "person": 30, "state": 42}
    x = torch.cat([linear(data[name].x) for name, linear in zip(first, network.from_features, strict=True)])
    token = torch.nn.functional.pad(data["person"].token, (30, 0))
    edges = [
        (j + first[source], i + first[target], network.relations.index(relation), *attributes)
        for (source, relation, target), store in data.edge_items()
        for (j, i), attributes in zip(
            store.edge_index.T.tolist(), store.get("edge_attr", torch.zeros(20, 2)).tolist(), strict=True
        )
    ]
    table = x.new_tensor(edges)
    x = network.start(x, token)
    for layer in network.layers:
        x = network.activate(layer(x, table[:, :2].T.long(), table[:, 2].long(), table[:, 3:]))
    dicts = data.x_dict, data.edge_index_dict, data.edge_attr_dict, data.token_dict
    torch.testing.assert_close(network(*dicts), network.head(x[:30]))
    torch.testing.assert_close(network(*dicts, batch_size=4), network.head(x[:4]))


def test_unknown_types_are_passed_over(build, data):
    network = build()
    expected = network.logits(data)
    data["fund"].x = data["firm"].x
    for kind in ("fund", "owns", "firm"), ("firm", "sues", "firm"):
        data[kind].edge_index = data["firm", "owns", "firm"].edge_index
    torch.testing.assert_close(network.logits(data), expected)


def test_a_graph_without_edges_is_scored(build, data):
    assert build(relations=[])({"firm": data["firm"].x}, {}).isfinite().all()


def test_edges_edited_in_place_are_read_again_and_checked(build, data):
    network, edge_index = build(), data["person", "owns", "firm"].edge_index
    before = network.logits(data)
    edge_index[1] = 0
    assert not torch.equal(network.logits(data), before)
    edge_index[0, 0] = 12
    with pytest.raises(IndexError, match="person"):
        network.logits(data)


def test_resetting_replaces_every_parameter(build):
    for network in build(), CorpTree(indicators=3, years=2, classes=2):
        for parameter in network.parameters():
            parameter.data.fill_(torch.nan)
        network.reset_parameters()
        assert all(parameter.isfinite().all() for parameter in network.parameters())


def test_factors_are_shares_of_the_attention_that_the_cases_pay(data, device):
    relations = ["employs", "guarantees", "owns"]
    network = RGCNBKG(in_channels=data.num_node_features, relations=relations, node_type="firm", classes=2)
    employs, guarantees, owns = network.to(device).eval().factors(data).tolist()
    assert employs == 0 and 0.2 < guarantees < owns and guarantees + owns == pytest.approx(1)
