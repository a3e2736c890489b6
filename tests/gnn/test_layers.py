"""What a user of PyG expects of any layer."""

import gc
import weakref

import pytest
import torch
from torch_geometric.nn import Sequential

from gnn.crgnn_conv import CRGNNConv
from gnn.edges import Edges
from gnn.relational_attention import RelationalAttention


@pytest.fixture(params=["attention", "crgnn"])
def layer(request, device):
    made = (
        RelationalAttention(8, 8, 4, edge_dim=1)
        if request.param == "attention"
        else CRGNNConv(8, 4, edge_dim=1)
    )
    for parameter in made.parameters():
        parameter.data += torch.randn_like(parameter) / 4
    return made.to(device)


@pytest.fixture
def x(device):
    return torch.randn(6, 8, device=device)


def test_it_runs_in_pygs_sequential_and_on_a_bipartite_graph(layer, x, edges):
    model = Sequential("x, edge_index, edge_type", [(layer, "x, edge_index, edge_type -> x")])
    torch.testing.assert_close(model(x, *edges)[:5], layer((x, x[:5]), *edges))


def test_an_edge_weight_moves_only_its_target(layer, x, edges):
    weight = torch.zeros(11, device=x.device)
    before = layer(x, *edges, weight)
    weight[1] = 5
    assert (layer(x, *edges, weight) != before).any(1).tolist() == [True] + [False] * 5


def test_a_graph_without_edges_trains(layer, x, edges):
    layer(x, edges[0][:, :0], edges[1][:0], x[:0, 0]).sum().backward()
    assert all(p.grad.isfinite().all() for p in layer.parameters() if p.grad is not None)


def test_huge_inputs_stay_finite(layer, x, edges):
    assert layer(x * 1e4, *edges, torch.randn(11, device=x.device) * 1e4).isfinite().all()


def test_resetting_replaces_every_parameter(layer):
    for parameter in layer.parameters():
        parameter.data.fill_(torch.nan)
    layer.reset_parameters()
    assert all(parameter.isfinite().all() for parameter in layer.parameters())


def test_edges_edited_in_place_are_read_again(layer, x, edges):
    edge_index, edge_type = edges
    for edit in edge_index[0].zero_, edge_type.zero_:
        before = layer(x, *edges)
        edit()
        assert not torch.equal(layer(x, *edges), before)
        torch.testing.assert_close(layer(x, *edges), layer(x, edge_index.clone(), edge_type.clone()))


def test_it_trains_after_a_call_in_inference_mode(layer, x, edges):
    with torch.inference_mode():
        expected = layer(x, *edges)
    actual = layer(x.requires_grad_(), *edges)
    actual.sum().backward()
    torch.testing.assert_close(actual, expected)


@pytest.mark.parametrize("row, value", [(0, 6), (1, 6), (1, -1), (2, 4)])
def test_a_missing_node_or_relation_is_refused(layer, x, edges, row, value):
    numbers = torch.vstack(edges)
    numbers[row, 0] = value
    with pytest.raises(IndexError, match="at least 0 and below"):
        layer(x, numbers[:2], numbers[2])


def test_edges_are_indexed_once_and_forgotten_with_their_tensor(x, edges):
    edge_index, edge_type = edges[0].clone(), edges[1]
    indexed = weakref.ref(Edges.between(x, x, edge_index, edge_type, relations=4))
    assert Edges.between(x, x, edge_index, edge_type, relations=4) is indexed()
    del edge_index
    gc.collect()
    assert indexed() is None
