from dataclasses import replace

import pytest
import torch

from embeddings import fitting, storage
from embeddings.device import choose
from embeddings.embedding import Embedding
from embeddings.evaluation import corrupt, evaluate
from embeddings.fitting import Fit
from embeddings.queries import Domain, Truths
from embeddings.ranking import ranks
from embeddings.recipe import recipes
from embeddings.split import hold_out
from embeddings.trainer import Trainer
from kg.errors import InputError, StoreError

CPU = torch.device("cpu")


@pytest.fixture
def make(groups):
    def fit(model="transe", device=CPU, change=lambda tried: tried, epochs=16, **options):
        tried = recipes(entities=330, triples=2000, dim=16, negatives=64, epochs=epochs)
        return Fit(model, hold_out(groups[0], 0), groups[1], change(tried), device=device, **options)

    return fit


def same(one, other):
    return all(torch.equal(table, other.tables()[name]) for name, table in one.tables().items())


def test_each_model_beats_the_baseline_on_every_relation(make, model, device):
    fit = make(model, device)
    fit.run()
    metrics = evaluate(fit.model, fit.split, fit.truths, 0)
    assert metrics["test"]["hits_at_10"] > 0.75 > 0.4 > metrics["baseline"]["hits_at_10"]
    assert metrics["test"]["accuracy"] > 0.8
    assert [row["mrr"] > row["baseline_mrr"] for row in metrics["relations"]] == [True] * 3
    assert (metrics["relations"][0]["head_candidates"], metrics["relations"][0]["tail_candidates"]) == (
        20,
        300,
    )


def test_random_links_are_ranked_no_better_than_by_chance():
    triples = torch.randint(200, (4000, 3), generator=torch.Generator().manual_seed(0))
    triples[:, 1] %= 2
    tried = recipes(entities=200, triples=4000, dim=16, epochs=5)
    fit = Fit("transd", hold_out(triples.unique(dim=0), 0), Domain.untyped(200, 2), tried, device=CPU)
    fit.run()
    metrics = evaluate(fit.model, fit.split, fit.truths, 0)["test"]
    assert metrics["hits_at_10"] < 0.1
    assert metrics["accuracy"] == pytest.approx(0.5, abs=0.08)


def test_validation_changes_the_recipe_and_stops_early(make):
    fit = make(
        epochs=500, change=lambda tried: [replace(tried[0], name="idle", rate=0, relation_rate=0), tried[1]]
    )
    fit.run()
    history = fit.progress.history
    assert fit.recipe.name != "idle"
    assert len(history) < 60
    assert history[fit.progress.best_epoch - 1] == max(history)
    assert fit.evaluator.evaluate(fit.model, fit.watched).get_metric("mrr") == max(history)


def test_the_finished_model_has_learnt_the_held_out_triples(make):
    fit = make()
    before = ranks(fit.run().costs, fit.split.test, fit.truths)
    assert ranks(fit.finish().costs, fit.split.test, fit.truths).mean() < before.mean()
    assert len(fit.loop.trainer.queries) == 2 * len(fit.split.everything())


def test_one_seed_repeats_exactly_and_another_does_not(make, model):
    first, again, other = (make(model, epochs=3, seed=seed).run() for seed in (1, 1, 2))
    assert same(first, again)
    assert not same(first, other)


def test_an_interrupted_fit_resumes_to_the_same_numbers(make, tmp_path, monkeypatch):
    def hasty(tried):
        return [
            replace(tried[0], rate=0, relation_rate=0, shift_rate=0, projection_rate=0, patience=1),
            tried[1],
        ]

    whole = make("transd", epochs=8, change=hasty)
    expected = whole.run(), whole.finish()
    monkeypatch.setattr(fitting, "_CHECKPOINT_SECONDS", 0)
    passes, epoch = [], Trainer.epoch

    def interrupted(trainer):
        passes.append(trainer.epochs)
        if passes.count(4) == 1:
            raise KeyboardInterrupt
        return epoch(trainer)

    monkeypatch.setattr(Trainer, "epoch", interrupted)
    options = {"epochs": 8, "change": hasty, "checkpoints": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        make("transd", **options).run()
    resumed, before = make("transd", **options), len(passes)
    assert same(resumed.run(), expected[0])
    assert same(resumed.finish(), expected[1])
    assert passes[before] == 4
    assert resumed.progress.choices == [0, 0, 1, 1, 1, 1, 1, 1]

    before = len(passes)
    make("transd", seed=5, **options).run()
    assert passes[before] == 0


def test_a_model_from_any_device_loads_on_the_cpu(make, device, tmp_path):
    fit = make("transh", device, epochs=2)
    trained = fit.run()
    storage.write(tmp_path / "model", trained.tables(), {})
    loaded = Embedding.from_tables("transh", storage.read(tmp_path / "model")[0])
    assert (trained.device.type, loaded.device) == (device.type, CPU)
    assert same(loaded, trained.to(CPU))
    assert choose("auto").type == ("cuda" if torch.cuda.is_available() else "cpu")


def test_damaged_and_newer_files_are_refused(tmp_path):
    storage.write(tmp_path / "model", {"a": torch.ones(1)}, {"format": storage.FORMAT_VERSION + 1})
    with pytest.raises(StoreError, match="newer release"):
        storage.read(tmp_path / "model")
    (tmp_path / "model").write_bytes(b"half")
    with pytest.raises(StoreError, match="damaged"):
        storage.read(tmp_path / "model")


def test_false_twins_are_unknown_and_keep_each_ends_role(groups):
    triples, domain = groups
    twins, found = corrupt(triples, triples, Truths(triples, domain), torch.Generator().manual_seed(0))
    assert found.all()
    assert ((twins != triples).sum(1) == 1).all()
    assert not set(map(tuple, twins.tolist())) & set(map(tuple, triples.tolist()))
    assert torch.equal(domain.types[twins[:, ::2]], domain.types[triples[:, ::2]])


def test_a_fit_too_large_for_memory_is_refused_with_an_estimate(make):
    with pytest.raises(InputError, match=r"needs about [\d.]+ GB"):
        make(change=lambda tried: [replace(tried[0], batch=10**10)])


@pytest.mark.parametrize("setting", [{"dim": 5000}, {"negatives": 0}, {"epochs": 0}, {"effort": "fast"}])
def test_settings_out_of_range_are_refused(setting):
    with pytest.raises(InputError):
        recipes(entities=1, triples=1, **setting)


@pytest.mark.parametrize("name", ["gpu", "cuda:x", "cuda:99"])
def test_a_device_that_is_not_there_is_refused(name):
    with pytest.raises(InputError, match="cpu"):
        choose(name)
