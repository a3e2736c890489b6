"""The watch-list page."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from kg import formats
from kg.sample import AS_OF
from kg.views.holdings import holdings
from tests.ui.explorer.browsing import download, links, tab


def sort_by(page, heading):
    page.locator("th").get_by_role("button", name=heading).click()


def test_one_fund_sorted_and_filtered_is_what_the_files_have(visit, watch, demo_graph):
    page, issuers = visit("watchlist"), watch.issuers
    expect(links(page)).to_have_text(list(issuers["name"][:20]))
    expect(page.locator(".kg-tag")).to_be_visible()
    expect(page.locator("td.risk").first).to_have_text(formats.probability(issuers["pd"][0]))
    expect(page.locator("td.grade").first).to_have_text(issuers["implied_rating"][0])
    expect(page.locator("th.risk").first).to_have_text(f"PD {AS_OF}")

    fund = "Steady Income Fund"
    held = holdings(demo_graph.snapshot()).query("fund == @fund").groupby("id")["amount"].sum()
    ours = issuers.assign(own=issuers["id"].map(held)).dropna(subset="own")
    assert (ours["own"] < ours["holding"]).any()
    page.get_by_role("combobox", name="Fund").click()
    page.get_by_role("option", name=fund).click()
    expect(links(page)).to_have_text(list(ours["name"][:20]))
    expect(page.locator(".kg-tiles")).to_contain_text(f"of {formats.money(ours['own'].sum())} scored")
    sort_by(page, "We hold")
    page.get_by_label("Filter by name").fill("o")
    ours = ours[ours["name"].str.contains("o", case=False)].sort_values("own", ascending=False, kind="stable")
    expect(links(page)).to_have_text(list(ours["name"][:20]))

    saved = pd.read_csv(download(page, "CSV"))
    headings = [text.strip() for text in page.locator("th").all_text_contents()]
    assert [heading.removesuffix(" (¥)") for heading in saved] == headings
    assert list(saved["Issuer"]) == list(ours["name"])
    assert list(saved["We hold (¥)"]) == list(ours["own"])
    assert list(saved["Change, pts"]) == pytest.approx(list(100 * ours["change"]), nan_ok=True)
    whole = pd.read_excel(download(page, "All lists"), sheet_name=None, engine="openpyxl")
    assert fund in whole["Summary"].columns[0]
    assert whole["Watch-list"]["holding (¥)"].sum() == held[held.index.isin(issuers["id"])].sum()

    page.get_by_role("radio", name="中文").click()
    expect(page.locator("h1")).to_have_text("观察名单")
    book = pd.read_excel(download(page, "Excel"), engine="openpyxl")
    assert list(book["发行人"]) == list(ours["name"])
    assert list(book[f"违约概率 {AS_OF}"]) == pytest.approx(list(ours["pd"]))


def test_ratings_sort_by_the_scale_and_flags_movers_and_overrides_show(visit, watch, demo_graph):
    page, issuers = visit("watchlist", issuers_sort="implied_rating"), watch.issuers
    expect(page.locator("td.grade").first).to_have_text("AAA")
    implied = pd.read_csv(download(page, "CSV"))["Implied"].drop_duplicates()
    assert [grade for grade in implied if grade in ("AAA", "AA+", "AA", "AA-", "A+")] == [
        *("AAA", "AA+", "AA", "AA-", "A+")
    ]
    tab(page, "Biggest movers")
    expect(links(page).first).to_have_text(issuers.set_index("name")["change"].abs().idxmax())
    tab(page, "On watch")
    expect(links(page)).to_have_text(list(watch.watched["name"][:20]))
    expect(page.locator(".kg-tiles")).to_contain_text(f"range {watch.outlook.low} to {watch.outlook.high}")
    page.get_by_text("Only with a flag").click()
    flags = watch.watched["flag_text"].dropna()
    expect(page.locator("td.note")).to_have_text([f"⚑ {flag}" for flag in flags[:20]])

    firm = watch.watched["name"][flags.index[0]]
    note = demo_graph.note(firm, "=Sold its plant", pd=0.4321, author="Wen", as_of=AS_OF, until="2999-01-01")
    try:
        tab(page, "Overrides")
        for shown in ("43.21%", "Wen", "2999-01-01", "=Sold its plant"):
            expect(page.get_by_role("row", name=firm)).to_contain_text(shown)
        assert "'=Sold its plant" in list(pd.read_csv(download(page, "CSV"))["Reason"])
        tab(page, "All issuers")
        expect(page.get_by_role("columnheader", name="Our PD")).to_be_visible()
        expect(page.get_by_role("row", name=firm).first).to_contain_text("43.21%")
    finally:
        demo_graph.query("MATCH (note:Note {id: $id}) DELETE note", {"id": note["note"]}, write=True)
