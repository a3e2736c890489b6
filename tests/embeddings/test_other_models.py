"""PyKEEN's other models, through PyKEEN's own loop."""

import pytest
import torch
from pykeen.models import DistMult
from pykeen.training import TrainingLoop

from embeddings import models, storage, weights
from embeddings.evaluation import evaluate
from embeddings.fitting import Fit
from embeddings.loops import TypedNegativeSampler
from embeddings.queries import both_ways
from embeddings.recipe import Budget, Recipe
from embeddings.split import hold_out
from kg.errors import InputError

CPU = torch.device("cpu")


@pytest.fixture
def make(groups):
    def fit(model, epochs=2, device=CPU, **options):
        budget = (Recipe if model == "transd" else Budget)(dim=16, epochs=epochs, batch=256, rate=0.03)
        return Fit(model, hold_out(groups[0], 0), groups[1], [budget], device=device, **options)

    return fit


def test_it_beats_the_baseline_and_is_left_at_its_best_pass(make, device):
    fit = make("distmult", epochs=20, device=device)
    fit.run()
    metrics = evaluate(fit.model, fit.split, fit.truths, 0)
    assert metrics["test"]["mrr"] > 2 * metrics["baseline"]["mrr"]
    assert metrics["valid"]["mrr"] == pytest.approx(max(fit.progress.history))


# Complex numbers, batch norm, several representations, and messages with and without inverse triples.
@pytest.mark.parametrize("name", ["rotate", "conve", "simple", "compgcn", "rgcn"])
def test_what_is_saved_ranks_as_the_model_that_was_tested(make, name, tmp_path):
    fit = make(name)
    tested = fit.run()
    expected = evaluate(fit.model, fit.split, fit.truths, 0)
    assert not torch.equal(fit.finish().vectors(), tested.vectors())

    storage.write(tmp_path / "model", tested.tables(), {})
    again = models.build(models.kind_of(name), fit.training, 16)
    weights.from_tables(name, storage.read(tmp_path / "model")[0]).load_into(again)
    assert evaluate(again, fit.split, fit.truths, 0) == expected


def test_the_seed_decides_and_the_callers_generator_is_left_alone(make):
    before = torch.get_rng_state()
    first, again, other = (make("distmult", seed=seed).run().vectors() for seed in (1, 1, 2))
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("name", ["transd", "distmult"])
def test_training_goes_through_pykeens_loop_and_pickles_nothing(make, name, monkeypatch):
    monkeypatch.delattr("torch.save")
    fit = make(name, epochs=3)
    fit.run()
    assert isinstance(fit.loop, TrainingLoop) and len(fit.loop.losses_per_epochs) == 3


@pytest.mark.parametrize("inverses", [True, False])
def test_negatives_change_one_end_and_keep_its_type(groups, inverses):
    triples, domain = groups
    positives = both_ways(triples) if inverses else triples
    sampler = TypedNegativeSampler(
        domain=domain, inverses=inverses, mapped_triples=positives, num_negs_per_pos=9
    )
    negatives, positives = sampler.corrupt_batch(positives), positives[:, None].expand(-1, 9, -1)
    changed = negatives != positives
    assert changed.sum(2).max() == 1 and changed.any(2).float().mean() > 0.9
    assert changed.any((0, 1)).tolist() == [not inverses, False, True]
    assert torch.equal(domain.types[negatives[..., ::2]], domain.types[positives[..., ::2]])


class Broken(DistMult):
    def score_hrt(self, hrt_batch, **kwargs):
        return super().score_hrt(hrt_batch, **kwargs) * torch.nan


@pytest.mark.parametrize(
    "model, words",
    [
        ("os:system", "Unknown embedding model"),
        ("fixed", "not a subclass of pykeen.models.ERModel"),
        ("distmultliteral", "cannot be made"),
        (Broken, "not finite"),
    ],
)
def test_a_model_that_cannot_serve_is_refused(make, model, words):
    with pytest.raises(InputError, match=words):
        make(model).run()
