import os
import subprocess
import sys

import pytest
import torch

from embeddings import pykeen_models
from embeddings.evaluation import rank_metrics
from embeddings.queries import Domain, Truths, both_ways
from embeddings.ranking import ranks
from embeddings.split import hold_out
from kg.errors import InputError

DOMAIN = Domain.untyped(330, 3)


def named(triples):
    return pykeen_models.factory(triples, [f"e{at}" for at in range(330)], ["owns", "lies in", "supplies"])


def test_scores_equal_score_hrt(arbitrary, groups):
    embedding, queries = arbitrary(DOMAIN), both_ways(groups[0])
    theirs = pykeen_models.to_pykeen(embedding, named(groups[0])).score_hrt(queries)[:, 0]
    torch.testing.assert_close(theirs, embedding.within_unit_ball().score(queries), rtol=1e-4, atol=1e-6)


def test_ranks_of_both_sides_equal_the_evaluators_with_ties(arbitrary, groups, device):
    from pykeen.evaluation import RankBasedEvaluator

    split, embedding = hold_out(groups[0], 0), arbitrary(DOMAIN)
    for table in embedding.entity.values():
        table.copy_(table[torch.arange(330) % 25])
    evaluator = RankBasedEvaluator(clear_on_finalize=False)
    results = evaluator.evaluate(
        pykeen_models.to_pykeen(embedding, named(split.train)),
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


def test_transh_keeps_its_normals_at_unit_length(groups):
    model = pykeen_models.TransH(triples_factory=named(groups[0]), embedding_dim=8, random_seed=0)
    normal, _ = model._get_representations(h=None, r=torch.arange(6), t=None, mode=None)[1]
    torch.testing.assert_close(normal.norm(dim=1), torch.ones(6))


def test_triples_without_inverses_are_refused(arbitrary, groups):
    from pykeen.triples import CoreTriplesFactory

    with pytest.raises(InputError, match="create_inverse_triples"):
        pykeen_models.to_pykeen(arbitrary(DOMAIN), CoreTriplesFactory(groups[0], 330, 3))


def test_training_never_imports_pykeen_and_pykeen_leaves_the_home_alone(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    code = (
        "import sys, risk.embedding.training; assert 'pykeen' not in sys.modules;"
        "import embeddings.pykeen_models"
    )
    environment = {name: value for name, value in os.environ.items() if name != "PYSTOW_HOME"}
    environment |= {"HOME": str(home), "KG_CACHE": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert not list(home.iterdir())
