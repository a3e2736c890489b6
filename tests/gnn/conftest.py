import pytest
import torch

from gnn.edges import Edges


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
    """Six nodes and five targets, with a repeated edge, a loop, an unused relation and a target with none."""
    source = [1, 2, 2, 3, 5, 0, 1, 4, 0, 5, 2]
    target = [0, 0, 0, 0, 0, 1, 1, 2, 2, 2, 3]
    relation = [0, 0, 0, 1, 1, 3, 0, 1, 1, 3, 0]
    index, types = torch.tensor([source, target], device=device), torch.tensor(relation, device=device)
    return Edges(index, types, sources=6, targets=5, relations=4)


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
