"""A firm's page: its figures are the reports', and none is later than the date."""

import re
from datetime import date, timedelta
from pathlib import Path

import docx
import pandas as pd
from playwright.sync_api import expect

from kg import formats
from kg.sample import AS_OF
from kg.views.events import events
from kg.views.holdings import holdings
from kg.views.spreads import spreads
from risk.embedding import similar
from risk.reports.altman import altman_list
from risk.reports.profiles import profiles
from tests.ui.explorer.browsing import HOSTILE, button, download, idle, links, node, set_day, tab

PAST = date(2023, 5, 1)


def tile(page, label):
    return page.locator(".kg-tiles div").filter(has=page.locator("dt", has_text=label))


def test_a_scored_firm_on_each_of_its_tabs(visit, watch, demo_graph):
    snapshot = demo_graph.snapshot(AS_OF)
    news, market = events(snapshot), spreads(snapshot)
    flagged = watch.watched.dropna(subset="flag_text")
    firm = flagged[flagged["id"].isin(news["id"]) & flagged["id"].isin(market.index)].iloc[0]
    page = visit("company", firm=f"Company:{firm['id']}")
    expect(tile(page, f"PD · {AS_OF}").locator("dd")).to_have_text(formats.probability(firm["pd"]))
    expect(tile(page, "Implied rating").locator("dd")).to_have_text(firm["implied_rating"])
    expect(page.get_by_role("alert")).to_contain_text(re.split(r"; | \(and ", firm["flag_text"])[0])
    expect(page.locator("td.prose").first).to_contain_text(firm["reason_1"])
    curve = [formats.probability(firm[name]) for name in ("pd_6m", "pd", "pd_24m", "pd_36m", "pd_60m")]
    expect(page.locator(".vega-embed").first.locator(".mark-text.role-mark text")).to_contain_text(curve)
    expect(links(page)).to_have_text([row["name"] for row in similar(demo_graph, firm["name"], 6)])

    tab(page, "Indicators")
    ratio = "MATCH (:Company {id: $id})--(s:Statement) RETURN s.debt_ratio ORDER BY s.period_end DESC"
    latest = demo_graph.ask(ratio, {"id": firm["id"]}).rows[0][0]
    expect(page.get_by_role("row", name="Debt ratio")).to_contain_text(formats.percent(latest))
    button(page, "Quick ratio").click()
    expect(page.locator("h3.kg-subject")).to_have_text("Quick ratio")

    tab(page, "Bonds")
    codes = demo_graph.ask("MATCH (:Company {id: $id})-[:ISSUED]->(b) RETURN b.code", {"id": firm["id"]}).rows
    expect(page.get_by_role("cell", name=re.compile(r"^G\d{6}"))).to_have_count(len(codes))
    tab(page, "Spread")
    expect(page.get_by_text(f"Its spread was {market['spread'][firm['id']]:,.0f} bp")).to_be_visible()
    expect(page.locator(".vega-embed .mark-line")).to_be_visible()
    tab(page, "Events")
    for story in news[news["id"] == firm["id"]].itertuples():
        expect(page.get_by_role("row", name=formats.day(story.date)).first).to_be_visible()
    tab(page, "Neighbourhood")
    expect(node(page, firm["name"])).to_be_visible()

    tab(page, "Explanation")
    expect(page.get_by_text("Past cases like it")).to_be_visible()
    assert firm["name"] in Path(download(page, "Printable page")).read_text(encoding="utf-8")
    with Path(download(page, "Memo")).open("rb") as file:
        memo = " ".join(paragraph.text for paragraph in docx.Document(file).paragraphs)
    assert f"The model's PD is {formats.probability(firm['pd'])}" in memo


def test_a_reason_and_the_indicators_give_one_median_of_the_peers(visit, watch):
    reasons = watch.reasons.query("factor == 'debt_ratio'")
    reason = reasons[reasons["text"].str.contains("debt ratio stood at")].iloc[0]
    page = visit("company", firm=f"Company:{reason['id']}")
    expect(page.get_by_role("cell", name="debt ratio stood at")).to_contain_text(f"(peers {reason['peers']})")
    tab(page, "Indicators")
    figures = page.get_by_role("row", name="Debt ratio").locator("td.figure")
    expect(figures).to_have_text([reason["value"], reason["peers"]])


def test_a_past_date_has_no_later_grade_score_or_embedding(visit, watch, demo_graph):
    then, now = (profiles(demo_graph.snapshot(day)) for day in (PAST, AS_OF))
    regraded = then["rating"].notna() & (then["rating"] != now["rating"].reindex(then.index))
    firm = next(iter(then.index[regraded & then.index.isin(watch.issuers["id"])]))
    page = visit("company", firm=f"Company:{firm}")
    expect(page.get_by_role("columnheader", name="Likeness")).to_be_visible()
    set_day(page, PAST)
    expect(page.get_by_text("It had no embedding by this date")).to_be_visible()
    expect(tile(idle(page), "Agency rating").locator("dd")).to_have_text(then["rating"][firm])
    expect(links(page)).to_have_count(6)
    shared = " ".join(page.locator("td.note").all_inner_texts())
    assert set(re.findall(r"rated ([A-D+-]+)", shared)) <= {then["rating"][firm]}
    assert not any(run in shared for run in ("transd", watch.run.id))
    for gone in ("Likeness", "PD over time", "PD by horizon"):
        expect(page.get_by_text(gone)).to_have_count(0)
    for name in ("Overview", "Indicators", "Spread", "Events", "Our notes", "Explanation"):
        tab(page, name)
        text = idle(page).get_by_role("tabpanel", name=name).inner_text()
        assert max(re.findall(r"\d{4}-\d\d-\d\d", text), default="") <= str(PAST), name

    set_day(page, "1980-01-01")
    expect(page.get_by_role("alert")).to_contain_text("was not known on 1980-01-01")
    set_day(page, AS_OF)
    expect(page.locator("h1")).to_have_text(now["name"][firm])


