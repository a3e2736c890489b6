import json
import subprocess
import sys
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
import torch

import risk
from embeddings.vectors import node_vectors
from kg.errors import InputError, StoreError
from kg.views.days import default_day
from kg.views.triples import NOT_EMBEDDED
from risk import runs
from risk.embedding import Trained, missing_links, place_new, similar, train_embedding
from risk.embedding.triples import TypedTriples

QUICK = {"dim": 16, "epochs": 15, "device": "cpu"}


def vectors(graph):
    rows = graph.query(
        "MATCH (n:CreditGraph) WHERE n.embedding IS NOT NULL RETURN n.uid AS uid, n.embedding AS v"
    )
    return dict(zip(rows["uid"], map(np.array, rows["v"]), strict=True))


def uid(graph, name):
    return graph.query("MATCH (n:Company {name: $name}) RETURN n.uid AS uid", {"name": name})["uid"][0]


def newcomer(graph, start="2021-01-01"):
    graph.load(
        pd.DataFrame({"owner": ["Holding 7"], "owned": ["AAA Newco"], "stake": [1.0], "start": [start]})
    )


@pytest.fixture
def grouped(graph, groups):
    graph.load(*groups.values(), as_of="2020-01-01")
    return graph


def test_only_what_links_tell_is_embedded(market):
    snapshot = market.history().at(default_day(market.history()))
    found = TypedTriples.of(snapshot)
    labels = set(found.entities.str.partition(":").get_level_values(0))
    assert {"Company", "Bond", "Rating", "Region"} <= labels
    assert not labels & set(NOT_EMBEDDED)
    assert {"OWNS", "GUARANTEES Company", "GUARANTEES Bond", "LOCATED_IN 1"} <= set(found.relations)
    rated = found.ids[found.ids[:, 1] == found.relations.get_loc("RATED Company long")]
    ratings = snapshot.relation("RATED").query("head_label == 'Company'")
    latest = ratings.sort_values("date").drop_duplicates(["head", "agency"], keep="last")
    assert {(found.entities[h], found.entities[t]) for h, _, t in rated.tolist()} == set(
        zip("Company:" + latest["head"], "Rating:" + latest["tail"], strict=True)
    )


def test_the_command_reports_ranks_and_writes_the_final_vectors(market, cli):
    done = cli("kg-train", "transd", "--dim", 16, "--epochs", 8, "--json", home=market.home)
    summary = json.loads(done.out)
    metrics = summary["metrics"]
    assert metrics["test"]["mrr"] > metrics["baseline"]["mrr"]
    assert metrics["test"]["accuracy"] > 0.5
    assert {"train", "evaluate", "total"} <= summary["seconds"].keys()
    assert sum(row["triples"] for row in metrics["relations"]) == metrics["test"]["triples"]
    trained, written = Trained.load(runs.load(market.home, summary["run"])), vectors(market)
    assert written.keys() == set(trained.entities)
    np.testing.assert_allclose(
        [written[name] for name in trained.entities], trained.final.vectors(), rtol=1e-6
    )
    assert not torch.equal(trained.final.vectors(), trained.evaluated.vectors())
    assert "UNDERWROTE" in cli("kg", "embeddings", "relations", home=market.home).out
    assert not list((market.home / "checkpoints").glob("*"))


def test_a_triples_folder_keeps_its_split_and_pykeen_agrees(graph, tmp_path, cli):
    rows = [(f"n{a}", f"r{step}", f"n{a + step}") for a in range(60) for step in (1, 2, 3)]
    parts = {"train": rows[:80] + rows[100:], "valid": rows[80:100:2], "test": rows[81:100:2]}
    for name, part in parts.items():
        (tmp_path / f"{name}.txt").write_text("".join("\t".join(row) + "\n" for row in part))
    graph.load(tmp_path, format="triples")
    run = train_embedding(graph, "transh", **QUICK)
    trained = Trained.load(run)
    for name, part in parts.items():
        triples = getattr(trained.split, name).tolist()
        kept = {(trained.entities[h], trained.relations[r], trained.entities[t]) for h, r, t in triples}
        assert kept == {(f"Entity:{h}", r, f"Entity:{t}") for h, r, t in part}

    model, training = trained.to_pykeen(evaluated=True)
    from pykeen.evaluation import RankBasedEvaluator

    known = [training.mapped_triples, trained.split.valid]
    theirs = RankBasedEvaluator().evaluate(model, trained.split.test, 16, additional_filter_triples=known)
    assert theirs.get_metric("mrr") == pytest.approx(run.metrics["test"]["mrr"])
    assert len(similar(graph, "n5", 3)) == 3

    compared = json.loads(cli("kg", "embeddings", "compare", "--epochs", 2, "--json", home=graph.home).out)
    assert sorted(summary["model"] for summary in compared) == ["transd", "transe", "transh"]
    assert compared[0]["metrics"]["valid"]["mrr"] >= compared[2]["metrics"]["valid"]["mrr"]
    assert runs.current(graph, "embedding", "Entity").id == run.id


