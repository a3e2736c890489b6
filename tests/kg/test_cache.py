import neo4j
import pandas as pd

from kg.store import cache
from kg.store.reader import Reader

FIRMS = pd.DataFrame({"name": ["a", "b"], "province": ["North", "South"]})


def test_a_kept_history_is_the_one_that_was_read(market, monkeypatch):
    cache.clear(market.store.home)
    read = market.history()
    monkeypatch.delattr(Reader, "nodes")
    kept = market.history()
    for label, frame in read.nodes.items():
        pd.testing.assert_frame_equal(kept.nodes[label], frame)
    for kind, frame in read.edges.items():
        pd.testing.assert_frame_equal(kept.edges[kind], frame)
    assert any(read.earlier.values())
    for day in ("2012-01-01", "2025-05-01"):
        assert kept.at(day).fingerprint() == read.at(day).fingerprint()


def test_another_clients_edit_is_seen_at_once(graph):
    graph.load(FIRMS)
    assert (list(graph.snapshot().nodes["Company"]["name"]), graph.search("renamed")) == (["a", "b"], [])
    address = graph.store.address
    with neo4j.GraphDatabase.driver(address.uri, auth=(address.username, address.password)) as driver:
        driver.execute_query("MATCH (c:Company {id: 'a'}) SET c.name = 'renamed'")
    assert list(graph.snapshot().nodes["Company"]["name"]) == ["renamed", "b"]
    assert [match.id for match in graph.search("renamed")] == ["a"]


def test_what_was_made_during_an_edit_is_not_kept(graph):
    def make():
        graph.store.write("CREATE (:Other)")
        return {"firms": FIRMS}

    cache.clear(graph.home)
    cache.frames(graph.store, "firms", None, make)
    assert not list(graph.home.glob("cache/*/*"))


def test_entries_do_not_pile_up_or_outlive_an_unload(graph):
    graph.load(FIRMS)
    graph.history()
    graph.store.write("CREATE (:Other)")
    for day in range(6):
        cache.frames(graph.store, "firms", day, lambda: {"firms": FIRMS})
    assert [path.name[:5] for path in graph.home.glob("cache/*/*")] == ["firms"] * 3
    graph.unload("DataFrame")
    assert not list(graph.home.glob("cache/*/*"))


def test_a_full_disk_costs_only_the_keeping(graph, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    graph.load(FIRMS)
    monkeypatch.setattr("pyarrow.OSFile", refuse)
    assert len(graph.snapshot().nodes["Company"]) == 2


def test_keys_keep_entries_apart(graph):
    for key in (1, 2):
        cache.frames(graph.store, "n", key, lambda key=key: {"n": pd.DataFrame({"n": [key]})})
    assert [cache.frames(graph.store, "n", key, dict)["n"].at[0, "n"] for key in (1, 2)] == [1, 2]
