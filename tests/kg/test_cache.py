import neo4j
import pandas as pd

from kg.store import cache
from kg.store.lock import locked
from kg.store.reader import Reader

FIRMS = pd.DataFrame({"name": ["a", "b"], "province": ["North", "South"]})


def test_a_kept_history_is_the_one_that_was_read(market, monkeypatch):
    cache.clear(market.store.home)
    read = market.history()
    assert not fetched(market, monkeypatch)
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


def fetched(graph, monkeypatch):
    """How many rows of each table the history now has to read from Neo4j."""
    counts, fetch = {}, Reader._fetch

    def counted(reader, name, *given):
        counts[name] = len(rows := fetch(reader, name, *given))
        return rows

    with monkeypatch.context() as patch:
        patch.setattr(Reader, "_fetch", counted)
        graph.history()
    return {name: count for name, count in counts.items() if count}


def test_a_load_costs_only_its_rows_and_a_write_back_none(graph, monkeypatch):
    def morning(day):
        graph.load(pd.DataFrame({"company": ["a"], "date": [day], "rating": "AA", "agency": "X"}))
        loaded = fetched(graph, monkeypatch)
        graph.write_back({"id": "run"}, "pd", {"Company": pd.Series({"a": 0.1})})
        return loaded, fetched(graph, monkeypatch)

    graph.load(FIRMS)
    # The first use of a property's name is a commit of Neo4j's own.
    morning("2020-01-01"), morning("2020-01-02")
    assert morning("2020-01-03") == ({"RATED": 1}, {})
    kept = graph.history().fingerprint()
    cache.clear(graph.home)
    assert graph.history().fingerprint() == kept


def test_a_write_back_with_new_names_keeps_the_cache(graph, monkeypatch):
    graph.load(FIRMS)
    graph.history()
    graph.write_back({"id": "run", "never_used": 1, "nor_this": 2}, "pd", {"Company": pd.Series({"a": 0.1})})
    assert not fetched(graph, monkeypatch)


def test_what_a_correction_takes_out_leaves_the_kept_tables(graph, monkeypatch):
    def load(*names):
        firms = pd.DataFrame({"name": [*"abcdefgh", *names], "province": "North"})
        firms.attrs["name"] = "firms.csv"
        graph.load(firms)

    load("wrong")
    graph.history()
    load("right")
    load("right", "added")
    assert fetched(graph, monkeypatch) == {"Company": 2, "LOCATED_IN": 2}
    assert list(graph.snapshot().relation("LOCATED_IN")["head"]) == sorted([*"abcdefgh", "added", "right"])


def test_an_edit_in_the_midst_of_declared_writes_is_seen(graph):
    graph.load(FIRMS)
    graph.history()
    address = graph.store.address
    with locked(graph.store), cache.changing(graph.store, "Bond"):
        graph.store.write("MATCH (n:Nothing) DELETE n")
        with neo4j.GraphDatabase.driver(address.uri, auth=(address.username, address.password)) as driver:
            driver.execute_query("MATCH (c:Company {id: 'a'}) SET c.name = 'renamed'")
        graph.store.write("MATCH (n:Nothing) DELETE n")
    assert list(graph.snapshot().nodes["Company"]["name"]) == ["renamed", "b"]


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