def test_similar_issuers_and_missing_links(grouped, cli):
    with pytest.raises(StoreError, match="kg-train"):
        similar(grouped, "Firm 3-1")
    with pytest.raises(StoreError, match="kg-train"):
        missing_links(grouped)
    train_embedding(grouped, "transe", dim=8, epochs=1)
    train_embedding(grouped, "transe", **QUICK)

    near, written = similar(grouped, "Firm 3-1", 5), vectors(grouped)
    assert [row["name"][:7] for row in near] == ["Firm 3-"] * 5
    assert {"Land 3", "Trade 3"} <= set(near[0]["shares"])
    one, other = written[uid(grouped, "Firm 3-1")], written[uid(grouped, near[0]["name"])]
    assert near[0]["similarity"] == pytest.approx(
        one @ other / np.linalg.norm(one) / np.linalg.norm(other), abs=1e-4
    )
    assert len(similar(grouped, "Firm 3-1", 1000)) == 119
    assert len(similar(grouped, "Firm 3-1", 1000, issuers_only=False)) == 143

    leads = json.loads(cli("kg", "embeddings", "links", "Firm 3-0", "--json", home=grouped.home).out)
    assert [leads[0][key] for key in ("head", "relation", "tail")] == ["Holding 3", "OWNS", "Firm 3-0"]
    assert "Holding 3" not in set(missing_links(grouped, "Firm 3-1")["head"])
    everywhere = missing_links(grouped, limit=1000).set_index("tail")["head"]
    assert everywhere.filter(like="Firm").to_dict() == {"Firm 3-0": "Holding 3"}
    with pytest.raises(InputError, match="UNDERWROTE"):
        missing_links(grouped, relation="LIKES")
    assert "Firm 3-" in cli("kg", "embeddings", "similar", "Firm 3-1", home=grouped.home).out


def test_a_new_firm_gets_a_vector_and_old_ones_keep_theirs(grouped):
    first = train_embedding(grouped, "transd", **QUICK)
    before = vectors(grouped)
    assert not len(place_new(grouped))
    newcomer(grouped)
    with pytest.raises(StoreError, match="kg embeddings update"):
        similar(grouped, "AAA Newco")
    assert missing_links(grouped, "AAA Newco", relation="LOCATED_IN", end="tail")["tail"][0] == "Land 7"
    assert list(place_new(grouped)) == [uid(grouped, "AAA Newco")]
    after = vectors(grouped)
    assert all(np.array_equal(after[name], vector) for name, vector in before.items())
    assert similar(grouped, "AAA Newco", 1)[0]["name"].startswith("Firm 7-")
    assert runs.current(grouped, "embedding").settings["parent"] == first.id


def test_later_facts_do_not_move_vectors_as_of_an_earlier_day(grouped):
    def trained():
        return train_embedding(grouped, "transd", as_of="2020-06-30", epochs=2, device="cpu", publish=False)

    before = trained().table("scores")
    newcomer(grouped)
    pd.testing.assert_frame_equal(trained().table("scores"), before, check_exact=True)


@pytest.mark.parametrize("name, width", [("distmult", 16), ("rotate", 32)])
def test_any_pykeen_model_trains_ranks_and_writes_back(grouped, cli, name, width):
    done = cli("kg-train", name, "--dim", 16, "--epochs", 25, "--json", home=grouped.home)
    run = runs.load(grouped.home, json.loads(done.out)["run"])
    assert run.model == name and run.metrics["test"]["mrr"] > 1.5 * run.metrics["baseline"]["mrr"]
    assert {path.suffix for path in run.folder.iterdir()} == {".json", ".parquet", ".safetensors"}
    assert {len(vector) for vector in vectors(grouped).values()} == {width}
    assert similar(grouped, "Firm 3-1", 1)[0]["name"].startswith("Firm 3-")
    assert "Holding 3" in set(missing_links(grouped, "Firm 3-0", limit=3)["head"])

    newcomer(grouped)
    with pytest.raises(InputError, match="cannot place new nodes"):
        place_new(grouped)
    with pytest.raises(InputError, match="newer than"):
        missing_links(grouped, "AAA Newco")


