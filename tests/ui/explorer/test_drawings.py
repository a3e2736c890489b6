"""Drawings, the Default chains page and the named queries, on a few firms whose right figures are known."""

import json
from datetime import date
from itertools import combinations

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.kg.worlds import World
from tests.ui.explorer.browsing import button, download, idle, links, menu, node, run, set_day, tab

ENERGY, CITY = "远岚能源股份有限公司", "青禾市城市建设投资集团有限责任公司"
LATER = date(2024, 6, 1)

#: Each node's dot, and each text that shows, in pixels from the drawing's corner.
_SEEN = """svg => {
    const frame = svg.getBoundingClientRect();
    const box = (element) => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return [x - frame.x, y - frame.y, width, height];
    };
    const texts = [...svg.querySelectorAll("text")].filter((text) => text.getBoundingClientRect().width);
    return {
        frame: [frame.width, frame.height],
        places: Object.fromEntries([...svg.querySelectorAll("g.node")].map((node) => {
            const [x, y, width, height] = box(node.querySelector(".dot"));
            return [node.dataset.id, [Math.round(x + width / 2), Math.round(y + height / 2)]];
        })),
        names: texts.filter((text) => text.matches(".name")).map(box),
        captions: texts.filter((text) => text.closest(".link")).map((text) => text.textContent),
        leastFont: Math.min(
            ...texts.map((text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)
        ),
    };
}"""


def seen(page):
    # A hidden name shows under the mouse.
    page.mouse.move(0, 0)
    expect(page.locator("g.node").first).to_be_attached()
    return idle(page).locator("figure svg").evaluate(_SEEN)


def overlapping(boxes):
    """A text's box has some empty room above and below its letters."""
    return [
        (a, b)
        for a, b in combinations(boxes, 2)
        if a[0] < b[0] + b[2] and b[0] < a[0] + a[2] and a[1] + 2 < b[1] + b[3] and b[1] + 2 < a[1] + a[3]
    ]


def cells(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("cell", name=name, exact=True)).first


@pytest.fixture(scope="module")
def firms(demo_graph):
    world = World()
    earlier = json.dumps([["2022-01-01", str(LATER), {"amount": 2.8e9, "balance": None}]])
    bond = world.node(
        "Bond:T1.IB", amount=9e9, balance=1e9, coupon=4.5, history=earlier, known_from=date(2022, 1, 1)
    )
    world.link(ENERGY, "ISSUED", bond)
    world.link(CITY, "GUARANTEES", bond)
    world.link(CITY, "GUARANTEES", ENERGY, amount=4.94e9)
    world.link(CITY, "GUARANTEES", ENERGY, amount=3e7, currency="USD")
    world.link(CITY, "GUARANTEES", ENERGY, amount=6e9, until=date(2021, 1, 1))
    world.link(ENERGY, "GUARANTEES", CITY, amount=5e8)
    world.link("latecomer", "GUARANTEES", ENERGY, amount=1e8, known_from=LATER)
    world.link("dollar bank", "GUARANTEES", ENERGY, amount=8e8, currency="USD")
    # Two ways to `target`: by `near`, and a step longer by `far` and `middle`.
    for pair in ("near start", "far start", "middle far", "target middle", "target near"):
        supplier, customer = pair.split()
        world.link(supplier, "SUPPLIES", customer, amount=1e6)
    world.write(demo_graph)
    yield
    demo_graph.store.write(
        "MATCH (n:CreditGraph) WHERE n.uid IN $uids DETACH DELETE n", uids=list(world.nodes)
    )


