"""Real Neo4j servers for the tests, each in a workspace of its own."""

import gc
import os
import shutil
import sys
from dataclasses import dataclass
from importlib import import_module

import pytest
from hypothesis import HealthCheck, settings

import kg
from kg.server.local import LocalServer

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# Three processes run the tests, and torch's threads would only contend for their cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Each command in a process of its own would otherwise compile the source anew, where this is set.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
#: Servers that live for a minute spend more on Java's optimising compiler and verifier than they gain.
BRIEF_JAVA = (
    "-XX:TieredStopAtLevel=1 -XX:ParallelGCThreads=1 "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)
#: The first that fits is taken. They take about equally long, and the first waits much for browsers.
GROUPS = {
    "waiting": ("kg/test_damage", "ui/explorer"),
    "models": ("kg/test_lock", "kg/test_server"),
    "store": ("kg/", "embeddings/", "gnn/", "risk/test_dataset", "risk/reports/test_morning", "ui/", "test_"),
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Each process always gets the same tests in the same order, since they share its servers."""
    for item in items:
        path = item.path.relative_to(config.rootpath / "tests").as_posix()
        group = next((name for name, starts in GROUPS.items() if path.startswith(starts)), "models")
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_collection_finish():
    """The collector need not walk the libraries' million lasting objects again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """No test may reach the developer's own workspace or server."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("NEO4J_", "KG_LANGUAGE"))]:
            patch.delenv(name)
        patch.setenv("KG_HOME", str(tmp_path_factory.mktemp("default-home")))
        patch.setenv("KG_HEAP", "1g")
        patch.setenv("JAVA_TOOL_OPTIONS", BRIEF_JAVA)
        # Describing cohorts takes most of a small training. Commands in processes of their own use them all.
        patch.setattr("risk.tasks.forward._MONTHS_OF_HISTORY", 60)
        yield
        LocalServer(tmp_path_factory.getbasetemp() / "default-home0").stop()


def serve(home):
    # A graph that is emptied for each test would have every statement planned again every ten seconds.
    settings = home / "neo4j" / "conf" / "user.conf"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text("dbms.cypher.min_replan_interval=1h\n")
    with kg.connect(home) as graph:
        yield graph
    LocalServer(home).stop()


def clear(graph):
    graph.store.write("MATCH (n) DETACH DELETE n")
    shutil.rmtree(graph.home / "runs", ignore_errors=True)
    return graph


@pytest.fixture(scope="session")
def scratch_server(tmp_path_factory):
    yield from serve(tmp_path_factory.mktemp("scratch"))


@pytest.fixture(scope="session")
def market_server(tmp_path_factory):
    yield from serve(tmp_path_factory.mktemp("market"))


@pytest.fixture
def graph(scratch_server):
    """An empty graph."""
    return clear(scratch_server)


@pytest.fixture
def emptied(scratch_server):
    """A function that empties the graph and returns it, for tests that need several."""
    return lambda: clear(scratch_server)


@pytest.fixture(scope="session")
def market(market_server, tmp_path_factory):
    """A small generated market. Tests may add runs to it, and must not change its facts."""
    from kg import sample

    files = sample.write_market(tmp_path_factory.mktemp("generated"), firms=250, seed=0)
    market_server.load(*files, as_of=sample.AS_OF)
    return market_server


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run ``cli("kg", ...)`` or ``cli("kg-train", ...)`` in this process, as the installed command does."""

    def run(program, *arguments, home=None):
        if home:
            monkeypatch.setenv("KG_HOME", str(home))
        monkeypatch.setattr(sys, "argv", [program, *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            import_module({"kg": "ui.cli.main", "kg-train": "ui.cli.train"}[program]).main()
        return Finished(stop.value.code or 0, *capsys.readouterr())

    return run