OUTSIDE = """
from pykeen.models import ERModel

class TransE(ERModel):
    def __init__(self, **kwargs):
        shape = {"shape": 12}
        super().__init__(
            interaction="distmult",
            entity_representations_kwargs=shape,
            relation_representations_kwargs=shape,
            **kwargs,
        )
"""


def test_a_users_class_trains_and_its_run_opens_without_importing_it(grouped, tmp_path, monkeypatch):
    (tmp_path / "her_embedding.py").write_text(OUTSIDE)
    monkeypatch.syspath_prepend(tmp_path)
    kind = import_module("her_embedding").TransE
    monkeypatch.delitem(sys.modules, "her_embedding")
    run = risk.train(grouped, kind, epochs=2)

    trained, written = Trained.load(runs.load(grouped.home, run.id)), vectors(grouped)
    assert len(similar(grouped, "Firm 3-1", 3)) == 3
    for other in None, type("Other", (kind,), {}):
        with pytest.raises(InputError, match="--model her_embedding:TransE"):
            missing_links(grouped, model=other)
    assert "her_embedding" not in sys.modules

    assert len(missing_links(grouped, "Firm 3-0", limit=3, model=kind)) == 3
    model, _ = trained.to_pykeen(model=kind)
    assert type(model) is kind
    np.testing.assert_allclose(
        [written[name] for name in trained.entities], model.entity_representations[0]().detach(), rtol=1e-6
    )


def test_the_commands_take_a_users_class_by_name(grouped, tmp_path, monkeypatch, cli):
    (tmp_path / "named_embedding.py").write_text(OUTSIDE)
    monkeypatch.syspath_prepend(tmp_path)
    done = cli("kg-train", "named_embedding:TransE", "--epochs", 1, "--json", home=grouped.home)
    assert json.loads(done.out)["metrics"]["test"]["triples"] > 0
    assert "--model named_embedding:TransE" in cli("kg", "embeddings", "links").err
    found = cli("kg", "embeddings", "links", "--model", "named_embedding:TransE", "--limit", 2, "--json")
    assert len(json.loads(found.out)) == 2


def test_a_run_that_scored_two_firms_is_not_something_that_they_share(market):
    run = risk.train(market, "logistic")
    train_embedding(market, "transe", dim=8, epochs=1)
    near = similar(market, run.table("scores")["name"][0], 100)
    shared = {name for row in near for name in row["shares"]}
    assert shared and not shared & {each.id for each in runs.list_runs(market.home)}
    assert {str(row["scored_on"]) for row in near if row["pd"]} == {str(run.as_of)}


def test_rgcn_bkg_takes_its_vectors_from_no_link_later_than_its_training_cases(market, monkeypatch):
    def underwriters(day):
        ties = history.at(day).relation("UNDERWROTE").merge(issued, on="tail", suffixes=("_bank", "_firm"))
        return set(zip("Company:" + ties["head_firm"], "Company:" + ties["head_bank"], strict=True))

    def spy(triples, names, **settings):
        given.append(triples)
        return node_vectors(triples, names, **settings)

    history, given = market.history(), []
    issued = history.at(default_day(history)).relation("ISSUED")
    monkeypatch.setattr("embeddings.vectors.node_vectors", spy)
    risk.evaluate(history, "rgcn-bkg", baselines=False, steps=1, folds=2, embedding_steps=1)
    *_, last_trained, tested = sorted(risk.dataset(history).cases["date"].dt.date.unique())
    (triples,) = given
    learnt = triples[triples["relation"] == "underwriter"]
    assert set() < set(zip(learnt["head"], learnt["tail"], strict=True)) <= underwriters(last_trained)
    assert underwriters(last_trained) < underwriters(tested)


def test_graphs_with_few_links_or_none(graph):
    graph.load(pd.DataFrame({"name": ["Lone Firm"], "founded": ["2001-01-01"], "registered_capital": [1e6]}))
    with pytest.raises(StoreError, match="no links to embed"):
        train_embedding(graph, "transe")
    newcomer(graph)
    run = train_embedding(graph, "transh")
    assert run.metrics["test"] == {}
    assert "untested" in run.notes[0]
    assert len(vectors(graph)) == 2
    assert [row["name"] for row in similar(graph, "AAA Newco")] == ["Holding 7"]
    assert missing_links(graph).empty


def test_finding_similar_issuers_imports_no_torch():
    code = "import sys; from risk.embedding import similar; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
