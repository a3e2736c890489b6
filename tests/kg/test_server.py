"""The local server's life, with one workspace that the tests take through it in turn."""

import json
import os
import select
import socket
import stat
import subprocess
import sys
import threading
from contextlib import suppress
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer
from zipfile import ZipFile

import neo4j
import pandas as pd
import psutil
import py2neo
import pytest

import kg
from kg.errors import InputError, ServerError, StoreError
from kg.server import backup, jars
from kg.server.local import LocalServer
from kg.store import cache
from tests.kg.files import contents, rows, write


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server that two commands set out to start at the same moment."""
    server = LocalServer(tmp_path_factory.mktemp("home with space"))
    command = [Path(sys.executable).with_name("kg"), "db", "start", "--json"]
    starts = [
        subprocess.Popen(command, env=os.environ | {"KG_HOME": str(server.home)}, stdout=subprocess.PIPE)
        for _ in "ab"
    ]
    server.answers = [json.loads(start.communicate()[0]) for start in starts]
    yield server
    server.stop()


def test_two_commands_share_one_server(server):
    assert server.answers[0] == server.answers[1]
    assert server.answers[0]["pid"] == server.process().pid


def test_it_is_private(server):
    listening = [c.laddr.ip for c in server.process().net_connections() if c.status == psutil.CONN_LISTEN]
    assert [address.removeprefix("::ffff:") for address in listening] == ["127.0.0.1"]
    assert stat.S_IMODE(server.password_file.stat().st_mode) == 0o600


def test_other_clients_read_the_predictions(server, tmp_path):
    with kg.connect(server.home) as graph:
        graph.load(write(tmp_path, "a.csv", "id,name\n1,Acme\n"))
        for run, score in (("first", 0.5), ("second", 0.25)):
            graph.write_back({"id": run}, "pd", {"Company": pd.Series({"acme": score})})
    told = server.answers[0]
    auth = told["username"], Path(told["password_file"]).read_text()
    query = (
        "MATCH (r:Run {id: 'first'})-[s:SCORED]->(c:Company) RETURN "
        "c.pd AS now, c.pd_run AS run, s.pd AS before"
    )
    expected = [{"now": 0.25, "run": "second", "before": 0.5}]
    with neo4j.GraphDatabase.driver(told["uri"], auth=auth) as driver:
        assert [row.data() for row in driver.execute_query(query).records] == expected
    assert py2neo.Graph(told["uri"], auth=auth).run(query).data() == expected


def test_a_routing_address_selects_a_server_of_ones_own(server, monkeypatch, tmp_path):
    address = server.address()
    monkeypatch.setenv("NEO4J_URI", address.uri.replace("bolt", "neo4j"))
    monkeypatch.setenv("NEO4J_PASSWORD", address.password)
    with kg.connect(tmp_path / "home") as graph:
        graph.load(write(tmp_path, "a.csv", "id,name\n2,Bolt\n"))
        assert "bolt" in graph.snapshot().nodes["Company"].index
    assert not (tmp_path / "home" / "neo4j").exists()


def test_a_routed_write_is_tried_again_when_its_connection_drops(server, monkeypatch, tmp_path):
    attempts = []

    def work(tx):
        attempts.append(tx.run("CREATE (n:Retried) RETURN 1").single())
        if len(attempts) == 1:
            own = "SHOW TRANSACTIONS YIELD connectionId, currentQuery WHERE currentQuery STARTS WITH 'SHOW'"
            tx.run("CALL dbms.killConnection($id)", id=tx.run(own).single()["connectionId"]).consume()

    monkeypatch.setenv("NEO4J_URI", server.address().uri.replace("bolt", "neo4j"))
    monkeypatch.setenv("NEO4J_PASSWORD", server.address().password)
    with kg.connect(tmp_path) as graph:
        graph.store.transact(work, write=True)
        assert (len(attempts), rows(graph, "MATCH (n:Retried) RETURN count(n)")) == (2, [(1,)])


def test_the_locks_of_a_killed_command_stop_nobody(server, tmp_path):
    script = (
        "import sys, kg; from kg.server.local import LocalServer; from kg.store import lock\n"
        "graph = kg.connect(sys.argv[1])\n"
        "with LocalServer(graph.home).locked(), lock.locked(graph.store): print(flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, server.home], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        assert holder.stdout.readline() == b"\n"
        holder.kill()
    with kg.connect(server.home) as graph:
        assert graph.load(write(tmp_path, "a.csv", "id,name\n9,Late\n")).total.added == 1


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("NEO4J_PASSWORD", "wrong", "Check NEO4J_USERNAME and NEO4J_PASSWORD"),
        ("NEO4J_DATABASE", "missing", "Check NEO4J_DATABASE"),
        ("NEO4J_URI", "bolt://127.0.0.1:{closed}", "does not answer. Start it"),
        ("NEO4J_URI", "http://127.0.0.1:{closed}", "not a usable address"),
    ],
)
def test_each_trouble_is_one_line(server, cli, monkeypatch, name, value, advice):
    monkeypatch.setenv("NEO4J_URI", server.address().uri)
    monkeypatch.setenv("NEO4J_PASSWORD", server.address().password)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        monkeypatch.setenv(name, value.format(closed=held.getsockname()[1]))
        done = cli("kg", "query", "RETURN 1")
    assert (done.code, done.out, done.err.count("\n")) == (1, "", 1)
    assert advice in done.err


def test_after_a_crash_with_its_port_taken_the_next_query_works(server, tmp_path):
    with kg.connect(server.home) as graph:
        graph.load(write(tmp_path, "a.csv", "id,name\n3,Core\n"))
        before = cache.version(graph.store)
        port = int(server.address().uri.rpartition(":")[2])
        (process := server.process()).kill()
        psutil.wait_procs([process], timeout=5)
        with socket.create_server(("127.0.0.1", port)) as stranger:
            assert rows(graph, "MATCH (c:Company {name: 'Core'}) RETURN c.id") == [("core",)]
            assert not select.select([stranger], [], [], 0)[0], "the stranger was called"
        assert cache.version(graph.store) == before is not None


def test_dump_and_restore(server, tmp_path):
    with kg.connect(server.home) as graph:
        graph.load(write(tmp_path, "a.csv", "id,name\n4,Dyne\n"))
        before = contents(graph)
        run = write(server.home, "runs/one/run.json", "{}")
        settings = write(server.home, "settings/portfolio.toml", "limits = []")
        backup.dump(server, tmp_path / "graph.zip")
        run.unlink()
        settings.write_text("")
        graph.load(write(tmp_path, "b.csv", "id,name\n5,Echo\n"))
        with pytest.raises(StoreError, match="--replace"):
            backup.restore(server, tmp_path / "graph.zip", replace=False)
        backup.restore(server, tmp_path / "graph.zip", replace=True)
        assert (contents(graph), run.read_text()) == (before, "{}")
        assert settings.read_text() == "limits = []"


def test_a_bad_archive_changes_nothing(server, tmp_path):
    with pytest.raises(InputError, match="not a whole archive"):
        backup.restore(server, write(tmp_path, "a.zip", "text"), replace=True)
    with ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("manifest.json", '{"format": 999}')
    with pytest.raises(StoreError, match="newer creditgraph"):
        backup.restore(server, tmp_path / "b.zip", replace=True)
    assert server.process()


def test_a_cut_off_download_leaves_no_jar_and_the_next_try_finishes(tmp_path, monkeypatch):
    mirror = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=mirror.serve_forever, daemon=True).start()
    monkeypatch.setenv("KG_MAVEN_MIRROR", f"http://127.0.0.1:{mirror.server_port}")
    monkeypatch.setenv("KG_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(jars, "pinned", lambda: {"made.up:part:1": sha256(b"the whole jar").hexdigest()})
    try:
        write(tmp_path, "made/up/part/1/part-1.jar", "the wh")
        with pytest.raises(ServerError, match="checksum"):
            jars.jar_folder()
        assert not list((tmp_path / "cache").rglob("*.jar"))
        write(tmp_path, "made/up/part/1/part-1.jar", "the whole jar")
        assert [jar.read_text() for jar in jars.jar_folder().iterdir()] == ["the whole jar"]
    finally:
        mirror.shutdown()


@pytest.mark.parametrize(
    ("protocol", "agent", "said"),
    [((5, 4), "Neo4j/5.20.0", "is version 5.20"), ((4, 4), "Neo4j/4.4.30", "is older than 5.7")],
)
def test_an_old_server_is_named_as_such(cli, monkeypatch, protocol, agent, said):
    """The server is a stand-in that answers Bolt's greeting as those releases do."""
    greeting = b"\xb1\x70\xa1\x86server" + bytes([0x80 + len(agent)]) + agent.encode()

    class Old(StreamRequestHandler):
        def handle(self):
            self.rfile.read(20)
            self.wfile.write(bytes([0, 0, *reversed(protocol)]))
            with suppress(ConnectionError):
                while size := self.rfile.read(2):
                    if not self.rfile.read(int.from_bytes(size)):
                        self.wfile.write(len(greeting).to_bytes(2) + greeting + bytes(2))

    with ThreadingTCPServer(("127.0.0.1", 0), Old) as old:
        old.daemon_threads = True
        threading.Thread(target=old.serve_forever, daemon=True).start()
        monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{old.server_address[1]}")
        done = cli("kg", "query", "RETURN 1")
        old.shutdown()
    assert (done.code, done.err.count("\n")) == (1, 1)
    assert f"{said}, and creditgraph needs 5.24 or later" in done.err
