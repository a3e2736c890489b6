import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torch.distributed as dist
from torch import nn

from gnn import training
from gnn.network import Network


class Perceptron(Network):
    def __init__(self):
        super().__init__(nn.Linear(8, 2))
        self.first = nn.Linear(2, 8)
        self.unused = nn.Linear(2, 8)

    def hidden(self, x):
        return self.first(x).tanh()


def trained(smote=0.0):
    torch.manual_seed(0)
    x = torch.randn(2000, 2)
    y = torch.bernoulli(torch.sigmoid(2 * x[:, 0] - 4)).long()
    network, cases = Perceptron(), torch.arange(2000)
    schedule = training.Schedule(steps=60, batch_size=800, learning_rate=0.03, penalty=0, smote=smote)
    training.fit(
        network, x.__getitem__, y, train=cases[:1600], valid=cases[1600:], schedule=schedule, keep=True
    )
    return training.predict([network], x.__getitem__, cases).exp()[:, 1], y


@pytest.mark.parametrize("smote", [0.0, 1.0])
def test_predictions_keep_the_base_rate_with_or_without_smote(smote):
    p, y = trained(smote)
    assert p[y == 1].mean() > 4 * p[y == 0].mean()
    assert float(p.mean()) == pytest.approx(float(y.float().mean()), rel=0.25)


def one_of_two(rank):
    folder = Path.cwd()
    dist.init_process_group("gloo", init_method=f"file://{folder}/meeting", rank=rank, world_size=2)
    torch.save(trained()[0], folder / f"{rank}.pt")
    dist.destroy_process_group()


def test_two_processes_learn_what_one_does(tmp_path):
    script = f"import runpy, sys; runpy.run_path({__file__!r})['one_of_two'](int(sys.argv[1]))"
    workers = [subprocess.Popen([sys.executable, "-c", script, rank], cwd=tmp_path) for rank in "01"]
    assert [worker.wait(timeout=120) for worker in workers] == [0, 0]
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in range(2))
    assert torch.equal(first, second)
    torch.testing.assert_close(first, trained()[0], atol=5e-3, rtol=0)
