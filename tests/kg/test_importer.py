"""A large first load goes through Neo4j's bulk importer, and gives the graph that transactions give."""

import pandas as pd
import pytest

import kg
from kg import sample
from kg.server.local import LocalServer
from kg.store import cache, importer
from tests.kg.files import contents, rows, write

TYPES = """
CALL () { MATCH (x) WHERE x.known_from IS NOT NULL RETURN x UNION ALL MATCH ()-[x]->() RETURN x }
UNWIND keys(x) AS key RETURN DISTINCT key, valueType(x[key])
"""
LABELS = "MATCH (n) UNWIND labels(n) AS label RETURN label, count(*)"


@pytest.fixture(autouse=True)
def every_load_is_large(monkeypatch):
    monkeypatch.setattr(importer, "FEWEST", 0)


def whole(graph):
    return contents(graph), rows(graph, TYPES), rows(graph, LABELS)


def test_an_interrupted_import_leaves_nothing_and_the_next_equals_transactions(graph, tmp_path, monkeypatch):
    odd = write(
        tmp_path, "odd.csv", 'code,issuer,start,maturity\n1.IB,"甲; ""乙"", Ltd",2020-01-01,2025-01-01'
    )
    files = [*sample.write_market(tmp_path / "market", firms=60, seed=2), odd]
    with monkeypatch.context() as patch:
        patch.setattr(importer, "FEWEST", 10**9)
        counts = graph.load(*files, as_of=sample.AS_OF).counts

    def interrupt(*_):
        raise KeyboardInterrupt

    server = LocalServer(tmp_path / "home, (1)")
    try:
        with kg.connect(server.home) as new:
            with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
                patch.setattr("kg.loading.load.write_or_undo", interrupt)
                new.load(*files, as_of=sample.AS_OF)
            assert rows(new, "MATCH (n) RETURN count(n)") == [(0,)]
            assert list(server.folder.glob("set-aside/*/data/databases/neo4j"))

            monkeypatch.setattr("kg.store.writer.Writer.create_edges", interrupt)
            assert new.load(*files, as_of=sample.AS_OF).counts == counts
            monkeypatch.undo()
            assert whole(new) == whole(graph)
            assert not list(server.home.glob("importing-*"))
            new.snapshot()
            kept = cache.version(new.store).undeclared
            new.load(odd, as_of=sample.AS_OF)
            assert cache.version(new.store).undeclared == kept
            for each in (graph, new):
                each.unload("odd.csv")
            assert whole(new) == whole(graph)
    finally:
        server.stop()


@pytest.mark.parametrize(
    ("make", "find", "drop"),
    [
        ("CREATE (:Mine)", "MATCH (n:Mine) RETURN 1", "MATCH (n:Mine) DELETE n"),
        ("CREATE INDEX mine FOR (n:Mine) ON (n.x)", "SHOW INDEXES WHERE name = 'mine'", "DROP INDEX mine"),
    ],
)
def test_the_users_own_node_or_index_is_kept(graph, make, find, drop):
    graph.store.write(make)
    graph.load(pd.DataFrame({"owner": ["A"], "owned": ["B"], "stake": [0.5]}))
    assert len(graph.store.read(find)) == 1
    assert rows(graph, "MATCH ()-[r:OWNS]->() RETURN r.stake") == [(0.5,)]
    graph.store.write(drop)


@pytest.mark.parametrize(("value", "is_blank"), [("", True), ((), True), ("a", False), (("a",), False)])
def test_values_that_the_importer_would_lose_are_noticed(value, is_blank):
    assert importer._has_blank(pd.DataFrame({"value": [value, None], "number": 1.0})) == is_blank
