"""The contract that every model keeps, on a made-up dataset that needs no database."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from kg.errors import InputError
from risk.datasets.dataset import Dataset
from risk.datasets.neighbourhood import Neighbourhood
from risk.datasets.splits import folds_by_issuer
from risk.features import declared
from risk.features.parties import distinct
from risk.features.statements import earlier
from risk.models import MODELS, create
from risk.models.iowa import iowa, simplex_weights
from risk.predictor import Predictor
from risk.tasks import parse_task
from tests.risk.own_models import Hgt

QUICK = {"steps": 25, "learning_rate": 0.02}
SETTINGS = {
    "rgcn-bkg": QUICK | {"embedding_steps": 5},
    "crgnn": QUICK,
    "module": QUICK,
    "corptree": QUICK | {"steps": 60},
}
OWN = {"estimator": GradientBoostingClassifier(n_estimators=20), "module": Hgt}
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
    ties = distinct([pd.DataFrame({"target": np.arange(size), "source": guarantor, "relation": "guarantor"})])
    parties = pd.DataFrame(
        {"uid": [f"Company:{i}" for i in ids], "name": ids, "defaulted": failed * 1.0, "degree": 1}
    )
    cases = pd.DataFrame(
        {
            "id": ids,
            "group": ids,
            "y": pd.qcut(risk, classes, labels=False),
            "warned": pd.NaT,
            "split": "train",
        }
    )
    features = [declared(name) for name in ("debt", "cash", "rating", "region_1")]
    features += [earlier(feature, 1) for feature in features[:2]]
    task = parse_task({"name": "t", "kind": "label", "label": "t", "classes": tuple("abc"[:classes])})
    return Dataset(
        task, cases, table, {each.name: each for each in features}, Neighbourhood(ties, parties, ties)
    )


def untrained(name, seed=0, device="cpu", **settings):
    return create(
        OWN.get(name, name), {"folds": 2} | SETTINGS.get(name, {}) | settings, seed=seed, device=device
    )


def fit(name, data, **options):
    return Predictor.fit(untrained(name, **options), data)


@cache
def trained(name):
    return fit(name, made_up())


def auc(predictor, data):
    return roc_auc_score(data.y, predictor.probabilities(data)[:, 1])


@pytest.mark.parametrize("name", [*MODELS, *OWN])
class TestContract:
    def test_ranks_firms_it_never_saw_and_gives_probabilities(self, name):
        unseen = made_up(seed=1)
        p = trained(name).probabilities(unseen)
        assert roc_auc_score(unseen.y, p[:, 1]) > 0.85
        assert np.allclose(p.sum(1), 1) and abs(p[:, 1].mean() - 0.5) < 0.1

    def test_is_the_same_after_saving(self, name, tmp_path):
        data = made_up(seed=1)
        trained(name).save(tmp_path)
        loaded = Predictor.load(tmp_path)
        np.testing.assert_allclose(loaded.probabilities(data), trained(name).probabilities(data), atol=1e-6)
        assert {path.suffix for path in tmp_path.rglob("*.*")} <= {
            ".json",
            ".parquet",
            ".safetensors",
            ".skops",
        }

    def test_the_seed_decides(self, name):
        data = made_up(seed=1)
        first = trained(name).probabilities(data)
        assert np.array_equal(fit(name, made_up()).probabilities(data), first)
        assert not np.array_equal(fit(name, made_up(), seed=1).probabilities(data), first)

    def test_a_score_does_not_depend_on_the_other_cases(self, name):
        data, rows = made_up(seed=1), np.array([5, 2, 5])
        together = trained(name).probabilities(data)[rows]
        np.testing.assert_allclose(trained(name).probabilities(data.take(rows)), together, atol=1e-5)

    def test_scores_an_isolated_firm_of_which_nothing_familiar_is_known(self, name):
        one = made_up(seed=1).take(np.array([0]))
        strange = pd.DataFrame({"region_1": ["east"], "novelty": [1.0]})
        for ties in (one.graph.ties[:0], one.graph.ties.assign(relation="unheard of")):
            p = trained(name).probabilities(replace(one, table=strange, graph=replace(one.graph, ties=ties)))
            assert p.shape == (1, 2) and 0 < p[0, 1] < 1

    def test_survives_a_fold_with_one_class(self, name):
        data = made_up(size=60)
        data = replace(data, cases=data.cases.assign(y=[1] + [0] * 59))
        model = untrained(name)
        assert np.isfinite(model.fit(data, folds_by_issuer(data.cases, 2, 0))).all()
        assert np.isfinite(model.predict(data, range(2))).all()

    def test_a_training_case_is_scored_by_the_fit_that_held_it_out(self, name):
        data, predictor = made_up(), trained(name)
        held_out = untrained(name).fit(data, folds_by_issuer(data.cases, 2, 0))
        expected = predictor.learner.calibration.probabilities(held_out[None])
        np.testing.assert_allclose(predictor.probabilities(data), expected, atol=1e-4)

    def test_learns_three_classes(self, name):
        unseen = made_up(seed=1, classes=3)
        p = fit(name, made_up(classes=3)).probabilities(unseen)
        assert (p.argmax(1) == unseen.y).mean() > 0.6

    def test_shuffled_labels_give_chance_out_of_fold(self, name):
        data = made_up(size=600)
        data = replace(data, cases=data.cases.assign(y=np.random.default_rng(5).permutation(data.y)))
        logits = untrained(name).fit(data, folds_by_issuer(data.cases, 2, 0))
        assert abs(roc_auc_score(data.y, logits[:, 1] - logits[:, 0]) - 0.5) < 0.08

    @CUDA
    def test_trained_on_cuda_it_loads_on_a_cpu(self, name, tmp_path):
        unseen, predictor = made_up(seed=1), fit(name, made_up(), device="cuda")
        predictor.save(tmp_path)
        on_cpu = Predictor.load(tmp_path, "cpu").probabilities(unseen)
        np.testing.assert_allclose(on_cpu, predictor.probabilities(unseen), atol=1e-3)
        assert auc(predictor, unseen) > 0.85


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=CUDA)])
@pytest.mark.parametrize("name, settings", [("crgnn", {}), ("rgcn-bkg", {"blocks": 2, "fanout": 1})])
def test_networks_learn_from_a_neighbour(name, settings, device):
    data, unseen = made_up(contagion=4), made_up(seed=1, contagion=4)
    options = settings | {"steps": 50, "device": device}
    assert auc(fit(name, data, **options), unseen) > 0.92
    assert auc(fit(name, data.without_graph(), **options), unseen.without_graph()) < 0.85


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