def test_a_defaulted_firm_and_a_matured_position_get_true_words(visit, demo_graph):
    snapshot = demo_graph.snapshot(AS_OF)
    firms, held = profiles(snapshot), holdings(snapshot)
    ahead = """MATCH (c:Company)-[:ISSUED]->(b)-[:DEFAULTED]->() WHERE b.maturity > $day
        RETURN c.id, min(b.maturity) ORDER BY c.id"""
    failed, due = demo_graph.ask(ahead, {"day": AS_OF}).rows[0]
    page = visit("company", firm=f"Company:{failed}")
    expect(tile(page, "In default since").locator("dd")).to_have_text(formats.day(firms["defaulted"][failed]))
    expect(tile(page, "Bonds in default")).to_contain_text("¥")
    expect(page.locator(".kg-tiles")).not_to_contain_text(str(due))
    expect(tile(page, "PD")).to_have_count(0)

    living = held[held["id"].isin(firms.index[firms["defaulted"].isna()])]
    first = living.loc[living["maturity"].idxmin()]
    day = max(AS_OF, first["maturity"].date() + timedelta(days=1))
    own = living[(living["id"] == first["id"]) & (living["maturity"] < pd.Timestamp(day))]
    visit("company", firm=f"Company:{first['id']}", as_of=day)
    words = f"{formats.money(own['amount'].sum())} of it matured by {formats.day(own['maturity'].max())}"
    expect(tile(page, "We hold")).to_contain_text(words)


def test_with_no_run_it_has_altmans_z(visit, demo_graph, tmp_path):
    firm = profiles(demo_graph.snapshot(PAST)).dropna(subset="net_assets").query("defaulted.isna()").index[0]
    accounts = {"company": [firm], "period_end": ["2022-12-31"], "published": ["2023-04-01"]}
    accounts |= {"working capital": [1e8], "retained earnings": [2e8]}
    pd.DataFrame(accounts).to_csv(file := tmp_path / "more accounts.csv", index=False)
    demo_graph.load(file, as_of=AS_OF)
    try:
        (row,) = altman_list(demo_graph, PAST).issuers.itertuples()
        page = visit("company", firm=f"Company:{firm}", as_of=PAST)
        expect(tile(page, "Altman")).to_contain_text(f"{row.altman_z:.2f}{row.zone} zone")
        expect(page.get_by_text(formats.percent(row.equity_to_liabilities), exact=True)).to_be_visible()
    finally:
        demo_graph.unload(file.name)


def test_an_override_is_written_on_the_page_and_stands_beside_the_model(visit, watch, demo_graph):
    firm = watch.issuers.iloc[-1]
    page = idle(visit("company", firm=f"Company:{firm['id']}", tab="notes"))
    try:
        page.get_by_label("Note, or reason").fill(HOSTILE)
        page.get_by_label("Our 12-month PD").fill("5")
        page.get_by_label("Until").fill("2999-01-01")
        page.get_by_label("Author").fill("王芳")
        button(page, "Save").click()
        expect(page.get_by_role("alert")).to_contain_text("A PD of 5 is unclear")
        page.get_by_role("radio", name="中文").click()
        expect(page.get_by_label("备注或调整理由")).to_have_value(HOSTILE)
        tab(page, "债券")
        tab(idle(page), "分析师备注")
        expect(page.get_by_label("记录人")).to_have_value("王芳")
        idle(page).get_by_label("12 个月违约概率").fill("5%")
        button(page, "保存").dblclick()
        expect(page.locator("td.prose")).to_have_text(HOSTILE)
        expect(page.get_by_label("备注或调整理由")).to_have_value("")
        (note,) = demo_graph.notes(firm["name"]).itertuples()
        assert (note.text, note.pd, note.author, note.until.year) == (HOSTILE, 0.05, "王芳", 2999)

        page.get_by_role("radio", name="EN").click()
        both = [formats.probability(firm["pd"]), "5.00%"]
        expect(page.locator(".kg-tiles dd")).to_contain_text(both)
        tab(page, "Overview")
        expect(page.locator(".vega-embed").first).to_contain_text("Our override")
        tab(page, "Our notes")
        idle(page).get_by_label("Note, or reason").fill("The pledge was released")
        button(page, "End the override").click()
        expect(page.get_by_role("cell", name="override ended")).to_be_visible()
        expect(tile(page, "Our override")).to_have_count(0)
    finally:
        demo_graph.query("MATCH (note:Note {firm: $id}) DELETE note", {"id": firm["id"]}, write=True)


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
