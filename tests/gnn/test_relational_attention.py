import pytest
import torch
import torch.nn.functional as F
from torch_geometric.nn import RGATConv

from gnn.relational_attention import BasisWeights, BlockWeights, RelationalAttention
from gnn.tiles import Tiles


def literal(layer, x_src, x_dst, edge_index, edge_type, edge_attr):
    weight, rows = layer.weight(), []
    for i, own in enumerate(x_dst):
        into = edge_index[1] == i
        incoming = list(zip(edge_index[0, into], edge_type[into], edge_attr[into], strict=True))
        heads = []
        for h in range(weight.shape[1]):
            messages = [x_src[j] @ weight[r, h] for j, r, _ in incoming]
            sums = [
                layer.query[h] @ (own @ weight[r, h]) + layer.key[h] @ message + layer.edge[r, h] @ e
                for (_, r, e), message in zip(incoming, messages, strict=True)
            ]
            scores = [F.leaky_relu(total, 0.2).exp() for total in sums]
            start = own.new_zeros(weight.shape[3])
            heads.append(sum((s / sum(scores) * m for s, m in zip(scores, messages, strict=True)), start))
        rows.append((torch.cat(heads) if layer.concat else sum(heads) / len(heads)) + layer.root(own))
    return torch.stack(rows)


@pytest.mark.parametrize("concat", [False, True])
@pytest.mark.parametrize("blocks", [None, 2])
def test_equals_its_formula(edges, device, assert_same_function, concat, blocks):
    layer = RelationalAttention(8, 6, 4, heads=2, concat=concat, num_bases=3, num_blocks=blocks, edge_dim=2)
    layer.to(device).double().edge.data.normal_()
    inputs = [torch.randn(s, device=device).double().requires_grad_() for s in ((6, 8), (5, 8), (11, 2))]
    x_src, x_dst, edge_attr = inputs
    assert_same_function(
        layer((x_src, x_dst), *edges, edge_attr),
        literal(layer, x_src, x_dst, *edges, edge_attr),
        [*inputs, *layer.parameters()],
    )


def test_equals_pygs_layer_beside_the_self_connection(edges, device):
    ours, theirs = RelationalAttention(8, 3, 4).to(device), RGATConv(8, 3, 4, bias=False).to(device)
    theirs.weight.data, theirs.q.data, theirs.k.data = ours.weight()[:, 0], ours.query.T, ours.key.T
    x = torch.randn(6, 8, device=device)
    actual, attention = ours(x, *edges, return_attention_weights=True)
    expected = theirs(x, *edges, return_attention_weights=True)
    torch.testing.assert_close((actual - ours.root(x), attention), expected)


def test_tiles_with_padding_equal_a_product_per_row(device, assert_same_function, monkeypatch):
    monkeypatch.setattr("gnn.tiles._CPU_ROWS", 50)
    relation = torch.repeat_interleave(torch.tensor([301, 0, 2, 97], device=device))
    node = torch.randint(9, relation.shape, device=device)
    x, weight = (torch.randn(shape, device=device).double().requires_grad_() for shape in ((9, 3), (4, 3, 2)))
    tiles = Tiles(node, relation, 4)
    expected = torch.einsum("ni,nio->no", x[node], weight[relation])
    assert_same_function(tiles.transform(x, weight)[tiles.slot], expected, [x, weight])


def test_basis_weights_span_only_the_bases():
    assert torch.linalg.matrix_rank(BasisWeights(9, 4, 4, bases=2).double()().flatten(1)) == 2


def test_block_weights_are_block_diagonal():
    weights = BlockWeights(2, 6, 3, blocks=3)
    torch.testing.assert_close(weights()[1], torch.block_diag(*weights.block[1]))
