import pandas as pd
import pytest

import embeddings.device  # noqa: F401  (it must not be first imported under a patch)
import risk
from cypher import statement
from kg.errors import CreditGraphError
from kg.store.connection import Store
from risk import runs
from risk.capacity import LIBRARIES, training_bytes

FIRM = pd.DataFrame({"name": ["a"], "province": ["North"]})


@pytest.mark.parametrize(
    "job",
    [
        lambda graph: graph.load(FIRM),
        lambda graph: graph.unload("generated-supply.csv"),
        lambda graph: graph.snapshot(),
        lambda graph: risk.train(graph),
        lambda graph: risk.train(graph, "transd"),
    ],
)
def test_a_job_that_cannot_fit_is_refused_with_an_estimate_before_it_starts(market, monkeypatch, job):
    before = market.store.mark()
    monkeypatch.setattr("kg.memory.free_memory", lambda: 1000)
    monkeypatch.delattr("kg.store.tables.Reader")
    with pytest.raises(CreditGraphError, match=r"needs about \d+\.\d GB"):
        job(market)
    assert market.store.mark() == before


def test_a_deeper_network_needs_more_room(market, monkeypatch):
    size = market.store.read(statement("store/size"))[0]
    shallow = LIBRARIES + sum(size[name] * each for name, each in training_bytes(1).items())
    monkeypatch.setattr("kg.memory.free_memory", lambda: shallow + 1)
    with pytest.raises(CreditGraphError, match="Training needs about"):
        risk.train(market, "crgnn", depth=2)


def test_files_too_large_are_refused_unread(graph, tmp_path, monkeypatch):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(10**9)
    monkeypatch.setattr("kg.memory.free_memory", lambda: 4 * 10**9)
    with pytest.raises(CreditGraphError, match=r"about 8\.0 GB, and 4\.0 GB is free"):
        graph.load(tmp_path / "big.csv")


def test_vectors_that_neo4j_could_not_take_are_refused_before_training(market, monkeypatch):
    assert 0.5e9 < market.store.transaction_room() < 1e9
    monkeypatch.setattr(Store, "transaction_room", lambda _: 1000)
    monkeypatch.delattr("embeddings.fitting.Fit.run")
    with pytest.raises(CreditGraphError, match="set KG_HEAP=1g"):
        risk.train(market, "transd")


def test_on_a_large_graph_bonds_and_persons_keep_their_vectors_in_the_run(graph, monkeypatch):
    bonds = {"code": ["1.IB", "2.IB"], "issuer": ["a", "b"], "start": "2020-01-01", "province": "North"}
    graph.load(pd.DataFrame(bonds))
    embedded = "MATCH (n) WHERE n.embedding IS NOT NULL RETURN DISTINCT split(n.uid, ':')[0] AS label"
    risk.train(graph, "transe", epochs=1)
    assert "Bond" in set(graph.query(embedded)["label"])
    monkeypatch.setattr(runs, "MOST_VECTORS", 3)
    run = risk.train(graph, "transe", epochs=1)
    assert set(graph.query(embedded)["label"]) == {"Company", "Region", "Category"}
    assert "Bond" in set(run.table("scores")["label"])
    assert runs.current(graph, "embedding").id == run.id
    assert "not on the nodes" in " ".join(run.notes)
