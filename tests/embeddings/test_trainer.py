from dataclasses import replace

import pytest
import torch

from embeddings.folding import fold_in
from embeddings.loss import cross_entropy
from embeddings.negatives import EXCLUDED
from embeddings.queries import Domain, Truths
from embeddings.ranking import ranks
from embeddings.recipe import DENSE
from embeddings.split import hold_out
from embeddings.trainer import Trainer

RECIPE = replace(DENSE, dim=16, negatives=32, batch=256)
CPU = torch.device("cpu")


def test_the_written_out_loss_has_autograds_value_and_slopes():
    generator = torch.Generator().manual_seed(0)
    own, offset, shared, bias, weight = (
        torch.rand(5, width, generator=generator, dtype=torch.float64) + 0.1 for width in (2, 2, 7, 7, 1)
    )
    bias[0, 3] = EXCLUDED
    inputs = own.requires_grad_(), shared.requires_grad_()
    logits = torch.cat([offset - own.sqrt(), bias - shared.sqrt()], 1)
    expected = -(weight * logits.log_softmax(1)[:, :1]).sum()
    loss = cross_entropy(own=own, offset=offset, shared=shared, bias=bias.clone(), weight=weight)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(loss, inputs), torch.autograd.grad(expected, inputs))


def test_a_step_moves_only_the_rows_it_touched(model, groups):
    trainer = Trainer.start(model, *groups, replace(RECIPE, batch=8), seed=0, device=CPU)
    before = trainer.embedding.vectors().clone()
    batch, drawn = next(trainer.batches())
    trainer.step(batch, drawn)
    moved = set((trainer.embedding.vectors() != before).any(1).nonzero()[:, 0].tolist())
    anchors = set(trainer.queries[batch, 0].tolist())
    assert anchors <= moved <= anchors | set(drawn.tolist())


def test_float32_learns_as_the_native_format_does(model, groups):
    losses = []
    for plain in False, True:
        trainer = Trainer.start(model, *groups, RECIPE, seed=0, device=CPU)
        if plain:
            trainer.dtype = torch.float32
        losses.append([trainer.epoch() for _ in range(6)])
    assert losses[0][-1] < losses[0][0] / 2
    assert losses[0] == pytest.approx(losses[1], rel=0.15)


def test_the_sketch_ranks_held_out_links_well_before_any_step(model, groups, device):
    split, domain = hold_out(groups[0], 0).to(device), groups[1].to(device)
    trainer = Trainer.start(model, split.train, domain, replace(RECIPE, dim=64), seed=0, device=device)
    found = ranks(trainer.embedding.costs, split.test, Truths(split.everything(), domain))
    assert found.median() < 40  # By chance it is about 150.


def test_folding_in_places_new_firms_and_moves_nothing_else(model, groups):
    triples, domain = groups
    trainer = Trainer.start(model, triples, domain, RECIPE, seed=0, device=CPU)
    for _ in range(12):
        trainer.epoch()
    # 330 supplies three firms of group 5, so it is like group 4. 331 hangs off it; 332 and 333 are adrift.
    new = torch.tensor([[330, 2, 5], [330, 2, 25], [330, 2, 45], [331, 2, 330], [332, 2, 333]])
    larger = Domain(torch.cat([domain.types, torch.zeros(4, dtype=torch.long)]), domain.allowed)
    grown, placed = fold_in(trainer.average, torch.cat([triples, new]), larger, RECIPE)
    assert placed[330:].tolist() == [True, True, False, False]
    for name, table in trainer.average.tables().items():
        assert torch.equal(grown.tables()[name][: len(table)], table)
    assert ranks(grown.costs, torch.tensor([[304, 0, 330]]), Truths(triples, larger))[1] <= 2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_captured_steps_on_a_gpu_equal_plain_ones(model, groups):
    losses = []
    for captured in True, False:
        trainer = Trainer.start(model, *groups, RECIPE, seed=0, device=torch.device("cuda"))
        trainer.dtype = torch.float32
        if not captured:
            trainer.launch = lambda function, *inputs: function(*inputs)
        losses.append([trainer.epoch() for _ in range(3)])
    assert losses[0] == pytest.approx(losses[1], rel=0.01)
