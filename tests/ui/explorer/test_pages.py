"""Every page of the demo, as a user works it."""

import json
import re
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import expect

import risk
from kg import formats
from kg.sample import AS_OF
from risk import runs
from tests.ui.explorer.browsing import HOSTILE, button, download, links, node, run, tab


def test_a_flagged_firm_is_on_watch_and_its_page_has_the_flag_and_the_curve(visit, watch):
    page, firm = visit(list="watched"), watch.watched.dropna(subset="flag_text").iloc[0]
    first_flag = re.split(r"; | \(and ", firm["flag_text"])[0]
    expect(links(page)).to_have_text(list(watch.watched["name"][:20]))
    expect(page.locator(".kg-tiles")).to_contain_text(f"range {watch.outlook.low} to {watch.outlook.high}")
    expect(page.get_by_role("row", name=firm["name"]).first).to_contain_text(first_flag)
    visit("company", firm=f"Company:{firm['id']}")
    expect(page.get_by_role("alert")).to_contain_text(first_flag)
    curve = [formats.probability(firm[name]) for name in ("pd_6m", "pd", "pd_24m", "pd_36m", "pd_60m")]
    expect(page.locator(".kg-tiles").last.locator("dd")).to_have_text([firm["implied_rating"], *curve])


def test_a_click_opens_the_company_and_each_of_its_tabs(visit, watch, demo_graph):
    page, firm = visit(), watch.issuers.iloc[0]
    links(page).first.click()
    expect(page.locator("h1")).to_have_text(firm["name"])
    expect(page.locator(".kg-tiles dd").first).to_have_text(formats.probability(firm["pd"]))
    expect(page.locator("td.prose").first).to_contain_text(
        watch.reasons.set_index("id")["text"][[firm["id"]]].iloc[0]
    )
    expect(links(page)).to_have_count(6)
    expect(page.locator(".vega-embed").first).to_be_visible()

    tab(page, "Indicators")
    ratio = "MATCH (:Company {id: $id})--(s:Statement) RETURN s.debt_ratio ORDER BY s.period_end DESC"
    latest = demo_graph.ask(ratio, {"id": firm["id"]}).rows[0][0]
    expect(page.get_by_role("row", name="Debt ratio")).to_contain_text(formats.percent(latest))
    button(page, "Quick ratio").click()
    expect(page.locator("h3.kg-subject")).to_have_text("Quick ratio")

    tab(page, "Bonds")
    codes = demo_graph.ask("MATCH (:Company {id: $id})-[:ISSUED]->(b) RETURN b.code", {"id": firm["id"]}).rows
    expect(page.get_by_role("cell", name=re.compile(r"^G\d{6}"))).to_have_count(len(codes))

    tab(page, "Neighbourhood")
    expect(node(page, firm["name"])).to_be_visible()
    before = page.locator("g.node").count()
    page.locator('g.node[data-id^="Bond:"] circle').first.click()
    expect(page.locator("dt", has_text="coupon")).to_be_visible()
    expect(page.locator("g.node").nth(before)).to_be_attached()

    tab(page, "Explanation")
    expect(page.get_by_text("Past cases like it")).to_be_visible()
    assert firm["name"] in Path(download(page, "Printable page")).read_text(encoding="utf-8")


def test_an_edit_by_another_client_shows_at_the_next_visit(visit, watch, demo_graph):
    firm = watch.issuers["id"][0]
    rename = "MATCH (:Company {id: $id})-[:LOCATED_IN {level: 1}]->(region) SET region.name = $name"
    expect(visit("company", firm=f"Company:{firm}").locator(".kg-heading p")).to_contain_text(
        region := watch.issuers["region"][0]
    )
    demo_graph.query(rename, {"id": firm, "name": "Elsewhere"}, write=True)
    try:
        expect(visit("company", firm=f"Company:{firm}").locator(".kg-heading p")).to_contain_text("Elsewhere")
    finally:
        demo_graph.query(rename, {"id": firm, "name": region}, write=True)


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


