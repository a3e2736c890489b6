import json
import os
import subprocess
import sys

import pytest

from tests.kg.files import write
from ui.programs import command_line

STAKES = "owner,owned,stake,memo\nAcme,[red]Bolt,0.6,x\n"


def test_load_query_and_unload(graph, cli, tmp_path):
    loaded = cli("kg", "load", write(tmp_path, "a.csv", STAKES), home=graph.home)
    assert "1 row of ownership, 1 loaded" in loaded.out and "ignored: memo" in loaded.out
    query = "MATCH ({name: $name})-[r]->(c) RETURN c.name AS name, r.stake AS stake, r.until AS until"
    assert json.loads(cli("kg", "query", query, "-p", "name=Acme", "--json").out) == [
        {"name": "[red]Bolt", "stake": 0.6, "until": None}
    ]
    assert "[red]Bolt" in cli("kg", "query", query, "-p", "name=Acme").out
    assert [row["name"] for row in json.loads(cli("kg", "sources", "--json").out)] == ["a.csv"]
    assert (
        json.loads(cli("kg", "export", tmp_path / "g.tsv", "--relations", "OWNS", "--json").out)[
            "relationships"
        ]
        == 1
    )
    assert json.loads(cli("kg", "unload", "a.csv", "--json").out)["removed"] == 3


def test_a_dry_run_needs_no_server_and_prints_a_mapping(cli, tmp_path):
    path = write(tmp_path, "a.csv", STAKES)
    offered = cli("kg", "load", path, "--dry-run", home=tmp_path / "home").out
    assert '"memo" = "ignore"' in offered
    assert (
        cli("kg", "load", path, "--dry-run", "--mapping", write(tmp_path, "m.toml", offered)).out == offered
    )
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["check"], "The graph is empty. Load your files"),
        (["load", "nowhere.csv"], "There is no file or folder"),
        (["query", "CREATE ()"], "--write"),
        (["export", "g.tsv", "--as-of", "soon"], "YYYY-MM-DD"),
    ],
)
def test_a_mistake_is_one_line(graph, cli, arguments, advice):
    done = cli("kg", *arguments, home=graph.home)
    assert (done.code, done.out, done.err.count("\n")) == (1, "", 1)
    assert advice in done.err


def test_a_query_on_an_empty_graph_says_so(graph, cli):
    done = cli("kg", "query", "MATCH (n) RETURN n", "--json", home=graph.home)
    assert (json.loads(done.out), "kg load" in done.err) == ([], True)


@pytest.mark.parametrize("arguments", [["--help"], ["query", "RETURN 1"]])
def test_quick_commands_import_nothing_heavy(graph, arguments):
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); "
        "from ui.cli.main import main; main()"
    )
    environment = os.environ | {"KG_HOME": str(graph.home)}
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments], env=environment, capture_output=True, text=True, check=True
    )
    # Neo4j's driver imports pandas itself.
    heavy = {"torch", "streamlit", "kg.history", *(["pandas"] if arguments == ["--help"] else [])}
    assert not heavy & set(done.stdout.split())


def test_redirected_output_is_utf_8_whatever_the_code_page(tmp_path):
    file = write(tmp_path, "股东.csv", "股东名称,公司名称,持股比例(%)\n远岚,青禾,60\n")
    command = command_line("kg", "load", str(file), "--dry-run")
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert "股东名称" in done.stdout.decode("utf-8")