def test_300_names_can_be_read_and_a_click_keeps_the_zoom_and_the_places(visit):
    page = visit("cypher", q="MATCH p = (:Company)-[:GUARANTEES|OWNS|SUPPLIES]->(:Company) RETURN p")
    whole = seen(page)
    count, (width, height) = len(whole["places"]), whole["frame"]
    assert count >= 250
    assert all(0 < x < width and 0 < y < height for x, y in whole["places"].values())
    assert len(whole["names"]) > 0.6 * count
    assert (whole["leastFont"] >= 11, overlapping(whole["names"])) == (True, [])

    steps = page.evaluate("history.length")
    for _ in range(4):
        button(page, "Zoom in").click()
    frame = page.locator("figure svg").bounding_box()
    page.mouse.move(frame["x"] + 300, frame["y"] + 60)
    page.mouse.down()
    page.mouse.move(frame["x"] + 380, frame["y"] + 100, steps=3)
    page.mouse.up()
    zoomed = seen(page)
    assert (len(zoomed["names"]), overlapping(zoomed["names"])) == (count, [])
    assert page.evaluate("history.length") == steps
    assert "open=" not in page.url

    central = min(zoomed["places"], key=lambda uid: abs(complex(*zoomed["places"][uid]) - (470 + 400j)))
    page.locator(f'g.node[data-id="{central}"] .dot').click()
    expect(page.locator("g.node.selected")).to_have_attribute("data-id", central)
    opened = seen(page)["places"]
    assert opened.items() > zoomed["places"].items()
    added = [complex(*opened[uid]) for uid in opened.keys() - zoomed["places"].keys()]
    assert min(abs(point - complex(*opened[central])) for point in added) < 450

    page.get_by_role("radio", name="中文").click()
    expect(page.locator("figure nav")).to_contain_text("适应窗口")
    assert seen(page)["places"] == opened
    page.reload()
    assert seen(page)["places"] == opened
    button(page, "适应窗口").click()
    menu(page, "违约链")
    expect(page.locator("g.node")).to_have_count(0)
    for _ in range(3):
        idle(page).go_back()
    expect(page.locator("g.node")).to_have_count(count)
    assert seen(page)["places"] == zoomed["places"]


def test_a_deep_chain_can_be_read_and_a_click_takes_it_further(visit, tied):
    far = tied.exposed[-1]
    near = next(party for party in tied.exposed if party.uid == far.path[-1].start)
    page = visit("chains", firm=tied.origin.name)
    expect(page.locator(".kg-tiles dd").first).to_have_text(str(sum(p.hops < 3 for p in tied.exposed)))
    before = seen(page)
    assert far.uid not in before["places"]
    node(page, near.name).click()
    expect(node(page, far.name)).to_be_visible()
    expect(page.locator("dd", has_text=f"{near.name} {near.path[-1].meaning}")).to_be_visible()
    assert seen(page)["places"].items() > before["places"].items()

    page.get_by_role("radio", name="5", exact=True).click()
    expect(page.locator("g.node.selected")).to_have_count(0)
    for width in (1280, 420):
        page.set_viewport_size({"width": width, "height": 860})
        deep = seen(page)
        assert len(deep["names"]) == len(deep["places"]) > len(before["places"])
        assert (deep["leastFont"] >= 11, overlapping(deep["names"])) == (True, [])


def test_a_hub_folds_and_unfolds_in_place(visit, demo_graph):
    busiest = "MATCH (c)-[:UNDERWROTE]->() RETURN c.name, count(*) AS bonds ORDER BY bonds DESC"
    name, bonds = demo_graph.ask(busiest).rows[0]
    page = visit("company", firm=name, tab="neighbourhood")
    folded = seen(page)
    assert len(folded["names"]) == len(folded["places"])
    node(page, f"+{bonds - 6} more").click()
    expect(node(page, f"+{bonds - 24} more")).to_be_visible()
    expect(page.locator('g.node[data-id^="Bond:"]')).to_have_count(24)
    assert seen(page)["places"].items() > folded["places"].items()


def test_every_link_of_a_chain_is_summed_with_its_right_role(visit, firms):
    page = visit("chains", firm=f"Company:{ENERGY}", as_of="2023-05-01")
    drawn = ["Guaranteed ¥500m", "Guarantor USD 800m", "Guarantor ¥7.74bn + USD 30m (3)"]
    assert sorted(seen(page)["captions"]) == drawn
    row = [CITY, "1", "Guarantor", ENERGY, "3", "¥7.74bn", "USD 30m", "Guaranteed ¥500m"]
    expect(cells(page, CITY).get_by_role("cell")).to_have_text(row)
    tab(page, "Every link")
    expect(links(page)).to_have_count(5)
    saved = pd.read_csv(download(page, "CSV"))
    assert saved.filter(like="Amount").iloc[:, 0].sum() == 4.94e9 + 2.8e9 + 5e8

    page.get_by_role("radio", name="It is exposed to").click()
    node(page, "dollar bank").click()
    expect(
        page.locator("dd", has_text=f"If dollar bank defaults, {ENERGY} loses its guarantor")
    ).to_be_visible()
    assert sorted(seen(page)["captions"]) == drawn


