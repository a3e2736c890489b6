import pytest
import torch
import torch.nn.functional as F

from gnn.crgnn_conv import CRGNNConv


def neighbours(h, edge_index, edge_type, edge_attr, i):
    """By relation: the vectors of node i's neighbours, and the attributes of their edges."""
    into = edge_index[1] == i
    chosen = {k: into & (edge_type == k) for k in edge_type[into].unique().tolist()}
    return {k: (h[edge_index[0, mask]], edge_attr[mask]) for k, mask in chosen.items()}


def mixed(scores, values):
    return torch.stack(scores).softmax(0) @ torch.stack(values) if scores else 0


def transformer(layer, own, by_relation):
    own_half = torch.randn_like(own)
    scores, values = [], []
    for k, (h, e) in by_relation.items():
        w = torch.cat([own_half, layer.neighbours.weight[k, :, 0]])
        published = torch.stack([w @ torch.cat([own, h_j]) for h_j in h])  # 2
        alpha = (published + e @ layer.neighbours.edge[k, 0]).softmax(0)  # 3
        r = F.leaky_relu(alpha @ h)  # 4
        q, key = own @ layer.query[k] + layer.query_bias[k], r @ layer.key[k] + layer.key_bias[k]  # 5
        scores.append(key @ q * layer.mu[k] / len(q) ** 0.5)  # 6
        values.append(layer.value(r))
    return layer.eta * F.gelu(own) + mixed(scores, values)  # 7, 8, 9


def feature_attention(layer, by_relation):
    scores, values = [], []
    for k, (h, e) in by_relation.items():
        alpha = (h @ layer.neighbours.weight[k] + e @ layer.neighbours.edge[k].T).softmax(0)  # 10, 11
        t = (alpha * h).sum(0)  # 12
        scores.append(t @ layer.relation[k, :, 0])  # 13
        values.append(t)
    return mixed(scores, values)  # 14, 15


@pytest.mark.parametrize("attributes", [False, True])
@pytest.mark.parametrize("without", [None, "relations", "transformer", "feature-attention"])
def test_equals_equations_2_to_16(edges, device, assert_same_function, without, attributes):
    layer = CRGNNConv(4, 4, edge_dim=2, without=without).to(device).double()
    for parameter in layer.parameters():
        parameter.data.normal_()
    h, targets, e = (
        torch.randn(s, device=device).double().requires_grad_() for s in ((6, 4), (5, 4), (11, 2))
    )
    edge_index, edge_type = edges
    rows = []
    for i, own in enumerate(targets):
        risk = own
        if without != "transformer":
            told_apart = edge_type * (without != "relations")
            risk = transformer(
                layer.transformer, own, neighbours(h, edge_index, told_apart, e * attributes, i)
            )
        if without != "feature-attention":
            risk = risk + layer.beta * feature_attention(
                layer.features, neighbours(h, *edges, e * attributes, i)
            )
        rows.append(F.relu(layer.fuse(risk)))
    actual = layer((h, targets), *edges, e if attributes else None)
    assert_same_function(actual, torch.stack(rows), [h, targets, e, *layer.parameters()])


def test_a_given_beta_is_not_learnt():
    assert CRGNNConv(4, 2).beta.requires_grad
    layer = CRGNNConv(4, 2, beta=10.0)
    layer.reset_parameters()
    assert layer.beta == 10 and not layer.beta.requires_grad
