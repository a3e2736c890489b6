"""The contract that every model keeps, on a made-up sample that needs no database."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

from kg.errors import InputError
from risk.inputs import Inputs, View
from risk.models import MODELS, create
from risk.models.iowa import iowa, simplex_weights
from risk.predictor import Predictor
from risk.sample import Sample, folds_by_issuer
from risk.tasks import parse_task

QUICK = {"steps": 25, "learning_rate": 0.02}
SETTINGS = {"rgcn-bkg": QUICK | {"embedding_steps": 5}, "crgnn": QUICK, "corptree": QUICK | {"steps": 60}}
CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def made_up(seed=0, size=300, classes=2, contagion=0.0):
    """The outcome follows `debt`, which the agency also sees, and with `contagion` a guarantor's default."""
    random = np.random.default_rng(seed)
    debt, failed = random.normal(size=size), random.random(size) < 0.3
    guarantor = random.permutation(size)
    risk = debt + contagion * failed[guarantor] + 0.4 * random.normal(size=size)
    table = pd.DataFrame(
        {
            "debt": debt,
            "debt:lag_1": debt + 0.1,
            "cash": np.where(random.random(size) < 0.2, np.nan, random.normal(size=size) - debt),
            "cash:lag_1": np.nan,
            "rating": (debt + 0.3 * random.normal(size=size)).round(),
            "region_1": random.choice(["north", "south"], size),
        }
    )
    ids = [f"firm {seed}-{i}" for i in range(size)]
    links = pd.DataFrame({"target": np.arange(size), "source": guarantor, "relation": "guarantor"})
    nodes = pd.DataFrame(
        {"uid": [f"Company:{i}" for i in ids], "name": ids, "defaulted": failed * 1.0, "degree": 1}
    )
    cases = pd.DataFrame(
        {"id": ids, "group": ids, "y": pd.qcut(risk, classes, labels=False), "warned": pd.NaT}
    )
    return Sample(Inputs(table, links, nodes, links), cases, tuple("abc"[:classes]))


def untrained(name, seed=0, device="cpu", **settings):
    return create(name, {"folds": 2} | SETTINGS.get(name, {}) | settings, seed=seed, device=device)


def fit(name, sample, **options):
    task = parse_task({"name": "t", "kind": "label", "label": "t", "classes": sample.classes})
    return Predictor.fit(untrained(name, **options), sample, task, View("Company"))


@cache
def trained(name):
    return fit(name, made_up())


def auc(predictor, sample):
    return roc_auc_score(sample.y, predictor.probabilities(sample.inputs)[:, 1])


@pytest.mark.parametrize("name", MODELS)
class TestContract:
    def test_ranks_firms_it_never_saw_and_gives_probabilities(self, name):
        unseen = made_up(seed=1)
        p = trained(name).probabilities(unseen.inputs)
        assert roc_auc_score(unseen.y, p[:, 1]) > 0.85
        assert np.allclose(p.sum(1), 1) and abs(p[:, 1].mean() - 0.5) < 0.1

    def test_is_the_same_after_saving(self, name, tmp_path):
        inputs = made_up(seed=1).inputs
        trained(name).save(tmp_path)
        loaded = Predictor.load(tmp_path)
        np.testing.assert_allclose(
            loaded.probabilities(inputs), trained(name).probabilities(inputs), atol=1e-6
        )
        assert {path.suffix for path in tmp_path.rglob("*.*")} == {".json", ".safetensors"}

    def test_the_seed_decides(self, name):
        inputs = made_up(seed=1).inputs
        first = trained(name).probabilities(inputs)
        assert np.array_equal(fit(name, made_up()).probabilities(inputs), first)
        assert not np.array_equal(fit(name, made_up(), seed=1).probabilities(inputs), first)

    def test_a_score_does_not_depend_on_the_other_cases(self, name):
        inputs, rows = made_up(seed=1).inputs, np.array([5, 2, 5])
        together = trained(name).probabilities(inputs)[rows]
        np.testing.assert_allclose(trained(name).probabilities(inputs.take(rows)), together, atol=1e-5)

    def test_scores_an_isolated_firm_of_which_nothing_familiar_is_known(self, name):
        inputs = made_up().inputs
        strange = pd.DataFrame({"region_1": ["east"], "novelty": [1.0]})
        for links in (inputs.links[:0], inputs.links[:1].assign(relation="unheard of")):
            p = trained(name).probabilities(replace(inputs, table=strange, links=links))
            assert p.shape == (1, 2) and 0 < p[0, 1] < 1

    def test_survives_a_fold_with_one_class(self, name):
        sample = made_up(size=60)
        sample = replace(sample, cases=sample.cases.assign(y=[1] + [0] * 59))
        model = untrained(name)
        assert np.isfinite(model.fit(sample, folds_by_issuer(sample.cases, 2, 0))).all()
        assert np.isfinite(model.predict(sample.inputs)).all()

    def test_learns_three_classes(self, name):
        unseen = made_up(seed=1, classes=3)
        p = fit(name, made_up(classes=3)).probabilities(unseen.inputs)
        assert (p.argmax(1) == unseen.y).mean() > 0.6

    def test_shuffled_labels_give_chance_out_of_fold(self, name):
        sample = made_up(size=600)
        sample = replace(sample, cases=sample.cases.assign(y=np.random.default_rng(5).permutation(sample.y)))
        logits = untrained(name).fit(sample, folds_by_issuer(sample.cases, 2, 0))
        assert abs(roc_auc_score(sample.y, logits[:, 1] - logits[:, 0]) - 0.5) < 0.08

    @CUDA
    def test_trained_on_cuda_it_loads_on_a_cpu(self, name, tmp_path):
        unseen, predictor = made_up(seed=1), fit(name, made_up(), device="cuda")
        predictor.save(tmp_path)
        on_cpu = Predictor.load(tmp_path, "cpu").probabilities(unseen.inputs)
        np.testing.assert_allclose(on_cpu, predictor.probabilities(unseen.inputs), atol=1e-3)
        assert auc(predictor, unseen) > 0.85


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=CUDA)])
@pytest.mark.parametrize("name, settings", [("crgnn", {}), ("rgcn-bkg", {"blocks": 2, "fanout": 1})])
def test_networks_learn_from_a_neighbour(name, settings, device):
    sample, unseen = made_up(contagion=4), made_up(seed=1, contagion=4)
    options = settings | {"steps": 50, "device": device}
    assert auc(fit(name, sample, **options), unseen) > 0.92
    assert auc(fit(name, sample.without_graph(), **options), unseen.without_graph()) < 0.85


@pytest.mark.parametrize(
    "name, settings, words",
    [
        ("gbdt", {"depth": 2}, "Its settings are"),
        ("crgnn", {"width": 0}, "width"),
        ("oracle", {}, "Choose from"),
    ],
)
def test_mistakes_are_named(name, settings, words):
    with pytest.raises(InputError, match=words):
        create(name, settings)


def test_iowa_weights_follow_the_order_and_not_the_member():
    values = np.array([[[0.9], [0.2], [0.5]], [[0.6], [0.1], [0.3]]])
    inducing = np.array([[3, 1, 2], [1, 3, 2]])
    weights = np.array([0.5, 0.3, 0.2])
    combined = iowa(values, inducing, weights)
    np.testing.assert_allclose(combined[:, 0], [0.45 + 0.15 + 0.04, 0.05 + 0.09 + 0.12])
    np.testing.assert_allclose(
        simplex_weights(values, inducing, values[[0, 1], [0, 1]]), [1, 0, 0], atol=1e-3
    )
