"""The Cypher page, as a user works it."""

import json
import re

import pandas as pd
from playwright.sync_api import expect

from kg import formats
from kg.sample import AS_OF
from tests.ui.explorer.browsing import button, download, idle, run, set_day, tab

#: Neo4j counts the one long text ten thousand times, and gives up before it has used any memory.
_TOO_LARGE = (
    "WITH reduce(text = 'x', i IN range(1, 22) | text + text) AS long "
    "UNWIND range(1, 10000) AS n RETURN size(collect(long))"
)


def editor(page):
    return page.get_by_role("textbox", name="Cypher")


def column(page, number):
    return page.locator(f".st-key-rows td:nth-child({number})")


def test_cypher_as_a_graph_a_table_a_chart_and_a_file(visit):
    page = visit("cypher")
    run(page, "MATCH ()-[r:OWNS]->() WHERE r.until IS NULL RETURN r ORDER BY r.stake, r.start LIMIT 1")
    expect(page.locator("g.node[data-id^='Company:']")).to_have_count(2)
    expect(page.locator("g.link text")).to_have_text(re.compile(r"owns \d+\.\d%"))

    values = (
        "MATCH p = (c:Company)-[:OWNS]->() RETURN date('2020-02-29') AS day, null AS nothing, p, "
        "c.embedding AS vector, '=1+1' AS formula, 2018 AS year LIMIT 1"
    )
    run(page, values)
    expect(page.locator("g.link")).to_have_count(1)
    page.get_by_role("radio", name="Table").click()
    cells = page.locator(".st-key-rows td")
    expect(cells.nth(0)).to_have_text("2020-02-29")
    expect(cells.nth(2)).to_have_text(re.compile(r"^\(.+\)-\[:OWNS \{.*stake: 0\.\d+.*\}\]->\(.+\)$"))
    expect(cells.nth(5)).to_have_text("2018")
    row = pd.read_csv(download(page, "CSV")).iloc[0]
    assert (row["day"], row["formula"], pd.isna(row["nothing"])) == ("2020-02-29", "'=1+1", True)
    assert len(json.loads(row["vector"])) >= 16
    assert "stake" in json.loads(row["p"])["relationships"][0]["properties"]

    run(page, "UNWIND ['a', 'b', 'b'] AS name RETURN name, 41 AS size")
    expect(page.get_by_text("Rows: 3")).to_be_visible()
    for names in ("abb", "bba"):
        idle(page).get_by_role("button", name=re.compile("^name")).click()
        expect(column(page, 1)).to_have_text(list(names))
    assert list(pd.read_csv(download(idle(page), "CSV"))["name"]) == list("bba")
    page.get_by_role("radio", name="Chart").click()
    expect(page.locator(".vega-embed").get_by_text("41")).to_have_count(3)
    tab(page, "History")
    page.get_by_role("row", name="2020-02-29").click()
    expect(page.get_by_role("textbox", name="Cypher")).to_have_value(values)


def test_cypher_points_at_mistakes_and_says_what_it_refused_or_cut(visit, demo_graph, tmp_path):
    page = visit("cypher", q="MATCH (c:Company)\nRETURN nobody.name")
    expect(page.get_by_role("alert")).to_contain_text("line 2, column 8")
    expect(page.locator(".fault")).to_have_text("nobody")

    run(page, "CREATE (:Graffiti)")
    expect(page.get_by_role("alert")).to_contain_text("read-only")
    assert demo_graph.ask("MATCH (n:Graffiti) RETURN n").rows == []
    (tmp_path / "private.csv").write_text("confidential\n")
    run(page, f"LOAD CSV FROM '{(tmp_path / 'private.csv').as_uri()}' AS row RETURN row")
    expect(page.get_by_role("alert")).to_contain_text("cannot read files")
    for query, message in [
        ("RETURN date('9999-12-31') + duration('P1D')", "a date after the year 9999"),
        (_TOO_LARGE, "ran out of memory"),
        ("RETURN [date('9999-12-31') + duration('P1D')]", "a date after the year 9999"),
    ]:
        run(page, query)
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(editor(page)).to_have_value(query)
    run(page, "UNWIND range(1, 20000) AS n RETURN n")
    expect(page.get_by_text("Only the first 10,000 rows are kept")).to_be_visible()
    run(page, "MATCH (n:CreditGraph) RETURN n LIMIT 1600")
    expect(page.get_by_text("Only the first 1,500 nodes")).to_be_visible()

    page.get_by_role("textbox", name="Cypher").fill("MATCH ()-[:guar")
    page.keyboard.press("Tab")
    expect(page.get_by_role("textbox", name="Cypher")).to_have_value("MATCH ()-[:GUARANTEES")


def test_the_date_of_typed_cypher_shows_and_what_was_typed_stays(visit):
    page = visit("cypher", as_of="2023-05-01", q="RETURN $as_of AS day")
    expect(column(page, 1)).to_have_text("2023-05-01")
    expect(page.get_by_text("Typed Cypher sees every loaded fact, later and ended ones too")).to_be_visible()
    editor(page).fill("RETURN 'not run yet'")
    set_day(page, "2022-02-02")
    expect(column(page, 1)).to_have_text("2022-02-02")
    tab(page, "Named queries")
    expect(editor(page)).to_have_count(0)
    tab(page, "Editor")
    idle(page).get_by_role("radio", name="中文").click()
    expect(button(page, "运行")).to_be_visible()
    expect(editor(page)).to_have_value("RETURN 'not run yet'")


def test_a_named_query_understands_grades_as_they_are_typed_or_refuses_them(visit, demo_graph):
    right = demo_graph.named("riskiest_issuers", as_of=AS_OF, grades=["AAA", "AA+"], limit=5)
    page = visit("cypher", mode="named", name="riskiest_issuers", grades="aaa, aa+", limit=5)
    expect(column(page, 1)).to_have_text(list(right["name"]))
    expect(column(page, 2)).to_have_text(list(map(formats.probability, right["pd"])))
    expect(page.get_by_test_id("stMultiSelect")).to_contain_text(re.compile(r"AAA.*AA\+"))
    expect(page.get_by_text("This result is cut: only the first 5 rows are listed")).to_be_visible()
    page.get_by_role("button", name="Name", exact=True).click()
    expect(column(page, 1)).to_have_text(sorted(right["name"]))
    saved = pd.read_csv(download(idle(page), "CSV"))
    assert list(saved["Name"]) == sorted(right["name"])
    assert list(saved) == page.get_by_role("columnheader").all_text_contents()

    visit("cypher", mode="named", name="riskiest_issuers", grades="AAA; good")
    expect(page.get_by_role("alert")).to_contain_text(
        "Grades must be long-term grades, such as AAA or AA+, not 'good'"
    )
    expect(page.get_by_test_id("stMultiSelect")).to_contain_text("AAA; good")
