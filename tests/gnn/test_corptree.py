import networkx as nx
import pytest
import torch

from gnn.corptree import CorpTree, SagePool, similarity, spanning_trees


def as_graph(parent):
    return nx.Graph((child, up) for child, up in enumerate(parent.tolist()) if child)


def test_an_unbounded_tree_is_the_maximum_spanning_tree(device):
    series = torch.randn(5, 12, 8, device=device)
    for weight, parent in zip(similarity(series), spanning_trees(series, 12).parent, strict=True):
        best = nx.maximum_spanning_tree(nx.from_numpy_array(weight.cpu().numpy()))
        assert set(map(frozenset, as_graph(parent).edges)) == set(map(frozenset, best.edges))


@pytest.mark.parametrize("series", [torch.zeros(1, 29, 8), torch.ones(1, 29, 8), torch.ones(1, 29, 1)])
def test_constant_and_short_series_give_a_tree_within_the_degree_limit(series):
    tree = as_graph(spanning_trees(series).parent[0])
    assert nx.is_tree(tree) and len(tree) == 29
    assert max(degree for _, degree in tree.degree) == 7


def test_a_layer_equals_pygs_sage_and_topk(device):
    from torch_geometric.nn import SAGEConv, TopKPooling
    from torch_geometric.utils import to_dense_adj

    tree = as_graph(spanning_trees(torch.randn(1, 10, 8)).parent[0])
    edge_index = torch.tensor(list(tree.to_directed().edges), device=device).T
    ours, sage, pool = (
        m.to(device) for m in (SagePool(5, 16, ratio=0.8), SAGEConv(5, 16), TopKPooling(16, 0.8))
    )
    sage.lin_l, sage.lin_r, pool.select.weight.data = ours.neighbours, ours.root, ours.projection[None]
    x = torch.randn(10, 5, device=device)
    expected, kept_edges, *_ = pool(sage(x, edge_index).relu(), edge_index)
    actual, adjacency = ours(x[None], to_dense_adj(edge_index))
    torch.testing.assert_close(actual[0], expected)
    torch.testing.assert_close(adjacency, to_dense_adj(kept_edges, max_num_nodes=8))


def test_a_firm_does_not_depend_on_the_rest_of_its_batch():
    network, series = CorpTree(indicators=9, years=8, classes=3), torch.randn(4, 9, 8)
    torch.testing.assert_close(network(*spanning_trees(series))[:1], network(*spanning_trees(series[:1])))
