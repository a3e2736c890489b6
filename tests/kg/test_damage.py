"""Nothing committed is dropped unasked, and no mishap leaves a workspace unusable."""

import json
import shutil
from pathlib import Path

import neo4j
import pandas as pd
import pytest

import kg
from kg.errors import DamageError, ServerError, StoreError
from kg.server import backup, folders, java
from kg.server.local import LocalServer
from kg.server.receipt import Receipt
from tests.kg.files import FORMAT_1_DUMP, rows, write

LOG = folders.LOG / "neostore.transaction.db.0"


@pytest.fixture(scope="module")
def crashed(tmp_path_factory):
    """A server that was killed after three loads of 50 bonds, a write-back, and a commit by another client.

    ``ends`` has the length of its log after each.
    """
    folder = tmp_path_factory.mktemp("crashed")
    server = LocalServer(folder / "home")
    server.ends = []

    def note():
        server.ends.append((server.home / LOG).stat().st_size)

    with kg.connect(server.home) as graph:
        for name in "abc":
            bonds = [f"{name}{n}.IB,Firm {name},2020-01-01,2025-01-01" for n in range(50)]
            graph.load(write(folder, f"{name}.csv", "\n".join(["code,issuer,start,maturity", *bonds])))
            note()
        graph.write_back({"id": "first"}, "pd", {"Company": pd.Series({"firm a": 0.5})})
        note()
    address = server.address()
    with neo4j.GraphDatabase.driver(address.uri, auth=(address.username, address.password)) as driver:
        driver.execute_query("CREATE (:Note {text: $text})", text="typed by hand " * 100)
    note()
    java.end(server.process(), cleanly=False)
    return server


@pytest.fixture
def server(crashed, tmp_path):
    """A copy of the crashed workspace."""
    server = LocalServer(shutil.copytree(crashed.home, tmp_path / "home"))
    yield server
    server.stop()


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


def cut(path, length):
    path.write_bytes(path.read_bytes()[:length])


def bonds(server):
    with kg.connect(server.home) as graph:
        return graph.query("MATCH (b:Bond) RETURN count(b) AS n")["n"][0]


def test_a_flipped_bit_stops_everything_until_the_loss_is_accepted(crashed, server, cli):
    flip(server.home / LOG, crashed.ends[0] + 60)
    lost = ["the load of b.csv", "the load of c.csv", "the results of run first"]
    for command in (["query", "RETURN 1"], ["db", "dump", server.home.parent / "graph.zip"]):
        done = cli("kg", *command, home=server.home)
        assert (done.code, done.out) == (1, "")
        assert f"has lost {', '.join(lost)}. Bring back a dump" in done.err
        assert not server.process()

    accepted = json.loads(cli("kg", "db", "accept-loss", "--json").out)
    assert (accepted["lost"], accepted["consistent"]) == (lost, True)
    assert list(Path(accepted["kept"]).rglob("corrupted-*.zip"))
    assert bonds(server) == 50
    with kg.connect(server.home) as graph:
        graph.load(crashed.home.parent / "b.csv", crashed.home.parent / "c.csv")
    assert bonds(server) == 150
    assert "No loss has been found" in cli("kg", "db", "accept-loss").err


def test_a_log_cut_between_two_commits_is_a_loss_until_it_is_put_back(crashed, server):
    cut(server.home / LOG, crashed.ends[1])
    with pytest.raises(DamageError, match=r"has lost the load of c\.csv"):
        server.start()
    shutil.copyfile(crashed.home / LOG, server.home / LOG)
    assert bonds(server) == 150


def test_the_damaged_commit_of_another_client_is_a_loss(crashed, server):
    flip(server.home / LOG, crashed.ends[-1] - 500)
    with pytest.raises(DamageError, match="another client"):
        server.start()


def test_a_half_written_entry_is_no_loss(crashed, server):
    cut(server.home / LOG, crashed.ends[-1] - 500)
    assert bonds(server) == 150


def test_a_deleted_log_is_refused_and_a_killed_restore_is_finished(server, monkeypatch):
    shutil.rmtree(server.home / folders.LOG)
    with pytest.raises(DamageError, match=r"cannot open the graph.*kg db restore"):
        server.start()

    def move_only_the_store(source, target, move=folders._move):
        if target == server.home / folders.LOG:
            raise KeyboardInterrupt
        move(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(folders, "_move", move_only_the_store)
        backup.restore(server, FORMAT_1_DUMP, replace=True)
    assert bonds(server) == 215
    assert len(list((server.home / "runs").glob("*/run.json"))) == 2
    assert list(server.folder.glob("set-aside/*/data/databases/neo4j/neostore"))


def test_a_graph_whose_log_was_deleted_after_a_clean_stop_can_be_kept_whole(server):
    server.start()
    server.stop()
    shutil.rmtree(server.home / folders.LOG)
    with pytest.raises(DamageError):
        server.start()
    accepted = backup.accept_loss(server)
    assert "no whole file or run" in accepted["lost"][0]
    assert (accepted["consistent"], bonds(server)) == (True, 150)


def test_damaged_users_and_a_lost_password_cost_no_data(server, caplog):
    shutil.rmtree(server.home / folders.USERS[1])
    with pytest.raises(ServerError, match=r"list of users is damaged: delete .*password"):
        server.start()
    server.password_file.unlink()
    with pytest.raises(StoreError, match="--replace"):
        backup.restore(server, FORMAT_1_DUMP, replace=False)
    assert "gets a new password. The graph stays." in caplog.text
    assert bonds(server) == 150


def test_a_workspace_that_is_renamed_while_its_server_runs(server, cli):
    with kg.connect(server.home) as graph:
        graph.query("CREATE (:Late)", write=True)
    process = server.process()
    moved = LocalServer(server.home.rename(server.home.with_name("moved")))
    try:
        for home in (server.home, moved.home):
            done = cli("kg", "db", "status", home=home)
            assert (done.code, done.err.count("\n")) == (1, 1)
            assert "was moved" in done.err
        assert cli("kg", "db", "stop").out == "Stopped.\n"
        assert not java.alive(process)
        with kg.connect(moved.home) as graph:
            assert rows(graph, "MATCH (n:Late) RETURN count(n)") == [(1,)]
    finally:
        moved.stop()


def test_the_receipt_counts_every_commit(graph):
    """Neo4j writes small and large numbers differently."""
    numbers = []
    for _ in range(130):
        graph.store.write("CREATE (:CreditGraph)")
        numbers.append(Receipt.read(graph.home / folders.RECEIPT).transaction)
    assert numbers == list(range(numbers[0], numbers[0] + 130))
