import json
from datetime import date

import pandas as pd
import pytest

from tests.kg.worlds import World


@pytest.fixture
def kg(graph, cli):
    world = World()
    world.link("[bold]a", "GUARANTEES", "*st b", amount=2.5e8, known_from=date(2020, 1, 1))
    world.link("c", "OWNS", "[bold]a", stake=0.51)
    world.write(graph)
    return lambda *arguments: cli("kg", *arguments, home=graph.home)


def test_chains_as_a_tree_and_as_json(kg):
    assert kg("chains", "*ST B", "--as-of", "2021-01-01").out.splitlines() == [
        "*st b",
        "Who is exposed if it defaults, as of 2021-01-01: 2",
        "└─ [bold]a: must pay as guarantor (¥250m, known 2020-01-01, links.csv)",
        "   └─ c: loses on its stake (51.0%, undated, links.csv)",
    ]
    rows = json.loads(kg("chains", "*ST B", "--json").out)
    assert [(row["name"], row["hops"], len(row["path"])) for row in rows] == [("[bold]a", 1, 1), ("c", 2, 2)]
    assert "if it defaults, c loses on its stake" in kg("chains", "c", "--upstream").out
    cut = kg("chains", "*ST B", "--limit", "1", "--json")
    assert (len(json.loads(cut.out)), "is cut" in cut.err) == (1, True)


def test_queries_are_listed_run_and_printed(kg):
    assert "guarantee_circles" in kg("queries").out
    rows = json.loads(kg("queries", "firm-group", "firm=[bold]a", "--json").out)
    assert [(row["name"], row["look_through"]) for row in rows] == [("c", 1), ("[bold]a", 0.51)]
    assert kg("queries", "firm_group", "firm=c", "--cypher").out.startswith(':param {`firm`: "Company:c"')
    assert json.loads(kg("search", "*st", "--json").out)[0]["name"] == "*st b"


def test_parallel_links_are_summed_and_a_named_query_says_its_roles_and_its_cut(kg, graph):
    twice = "MATCH (a)-[g:GUARANTEES]->(b) CREATE (a)-[h:GUARANTEES]->(b) SET h = properties(g)"
    graph.store.write(twice)
    assert "must pay as guarantor (¥500m, 2 links)" in kg("chains", "*ST B").out
    done = kg("queries", "upstream_chain", "firm=c", "limit=1")
    assert done.out.splitlines()[-1].split()[:4] == ["1", "[bold]a", "investee", "c"]
    assert "is cut" in done.err


def test_a_named_query_says_that_today_is_later_than_the_files(graph, cli):
    graph.load(pd.DataFrame({"code": ["110001.SH"], "issuer": ["b"]}), as_of="2020-02-01")
    said = f"This is as of today, {date.today()}. The newest file was exported on 2020-02-01.\n"
    assert cli("kg", "queries", "agency_record", home=graph.home).err == said
    assert cli("kg", "queries", "agency_record", "--as-of=2020-02-01", home=graph.home).err == ""


def test_mistakes_take_one_line(kg):
    for arguments, advice in [
        (["chains", "*st"], "Did you mean: *st b?"),
        (["chains", "c", "--depth", "99"], "from 1 to 10"),
        (["queries", "firm_group", "c"], "firm=c"),
    ]:
        done = kg(*arguments)
        assert (done.code, done.out, len(done.err.splitlines())) == (1, "", 1)
        assert advice in done.err
