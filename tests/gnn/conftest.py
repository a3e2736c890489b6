import pytest
import torch
from torch_geometric.data import HeteroData

from gnn.crgnn import CRGNN
from gnn.rgcn_bkg import RGCNBKG


@pytest.fixture(
    params=[
        "cpu",
        pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
    ]
)
def device(request):
    torch.manual_seed(0)
    return torch.device(request.param)


@pytest.fixture
def edges(device):
    """From six nodes to five, out of order: a repeated edge, an unused relation and a target with none."""
    source = [2, 1, 2, 0, 2, 3, 4, 5, 1, 0, 5]
    target = [3, 0, 0, 1, 0, 0, 2, 0, 1, 2, 2]
    relation = [0, 0, 0, 3, 0, 1, 1, 1, 0, 1, 3]
    return torch.tensor([source, target], device=device), torch.tensor(relation, device=device)


@pytest.fixture
def data(device):
    """Random firms and people, with a type of node and a type of edge that are empty."""
    graph = HeteroData()
    for name, count, width in ("person", 12, 2), ("state", 0, 1), ("firm", 30, 5):
        graph[name].x = torch.randn(count, width)
    graph["person"].token = torch.randint(3, (12,))
    kinds = {
        ("firm", "owns", "firm"): 30,
        ("state", "owns", "firm"): 0,
        ("person", "owns", "firm"): 20,
        ("firm", "guarantees", "firm"): 30,
        ("firm", "employs", "person"): 20,
    }
    for (source, relation, target), count in kinds.items():
        ends = [torch.randint(max(1, len(graph[name].x)), (count,)) for name in (source, target)]
        graph[source, relation, target].edge_index = torch.stack(ends)
        if relation != "employs":
            graph[source, relation, target].edge_attr = torch.randn(count, 2)
    return graph.to(device)


@pytest.fixture(params=["crgnn", "rgcn-bkg"])
def build(request, device):
    """Makes one of the two graph networks for `data`, with no parameter left at zero."""

    def network(**changes):
        shape = {
            "in_channels": {"firm": 5, "person": 2, "state": 1},
            "relations": ["employs", "guarantees", "owns"],
            "node_type": "firm",
            "classes": 2,
            "edge_dim": 2,
            "depth": 3,
        } | changes
        made = (
            CRGNN(tokens=2, **shape) if request.param == "crgnn" else RGCNBKG(vectors=torch.eye(2), **shape)
        )
        for parameter in made.parameters():
            parameter.data += 0.1 * torch.randn_like(parameter)
        return made.to(device).eval()

    return network


@pytest.fixture
def assert_same_function():
    """Two outputs agree, and so do their gradients."""

    def check(actual, expected, inputs):
        torch.testing.assert_close(actual, expected)
        probe = torch.randn_like(actual)
        gradients = [
            torch.autograd.grad(out, inputs, probe, allow_unused=True, materialize_grads=True)
            for out in (actual, expected)
        ]
        torch.testing.assert_close(*gradients)

    return check
