import pytest
import torch
import torch.nn.functional as F

from gnn.relational_attention import BasisWeights, BlockWeights, RelationalAttention
from gnn.tiles import Tiles


def literal(layer, x, edges):
    weight, rows = layer.weight(), []
    for i in range(edges.targets):
        incoming = [
            (j, r) for j, t, r in zip(edges.source, edges.target, edges.relation, strict=True) if t == i
        ]
        heads = []
        for h in range(weight.shape[1]):
            messages = [x[j] @ weight[r, h] for j, r in incoming]
            scores = [
                F.leaky_relu(layer.query[h] @ (x[i] @ weight[r, h]) + layer.key[h] @ message, 0.2).exp()
                for (_, r), message in zip(incoming, messages, strict=True)
            ]
            start = x.new_zeros(weight.shape[3])
            heads.append(sum((s / sum(scores) * m for s, m in zip(scores, messages, strict=True)), start))
        rows.append((sum(heads) / len(heads) if layer.average else torch.cat(heads)) + layer.root(x[i]))
    return torch.stack(rows)


@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("blocks", [None, 2])
def test_equals_its_formula(edges, device, assert_same_function, average, blocks):
    layer = RelationalAttention(8, 4, heads=2, average=average, bases=3, blocks=blocks).to(device).double()
    x = torch.randn(6, 8, device=device, dtype=torch.double, requires_grad=True)
    assert_same_function(layer(x, edges), literal(layer, x, edges), [x, *layer.parameters()])


def test_equals_pygs_layer_beside_the_self_connection(edges, device):
    from torch_geometric.nn import RGATConv

    ours, theirs = RelationalAttention(8, 4).to(device), RGATConv(8, 8, 4, bias=False).to(device)
    theirs.weight.data, theirs.q.data, theirs.k.data = ours.weight()[:, 0], ours.query.T, ours.key.T
    x = torch.randn(6, 8, device=device)
    expected = theirs(x, torch.stack([edges.source, edges.target]), edges.relation)[:5]
    torch.testing.assert_close(ours(x, edges) - ours.root(x[:5]), expected)


def test_tiles_with_padding_equal_a_product_per_row(device, assert_same_function, monkeypatch):
    monkeypatch.setattr("gnn.tiles._CPU_ROWS", 50)
    relation = torch.repeat_interleave(torch.tensor([301, 0, 2, 97], device=device))
    node = torch.randint(9, relation.shape, device=device)
    x, weight = (torch.randn(shape, device=device).double().requires_grad_() for shape in ((9, 3), (4, 3, 2)))
    tiles = Tiles(node, relation, 4)
    expected = torch.einsum("ni,nio->no", x[node], weight[relation])
    assert_same_function(tiles.transform(x, weight)[tiles.slot], expected, [x, weight])


def test_huge_scores_stay_finite(edges, device):
    layer = RelationalAttention(8, 4).to(device)
    assert layer(torch.randn(6, 8, device=device) * 1e6, edges).isfinite().all()


def test_basis_weights_span_only_the_bases():
    assert torch.linalg.matrix_rank(BasisWeights(9, 4, 4, bases=2).double()().flatten(1)) == 2


def test_block_weights_are_block_diagonal():
    weights = BlockWeights(2, 6, 3, blocks=3)
    torch.testing.assert_close(weights()[1], torch.block_diag(*weights.block[1]))
