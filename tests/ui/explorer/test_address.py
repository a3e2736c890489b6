"""The address is the state: Back, Forward, reload, the language, the one date, and errors."""

import re

import pandas as pd
from playwright.sync_api import expect

from kg.sample import AS_OF
from risk import runs
from tests.ui.explorer.browsing import button, day_box, idle, links, menu, set_day, tab


def steps(page):
    return idle(page).evaluate("history.length")


def test_each_action_is_one_step_and_back_returns_to_the_view_that_was_left(visit, watch, demo):
    page = visit("watchlist")
    start, issuers = steps(page), watch.issuers
    page.get_by_label("Filter by name").press_sequentially("ol")
    expect(page).to_have_url(re.compile("name=ol$"))
    page.get_by_label("Filter by name").press_sequentially("d")
    found = issuers[issuers["name"].str.contains("old", case=False)]
    expect(page).to_have_url(re.compile("name=old$"))
    button(idle(page), "Issuer").click()
    names = sorted(found["name"], key=str.casefold)
    expect(links(page)).to_have_text(names[:20])
    button(page, "Next page").click()
    expect(links(page)).to_have_text(names[20:40])
    left = f"{demo.url}/watchlist?name=old&issuers_sort=name&issuers_page=2"
    expect(page).to_have_url(left)

    links(page).first.click()
    expect(page.locator("h1")).to_have_text(names[20])
    tab(page, "Bonds")
    expect(page).to_have_url(re.compile(r"/company\?firm=[^&]+&tab=bonds$"))
    assert steps(page) == start + 5
    page.go_back()
    expect(page.get_by_role("tab", name="Overview")).to_have_attribute("aria-selected", "true")
    page.go_back()
    expect(links(page)).to_have_text(names[20:40])
    expect(page).to_have_url(left)
    expect(page.get_by_label("Filter by name")).to_have_value("old")
    page.go_forward()
    expect(page.locator("h1")).to_have_text(names[20])
    page.go_back()
    page.reload()
    expect(links(page)).to_have_text(names[20:40])

    page.get_by_role("radio", name="中文").click()
    expect(page.get_by_label("按名称筛选")).to_have_value("old")
    expect(links(page)).to_have_text(names[20:40])
    page.get_by_label("按名称筛选").fill("")
    expect(page).to_have_url(f"{demo.url}/watchlist?issuers_sort=name&lang=zh")
    menu(page, "模型")
    expect(page.locator("h1")).to_have_text("模型")
    expect(page).to_have_url(f"{demo.url}/models?lang=zh")
    page.go_back()
    expect(links(page)).to_have_text(sorted(issuers["name"], key=str.casefold)[:20])


def test_the_date_applies_on_enter_shows_everywhere_and_a_bad_one_is_refused(visit, watch):
    page = visit("watchlist", as_of="soon")
    expect(page.get_by_role("alert")).to_contain_text("'soon' is not a date")
    expect(day_box(page)).to_have_value(str(AS_OF))
    button(page, "Dismiss").click()
    expect(page.get_by_role("alert")).to_have_count(0)

    set_day(page, "2020年5月1日")
    expect(page.get_by_text("No model had scored the issuers by 2020-05-01")).to_be_visible()
    expect(links(page)).to_have_count(0)
    set_day(page, "2020-02-30")
    expect(page.get_by_role("alert")).to_contain_text("'2020-02-30' is not a date")
    expect(day_box(page)).to_have_value("2020-05-01")
    menu(page, "Cypher")
    expect(page).to_have_url(re.compile(r"/cypher\?as_of=2020-05-01$"))
    expect(page.get_by_role("textbox", name="Cypher")).to_be_visible()
    expect(day_box(page)).to_have_value("2020-05-01")
    button(page, "Latest").click()
    expect(day_box(page)).to_have_value(str(AS_OF))


def test_an_error_leaves_the_controls_that_mend_it(visit, watch):
    name = watch.issuers["name"][0]
    page = visit("company", firm=f"Company:{watch.issuers['id'][0]}", as_of="1980-01-01")
    expect(page.get_by_role("alert")).to_contain_text("was not known on 1980-01-01")
    expect(page.get_by_role("searchbox")).to_be_visible()
    set_day(page, AS_OF)
    expect(page.locator("h1")).to_have_text(name)
    visit("chains", firm=name[:-1])
    expect(page.get_by_role("alert")).to_contain_text(f"Did you mean: {name}")
    page.get_by_role("searchbox").fill(name)
    expect(links(page).first).to_have_text(name)


def test_scores_older_than_the_facts_have_their_date_until_the_day_is_scored(visit, watch, demo_graph):
    later, before = "2025-05-20", runs.list_runs(demo_graph.home)
    stale = f"These PDs are of {AS_OF}, and are out of date for {later}"
    page = visit("company", as_of=later)
    expect(page.locator("th.risk")).to_have_text(f"PD {AS_OF}")
    links(page).first.click()
    expect(page.locator(".kg-tiles").first).to_contain_text(str(AS_OF))
    expect(page.get_by_text(stale)).to_be_visible()
    for name in ("Default chains", "Watch-list"):
        menu(page, name)
        expect(page.locator("h1")).to_have_text(name)
        expect(idle(page).get_by_text(stale)).to_be_visible()
    button(page, "Score again").click()
    expect(page.get_by_text(f"on what was known on {later}")).to_be_visible(timeout=300_000)
    expect(page.get_by_text("out of date")).to_have_count(0)
    assert runs.list_runs(demo_graph.home) == before


def test_the_bar_and_the_search_box_fit_a_laptop_and_a_phone(visit, watch):
    page = visit("company", firm=watch.issuers["name"][0])
    expect(page.locator(".kg-tiles").first).to_be_visible()
    page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 300)")
    expect(day_box(page)).to_be_in_viewport()
    page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")
    for width in (1280, 420):
        page.set_viewport_size({"width": width, "height": 860})
        controls = page.locator(".st-key-bar").locator("a, [role=radio]").all()
        for control in (*controls, day_box(page), page.get_by_role("searchbox")):
            expect(control).to_be_in_viewport(ratio=0.99)
        assert page.get_by_role("searchbox").bounding_box()["width"] > 200


def test_a_firm_is_found_by_a_bond_and_by_its_former_chinese_name(visit, demo_graph, tmp_path):
    old, new, file = "样例钢铁（集团）有限公司", "样例新材料股份有限公司", tmp_path / "更名.csv"
    name, code = demo_graph.ask("MATCH (c)-[:ISSUED]->(b) RETURN c.name, b.code ORDER BY b.code").rows[0]
    page = visit("company", lang="zh")
    search = page.get_by_role("searchbox")
    search.fill(code)
    page.get_by_role("row", name=code).click()
    expect(page.locator("h1")).to_have_text(name)
    page.go_back()
    expect(page.get_by_role("row", name=code)).to_be_visible()

    pd.DataFrame({"公司名称": [new], "曾用名": [old], "省份": ["河北"]}).to_csv(
        file, index=False, encoding="gbk"
    )
    demo_graph.load(file, as_of=AS_OF)
    try:
        search.fill("钢铁(集团)")
        expect(page.get_by_role("row", name=new)).to_contain_text("样例钢铁")
        page.get_by_role("row", name=new).click()
        expect(page.locator("h1")).to_have_text(new)
        page.reload()
        expect(page.locator("h1")).to_have_text(new)
        expect(visit("company", firm=old).locator("h1")).to_have_text(new)
    finally:
        demo_graph.unload(file.name)