def test_routes_are_the_shortest_in_any_order_of_opening(visit, firms):
    page = visit("chains", firm="Company:start", depth=1)
    for order in (["far", "middle"], ["near", "far", "middle"]):
        for name in order:
            node(page, name).click()
            expect(page.locator("h3.kg-subject")).to_have_text(name)
        row = idle(page).get_by_role("row").filter(has=page.locator("td.link", has_text="target"))
        expect(row.get_by_role("cell")).to_have_text(
            ["target", "2", "Supplier", "near", "¥1m", "Supplier ¥1m (middle)"]
        )
        button(page, "Close what I opened").click()
        expect(page.locator("g.node")).to_have_count(3)


def test_a_firm_that_only_supplies_and_one_not_yet_known(visit, firms, demo_graph):
    page = visit("chains", firm="Company:target")
    expect(
        page.get_by_text("would hit nobody by the ties in force. It is exposed to middle; near.")
    ).to_be_visible()
    button(page, "Turn the direction").click()
    expect(cells(page, "near")).to_contain_text("Customer")

    dated = (
        "MATCH (c:Company) RETURN c.uid, toString(c.known_from - duration('P1D')) ORDER BY c.known_from DESC"
    )
    uid, day_before = demo_graph.ask(dated).rows[0]
    visit("chains", firm=uid, as_of=day_before)
    expect(page.get_by_role("alert")).to_contain_text(f"not known on {day_before}")
    expect(page.get_by_role("searchbox", name="Find a firm")).to_be_visible()
    button(page, "Latest").click()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_drawing_sums_only_what_is_in_force_and_its_panel_knows_nothing_later(visit, firms):
    page = visit("cypher", as_of="2023-05-01")
    run(page, f"MATCH (c {{name: '{ENERGY}'}})-[g:GUARANTEES]-({{name: '{CITY}'}}) RETURN g")
    expect(page.get_by_text("$as_of stands for 2023-05-01")).to_be_visible()
    expect(page.locator("g.link")).to_have_count(3)
    expect(page.locator("g.link.faint title")).to_contain_text("¥6bn")
    for _ in range(2):
        button(page, "Zoom in").click()
    captions = {caption.removeprefix("guarantees ") for caption in seen(page)["captions"]}
    assert captions == {"not in force", "¥4.94bn + USD 30m (2)", "¥500m"}
    button(page, "Fit to view").click()

    node(page, ENERGY).click()
    node(page, "T1.IB").click()
    expect(page.locator(".kg-details > *")).to_have_text(["Amount", "¥2.8bn", "Coupon", "4.50%"])
    expect(node(page, "latecomer")).to_have_count(0)
    set_day(page, LATER)
    expect(page.locator(".kg-details > *")).to_have_text(
        ["Amount", "¥9bn", "Balance", "¥1bn", "Coupon", "4.50%"]
    )
    expect(node(page, "latecomer")).to_be_attached()


def test_a_named_chain_has_its_roles_and_currencies_and_says_that_it_is_cut(visit, firms):
    page = visit("cypher", mode="named", name="upstream_chain", view="table", as_of="2023-05-01")
    expect(page.get_by_text("Fill in “Firm”")).to_be_visible()
    page.get_by_role("textbox", name="Firm").fill(f"Company:{ENERGY}")
    page.keyboard.press("Enter")
    headings = ["Hops", "Name", "Role", "Through", "Number of links", "Amount", "Currency"]
    expect(page.get_by_role("columnheader")).to_have_text(headings)
    row = ["1", "dollar bank", "guarantor", ENERGY, "1", "USD 800m", "USD"]
    expect(cells(page, "dollar bank").get_by_role("cell")).to_have_text(row)
    page.get_by_role("radio", name="Chart").click()
    expect(page.locator(".vega-embed")).to_contain_text("¥500m")
    expect(page.locator(".vega-embed")).not_to_contain_text("dollar bank")

    limit = page.get_by_role("textbox", name="Limit")
    limit.fill("one")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Limit must be a whole number")
    expect(limit).to_have_value("one")
    limit.fill("1")
    page.keyboard.press("Enter")
    expect(page.get_by_text("This result is cut: only the nearest 1 parties")).to_be_visible()

    visit(
        "cypher",
        mode="named",
        name="default_chain",
        view="table",
        firm=f"Company:{CITY}",
        kinds="Guaranteed",
        lang="zh",
    )
    expect(cells(page, "被担保人")).to_contain_text("139亿元USD 3,000万")
