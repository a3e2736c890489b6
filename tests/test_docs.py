"""The docs' examples run, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from kg.readers.mapping import read_mapping
from kg.schema_page import page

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
