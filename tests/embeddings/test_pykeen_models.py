import os
import subprocess
import sys

import pytest
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.triples import CoreTriplesFactory

from embeddings import models, pykeen_models
from embeddings.queries import Domain, Truths, both_ways
from embeddings.ranking import rank_metrics, ranks
from embeddings.split import hold_out
from kg.errors import InputError

DOMAIN = Domain.untyped(330, 3)


def named(triples):
    return models.factory(triples, [f"e{at}" for at in range(330)], ["owns", "lies in", "supplies"])


def test_scores_equal_score_hrt(arbitrary, groups):
    embedding, queries = arbitrary(DOMAIN), both_ways(groups[0])
    theirs = models.to_pykeen(embedding, named(groups[0])).score_hrt(queries)[:, 0]
    torch.testing.assert_close(theirs, embedding.within_unit_ball().score(queries), rtol=1e-4, atol=1e-6)


def test_ranks_of_both_sides_equal_the_evaluators_with_ties(arbitrary, groups, device):
    split, embedding = hold_out(groups[0], 0), arbitrary(DOMAIN)
    for table in embedding.entity.values():
        table.copy_(table[torch.arange(330) % 25])
    evaluator = RankBasedEvaluator(clear_on_finalize=False)
    results = evaluator.evaluate(
        models.to_pykeen(embedding, named(split.train)),
        split.test,
        additional_filter_triples=[split.train, split.valid],
        batch_size=100,
        use_tqdm=False,
    )
    truths = Truths(split.everything().to(device), DOMAIN.to(device))
    ours = ranks(embedding.to(device).costs, split.test.to(device), truths).cpu()
    for side, found in zip(("tail", "head"), ours, strict=True):
        assert found.tolist() == evaluator.ranks[side, "realistic"][0].tolist()
        assert (evaluator.ranks[side, "optimistic"][0] < found.numpy()).all()
    assert rank_metrics(ours)["mrr"] == pytest.approx(results.get_metric("both.realistic.mrr"))


def test_the_pipeline_trains_with_the_fast_loop_and_predicts(model, groups):
    from pykeen.pipeline import pipeline
    from pykeen.predict import predict_target

    split = hold_out(groups[0], 0)
    training = named(split.train)
    result = pipeline(
        training=training,
        validation=named(split.valid),
        testing=named(split.test),
        model=getattr(pykeen_models, f"Trans{model[-1].upper()}"),
        model_kwargs={"embedding_dim": 16},
        training_loop=pykeen_models.SharedNegativesLoop,
        evaluator=pykeen_models.FastEvaluator,
        training_kwargs={"num_epochs": 10, "batch_size": 256},
        stopper="early",
        stopper_kwargs={"frequency": 5, "evaluation_batch_size": 100},
        evaluation_kwargs={"batch_size": 100},
        random_seed=0,
        device="cpu",
        use_tqdm=False,
    )
    assert result.losses[-1] < result.losses[0]
    assert result.get_metric("hits@10") > 0.6
    owner = predict_target(result.model, relation="owns", tail="e27", triples_factory=training)
    assert owner.df["head_label"].iloc[0] == "e307"


@pytest.mark.parametrize("inverses", [True, False])
@pytest.mark.parametrize("name", ["transe", "transh", "transd", "distmult", "rotate"])
def test_the_fast_evaluator_agrees_with_pykeens_on_any_model(name, inverses, groups):
    split = hold_out(groups[0], 0)
    torch.manual_seed(0)
    model = models.build(models.kind_of(name), CoreTriplesFactory(split.train, 330, 3, inverses), 8)
    for parameter in model.parameters():
        parameter.data.normal_()  # Long enough for TransD to clip its projections.
    model.post_parameter_update()
    ours, theirs = (
        evaluator.evaluate(model, split.test, 50, additional_filter_triples=split.train, use_tqdm=False)
        for evaluator in (pykeen_models.FastEvaluator(), RankBasedEvaluator())
    )
    for metric in "mrr", "hits@10", "head.mean_rank", "tail.mean_rank":
        assert ours.get_metric(metric) == pytest.approx(theirs.get_metric(metric), rel=1e-3)


def test_our_models_are_ranked_by_the_kernels(arbitrary, groups, monkeypatch):
    model = models.to_pykeen(arbitrary(DOMAIN), named(groups[0]))
    monkeypatch.delattr("embeddings.evaluator.own_scorer")
    evaluator = pykeen_models.FastEvaluator(truths=Truths(*groups))
    assert evaluator.evaluate(model, groups[0][:5]).ranks.shape == (2, 5)
    with pytest.raises(InputError, match="RankBasedEvaluator"):
        evaluator.evaluate(model, groups[0][:5], restrict_entities_to=[1, 2])


def test_the_loop_continues_only_when_asked_to(groups):
    first, more = named(groups[0][::2]), named(groups[0])
    model = models.build(pykeen_models.TransE, first, 16)
    loop = pykeen_models.SharedNegativesLoop(model=model, triples_factory=first, seed=0)
    loop.train(first, num_epochs=2, use_tqdm=False)
    loop.train(more, num_epochs=3, continue_training=True, use_tqdm=False)
    assert (loop.trainer.epochs, len(loop.trainer.queries)) == (3, 2 * len(groups[0]))
    loop.train(first, num_epochs=4, use_tqdm=False)
    assert loop.trainer.epochs == 1


def test_transh_keeps_its_normals_at_unit_length(groups):
    model = pykeen_models.TransH(triples_factory=named(groups[0]), embedding_dim=8, random_seed=0)
    normal, _ = model._get_representations(h=None, r=torch.arange(6), t=None, mode=None)[1]
    torch.testing.assert_close(normal.norm(dim=1), torch.ones(6))


def test_triples_without_inverses_are_refused(arbitrary, groups):
    with pytest.raises(InputError, match="create_inverse_triples"):
        models.to_pykeen(arbitrary(DOMAIN), CoreTriplesFactory(groups[0], 330, 3))


def test_using_a_run_needs_no_pykeen_and_pykeen_leaves_the_home_alone(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    code = (
        "import sys, risk.embedding.links, risk.embedding.newcomers; assert 'pykeen' not in sys.modules;"
        "import embeddings.pykeen_models"
    )
    environment = {name: value for name, value in os.environ.items() if name != "PYSTOW_HOME"}
    environment |= {"HOME": str(home), "KG_CACHE": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert not list(home.iterdir())
