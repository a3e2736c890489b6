"""Writers take turns, whatever becomes of the lock."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pytest

import kg
from kg.errors import StoreError
from kg.server.local import LocalServer
from kg.store.lock import locked
from tests.kg.files import rows

HOLDER = "SHOW TRANSACTIONS YIELD transactionId, connectionId, currentQuery, startTime ORDER BY startTime"
WAYS_TO_LOSE_IT = ["TERMINATE TRANSACTION $transactionId", "CALL dbms.killConnection($connectionId)"]


def write_in_turn(home, name):
    with kg.connect(home) as graph, locked(graph.store):
        seen = [name for (name,) in rows(graph, "MATCH (n:Written) RETURN n.name")]
        graph.store.write("CREATE (:Written {name: $name})", name=name)
    return seen


def take_the_lock_away(graph, how=WAYS_TO_LOSE_IT[0]):
    graph.store.read(how, **graph.store.read(HOLDER)[0].data("transactionId", "connectionId"))


@pytest.mark.parametrize("how", WAYS_TO_LOSE_IT)
def test_a_writer_that_has_lost_the_lock_cannot_commit(graph, how):
    with pytest.raises(StoreError, match="took the writers' lock away"), locked(graph.store):
        take_the_lock_away(graph, how)
        write_in_turn(graph.home, "second")
        graph.store.write("CREATE (:Written {name: 'first'})")
    assert rows(graph, "MATCH (n) RETURN n.name") == [("second",)]


def test_the_next_writer_waits_for_a_commit_that_was_under_way(graph):
    second = []
    with ThreadPoolExecutor(1) as pool, locked(graph.store):
        fence = graph.store.fence

        def lose_the_lock_at_the_last_moment(tx):
            fence(tx)
            take_the_lock_away(graph)
            second.append(pool.submit(write_in_turn, graph.home, "second"))
            wait(second, timeout=2)

        graph.store.fence = lose_the_lock_at_the_last_moment
        graph.store.write("CREATE (:Written {name: 'first'})")
    assert second[0].result() == ["first"]


def test_the_lock_outlasts_the_transaction_timeout_of_ones_own_server(tmp_path, monkeypatch):
    server = LocalServer(tmp_path / "server")
    try:
        address = server.launch("db.transaction.timeout=2s")
        monkeypatch.setenv("NEO4J_URI", address.uri)
        monkeypatch.setenv("NEO4J_PASSWORD", address.password)
        for _ in range(3):
            # A cold server on a busy machine can take that long to plan a statement.
            with suppress(StoreError):
                write_in_turn(tmp_path, "warm-up")
        with ThreadPoolExecutor(1) as pool, kg.connect(tmp_path) as graph, locked(graph.store):
            second = pool.submit(write_in_turn, tmp_path, "second")
            time.sleep(3)
            graph.store.write("CREATE (:Written {name: 'first'})")
            with pytest.raises(StoreError, match=r"longer than its db\.transaction\.timeout"):
                graph.store.read(
                    "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a % b)"
                )
        assert "first" in second.result()
    finally:
        server.stop()
