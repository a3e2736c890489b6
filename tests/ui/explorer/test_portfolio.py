"""The portfolio's page shows what the Python calls give."""

import shutil

import pandas as pd
from playwright.sync_api import expect

from kg.formats import money, percent
from risk import reports
from tests.ui.explorer.browsing import button, download, idle, links, set_day, tab

FUND = "Pension Mandate"


def figures(result):
    names = ("total", "expected_loss", "var_99", "es_99", "provision")
    return [money(result.totals[name]) for name in names]


def test_losses_shares_maturities_and_scenarios(visit, demo_graph):
    page, result = visit("portfolio", fund=FUND), reports.portfolio(demo_graph, fund=FUND)
    expect(page.locator(".kg-tiles dd")).to_have_text(figures(result))
    chart = page.locator(".vega-embed")
    expect(chart.locator(".mark-rect path")).to_have_count(len(result.bands))
    expect(chart.locator(".role-legend-label")).to_contain_text(figures(result)[1:4])
    assert "By issuer" in pd.read_excel(download(page, "Whole workbook"), None, engine="calamine")

    tab(page, "By issuer")
    expect(links(page)).to_have_text(list(result.issuers["name"][:20]))
    expect(page.locator("td.percent").first).to_have_text(percent(result.issuers["es_99"][0] / result.es_99))
    tab(page, "By group")
    expect(links(page)).to_have_text(list(result.groups["name"][:20]))
    tab(page, "Maturities")
    running = result.positions[result.positions["maturity"] >= pd.Timestamp(result.as_of)]
    expect(page.locator("td.day").first).to_have_text(f"{running['maturity'].min():%Y-%m-%d}")

    tab(page, "Scenarios")
    expect(links(page)).to_have_text(list(result.costliest["name"][:15]))
    idle(page).get_by_role("combobox", name="Scenario").click()
    page.get_by_role("option", name="Our own scenario").click()
    page.get_by_role("textbox", name="Firm").fill("No such firm")
    page.keyboard.press("Enter")
    button(idle(page), "Run").click()
    expect(page.get_by_role("alert")).to_contain_text("No firm is called 'No such firm'")
    page.get_by_role("textbox", name="Firm").fill("")
    page.keyboard.press("Enter")
    idle(page).get_by_label("Times the rate of default").fill("3")
    page.keyboard.press("Enter")
    button(idle(page), "Run").click()
    stressed = reports.stress(demo_graph, {"worsen": {"times": 3}}, fund=FUND)
    amounts = [result.es_99, stressed.es_99, stressed.es_99 - result.es_99]
    row = page.get_by_role("row").filter(has=page.get_by_role("cell", name="99% expected shortfall"))
    expect(row.locator("td.money")).to_have_text(list(map(money, amounts)))
    expect(links(page)).to_have_text(list(stressed.hardest_hit()["name"][:10]))

    set_day(page, "2021-05-01")
    expect(page.get_by_text("No holdings were known on 2021-05-01.")).to_be_visible()


def test_limits_are_checked_once_the_net_assets_are_typed(visit, demo_graph):
    page = visit("portfolio", fund=FUND, tab="limits")
    expect(page.get_by_text("No limit is checked")).to_be_visible()
    box = idle(page).get_by_label("Net assets in yuan")
    try:
        box.fill("10")
        button(page, "Save").click()
        expect(page.get_by_role("alert")).to_contain_text("is too little for a fund")
        expect(box).to_have_value("10")
        box.fill("5亿")
        button(page, "Save").click()
        expect(page.get_by_text("Breaches of limits")).to_be_visible()
        limits = reports.limits(demo_graph, fund=FUND)
        assert set(limits["net_assets"]) == {5e8}
        expect(links(page)).to_have_text(list(limits["subject"][:15]))
        expect(page.get_by_text("Breached", exact=True)).to_have_count(sum(limits["breached"][:15]))
    finally:
        shutil.rmtree(demo_graph.home / "settings", ignore_errors=True)
