import pytest
import torch
import torch.nn.functional as F

from gnn.contagion import Contagion


def neighbours(edges, i, typed=True):
    found = {}
    for j, t, r in zip(edges.source.tolist(), edges.target.tolist(), edges.relation.tolist(), strict=True):
        if t == i:
            found.setdefault(r if typed else 0, []).append(j)
    return found


def mixed(scores, values, zero):
    return torch.stack(scores).softmax(0) @ torch.stack(values) if scores else zero


def transformer(layer, h, i, by_relation):
    own_half = torch.randn_like(h[i])
    scores, values = [], []
    for k, js in by_relation.items():
        w = torch.cat([own_half, layer.neighbour[k, :, 0]])
        alpha = torch.stack([w @ torch.cat([h[i], h[j]]) for j in js]).softmax(0)  # 2, 3
        r = F.leaky_relu(alpha @ h[js])  # 4
        q, key = h[i] @ layer.query[k] + layer.query_bias[k], r @ layer.key[k] + layer.key_bias[k]  # 5
        scores.append(key @ q * layer.mu[k] / len(q) ** 0.5)  # 6
        values.append(layer.value(r))
    return layer.eta * F.gelu(h[i]) + mixed(scores, values, 0)  # 7, 8, 9


def feature_attention(layer, h, by_relation):
    scores, values = [], []
    for k, js in by_relation.items():
        t = ((h[js] @ layer.dimension[k]).softmax(0) * h[js]).sum(0)  # 10, 11, 12
        scores.append(t @ layer.relation[k, :, 0])  # 13
        values.append(t)
    return mixed(scores, values, 0)  # 14, 15


@pytest.mark.parametrize("without", [None, "relations", "transformer", "feature-attention"])
def test_equals_equations_2_to_16(edges, device, assert_same_function, without):
    layer = Contagion(4, 4, without=without).to(device).double()
    for parameter in layer.parameters():
        parameter.data.normal_()
    h = torch.randn(6, 4, device=device, dtype=torch.double, requires_grad=True)
    rows = []
    for i in range(edges.targets):
        risk = h[i]
        if without != "transformer":
            risk = transformer(layer.transformer, h, i, neighbours(edges, i, without != "relations"))
        if without != "feature-attention":
            risk = risk + layer.beta * feature_attention(layer.features, h, neighbours(edges, i))
        rows.append(F.relu(layer.fuse(risk)))
    assert_same_function(layer(h, edges), torch.stack(rows), [h, *layer.parameters()])


def test_a_given_beta_is_not_learnt():
    assert Contagion(4, 2).beta.requires_grad
    fixed = Contagion(4, 2, beta=10.0).beta
    assert fixed == 10 and not fixed.requires_grad


def test_huge_inputs_stay_finite(edges, device):
    assert Contagion(4, 4).to(device)(torch.randn(6, 4, device=device) * 1e4, edges).isfinite().all()