def test_models_show_baselines_curves_factors_and_a_map(visit, demo_graph):
    page, current = visit("models"), runs.current(demo_graph)
    for name, measures in current.metrics["baselines"].items():
        expect(page.get_by_role("row", name=re.compile(f"^{name} "))).to_contain_text(
            f"{measures['auc']:.3f}"
        )
    tab(page, "Curves and calibration")
    expect(page.locator(".vega-embed .role-legend")).to_have_count(4)
    tab(page, "Factor ranking")
    expect(page.locator(".vega-embed").first).to_contain_text(current.table("factors")["label"][0])
    button(page, "transd").click()
    tab(page, "Embedding map")
    page.locator(".vega-embed .role-mark path").last.click()
    expect(page).to_have_url(re.compile(r"/company\?firm=Company"))


def test_a_firm_has_an_indicator_tree(visit, demo_graph):
    trained = risk.train(demo_graph, "corptree", "rating", steps=4, folds=2, publish=False)
    page = visit("models", run=trained.id, tab="tree")
    expect(node(page, "Debt ratio")).to_be_visible()
    assert page.locator("g.link").count() == page.locator("g.node").count() - 1


def test_training_is_watched_to_its_end_and_browsing_never_loads_torch(visit, demo):
    page = visit("data", tab="train", model="logistic", task="rating")
    button(page, "Start training").click()
    expect(page.locator(".kg-output")).to_contain_text("Reading the graph")
    expect(page.get_by_text("has finished")).to_be_visible(timeout=300_000)
    page.get_by_role("link", name="Models").click()
    expect(links(page).first).to_have_text("logistic")
    assert not [found.path for found in psutil.Process(demo.pid).memory_maps() if "libtorch" in found.path]


def test_an_upload_is_previewed_and_loaded_and_its_names_stay_text(visit, demo_graph, tmp_path, watch):
    file, backed = tmp_path / "担保.csv", watch.issuers["name"][0]
    rows = {
        "担保方": [HOSTILE],
        "被担保方": [backed],
        "担保金额(万元)": [5000],
        "担保起始日": ["2024-01-02"],
        "<b>x</b>": ["?"],
    }
    pd.DataFrame(rows).to_csv(file, index=False)
    page = visit("data")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_role("row", name="被担保方")).to_contain_text("guaranteed")
    expect(page.get_by_role("row", name="<b>x</b>")).to_contain_text("(ignored)")
    expect(button(page, "Load into the graph")).to_be_disabled()
    page.get_by_text("Load beside it anyway").click()
    button(page, "Load into the graph").click()
    try:
        expect(page.get_by_role("row", name="GUARANTEES").get_by_role("cell").nth(1)).to_have_text("1")
        tab(page, "Files")
        expect(page.get_by_role("cell", name="担保.csv")).to_be_visible()
        tab(page, "Checks")
        findings = demo_graph.check()
        expect(page.get_by_text(findings[0].message if findings else "found nothing").first).to_be_visible()

        visit("company", find="样例", as_of=AS_OF)
        links(page).first.click()
        expect(page.locator("h1")).to_have_text(HOSTILE)
        button(page, "Its chains").click()
        expect(page.locator("h3.kg-subject")).to_have_text(HOSTILE)
        expect(node(page, HOSTILE)).to_be_visible()
        expect(page.locator("g.link text").first).to_have_text("Guaranteed ¥50m")
        expect(page.locator("img[src=x], .kg-heading strong, .kg-heading a")).to_have_count(0)
    finally:
        demo_graph.unload(file.name)


def test_a_file_that_cannot_be_read_says_where(visit, tmp_path):
    file = tmp_path / "defaults.csv"
    file.write_text("issuer,default_date\nAcme,2020-01-02\nZenith,soon\n")
    page = visit("data")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("defaults.csv, row 3, column default_date")
