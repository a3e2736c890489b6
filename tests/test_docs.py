"""The docs' examples run, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

import kg
import risk
from kg.readers.mapping import read_mapping
from kg.schema_page import page
from ui.cli import main, train

ROOT = Path(__file__).parents[1]
PAGES = sorted([ROOT / "README.md", *(ROOT / "docs").rglob("*.md")])


def blocks(path, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", path.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


def test_the_tutorials(graph, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KG_HOME", str(graph.home))
    for name in ("tutorial.md", "zh.md"):
        for language, code in blocks(ROOT / "docs" / name, "bash", "python"):
            if language == "python":
                exec(code, {})
                continue
            for line in code.splitlines():
                done = cli(*shlex.split(line, comments=True))
                assert done.code == 0, f"{line}\n{done.err}"
    assert sorted(path.name for path in tmp_path.glob("*.xlsx")) == ["watchlist.xlsx", "观察名单.xlsx"]


def test_the_other_python_examples(market, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KG_HOME", str(market.home))
    name = risk.train(market, "logistic", as_of="2024-05-01").table("scores")["name"][0]
    left = {"kg": kg, "risk": risk, "names": [name]}
    for path in (path for path in PAGES if path.name != "tutorial.md"):
        for _, code in blocks(path, "python"):
            left["graph"] = market
            exec(code.replace("远岚能源股份有限公司", name), left)
    assert left["found"].origin.name == name
    assert name in left["pages"][0]
    assert len(left["owners"]) > 250
    assert all(path.exists() for path in left["files"])


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_command_that_is_named_exists_with_its_options(path):
    programs = {"kg": get_command(main.app), "kg-train": get_command(train.app)}
    for line in re.findall(
        r"(?m)(?:^|`|\$ |\./run )(kg(?:-train)? [^`#\n]*)", path.read_text(encoding="utf-8")
    ):
        program, *words = line.split()
        command = programs[program]
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            command = command.commands[words.pop(0)]
        known = {"--help", *(name for each in command.params for name in each.opts + each.secondary_opts)}
        assert {word for word in words if re.fullmatch(r"--?[a-z-]+", word)} <= known, line


def test_the_cypher_examples(market):
    examples = [code for path in PAGES for _, code in blocks(path, "cypher")]
    assert examples
    for code in examples:
        # One that takes parameters is planned, which checks all but their values.
        assert market.ask(f"EXPLAIN {code}" if "$" in code else code).columns


def test_the_mapping_example(tmp_path):
    ((_, code),) = blocks(ROOT / "docs" / "loading.md", "toml")
    (tmp_path / "m.toml").write_text(code, encoding="utf-8")
    assert read_mapping(tmp_path / "m.toml").rule("guarantees-1.csv", "").columns["sum"].unit == "million"


def test_the_schema_page_is_current():
    assert (ROOT / "docs" / "schema.md").read_text(encoding="utf-8") == page()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links(path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", path.read_text(encoding="utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []
