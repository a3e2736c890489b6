"""Every page of the demo, as a user works it."""

import json
import re

import pandas as pd
from playwright.sync_api import expect

from tests.ui.explorer.browsing import download, node, run, tab


def test_a_chain_is_drawn_and_a_click_takes_it_further(visit, tied):
    far = tied.exposed[-1]
    near = next(party for party in tied.exposed if party.uid == far.path[-1].start)
    page = visit("chains", firm=tied.origin.name)
    expect(page.locator(".kg-tiles dd").first).to_have_text(str(sum(p.hops < 3 for p in tied.exposed)))
    expect(page.locator("figure li").first).to_have_text("PD < 0.5%")
    expect(node(page, far.name)).to_have_count(0)
    node(page, near.name).click()
    expect(page.locator("h3.kg-subject")).to_have_text(near.name)
    expect(page.locator("dd", has_text=f"{near.name} {near.path[-1].meaning}")).to_be_visible()
    page.reload()
    expect(node(page, far.name)).to_be_visible()


def test_a_hub_folds_and_unfolds(visit, demo_graph):
    busiest = "MATCH (c)-[:UNDERWROTE]->() RETURN c.name, count(*) AS bonds ORDER BY bonds DESC"
    name, bonds = demo_graph.ask(busiest).rows[0]
    page = visit("company", firm=name, tab="neighbourhood")
    node(page, f"+{bonds - 6} more").locator("circle").click()
    expect(node(page, f"+{bonds - 24} more")).to_be_visible()
    expect(page.locator('g.node[data-id^="Bond:"]')).to_have_count(24)


def test_cypher_as_a_graph_a_table_a_chart_and_a_file(visit):
    page = visit("cypher")
    run(page, "MATCH ()-[r:OWNS]->() RETURN r ORDER BY r.stake, r.start LIMIT 1")
    expect(page.locator("g.node[data-id^='Company:']")).to_have_count(2)
    expect(page.locator("g.link text")).to_have_text(re.compile(r"owns \d+%"))

    values = (
        "MATCH p = (c:Company)-[:OWNS]->() RETURN date('2020-02-29') AS day, null AS nothing, p, "
        "c.embedding AS vector, '=1+1' AS formula, 7 AS seven LIMIT 1"
    )
    run(page, values)
    expect(page.locator("g.link")).to_have_count(1)
    page.get_by_role("radio", name="Table").click()
    cells = page.locator("canvas td")
    expect(cells.nth(0)).to_have_text("2020-02-29")
    expect(cells.nth(2)).to_have_text(re.compile(r"^\(.+\)-\[:OWNS \{.*stake: 0\.\d+.*\}\]->\(.+\)$"))
    expect(page.get_by_label("Download as CSV")).to_have_count(1)
    expect(page.get_by_label("Download as CSV")).to_be_hidden()
    row = pd.read_csv(download(page, "Download CSV")).iloc[0]
    assert (row["day"], row["formula"], pd.isna(row["nothing"])) == ("2020-02-29", "'=1+1", True)
    assert len(json.loads(row["vector"])) >= 16
    assert "stake" in json.loads(row["p"])["relationships"][0]["properties"]

    run(page, "UNWIND ['a', 'b', 'b'] AS name RETURN name, 41 AS size")
    expect(page.get_by_text("Rows: 3")).to_be_visible()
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
    run(page, "UNWIND range(1, 20000) AS n RETURN n")
    expect(page.get_by_text("Only the first 10,000 rows are kept")).to_be_visible()
    run(page, "MATCH (n:CreditGraph) RETURN n LIMIT 1600")
    expect(page.get_by_text("Only the first 1500 nodes")).to_be_visible()

    page.get_by_role("textbox", name="Cypher").fill("MATCH ()-[:guar")
    page.keyboard.press("Tab")
    expect(page.get_by_role("textbox", name="Cypher")).to_have_value("MATCH ()-[:GUARANTEES")


def test_a_named_query_is_a_form(visit, tied):
    page = visit("cypher", mode="named", name="default_chain", view="table")
    expect(page.get_by_text("Fill in “Firm”")).to_be_visible()
    page.get_by_role("textbox", name="Firm").fill(tied.origin.name)
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"Rows: {len(tied.exposed) + 1} ")).to_be_visible()
