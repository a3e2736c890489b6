"""The first page: the digest of what we hold."""

import shutil
from datetime import timedelta
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import expect

from kg.dates import months_later
from kg.sample import AS_OF
from risk import daily, reports, runs
from tests.ui.explorer.browsing import HOSTILE, button, download, idle, links, set_day
from tests.ui.explorer.choosing import pick


def stories(page):
    return page.locator("span.story")


def told(digest, most=25):
    return [item["text"] for subject in digest.subjects(most) for item in subject["items"]]


def test_it_is_the_digest_for_the_days_and_the_fund_that_are_chosen(visit, demo_graph, watch):
    page, week = visit(), reports.changes(demo_graph, AS_OF - timedelta(weeks=1))
    assert len(week) > 0
    expect(stories(page)).to_have_text(told(week))
    expect(page.locator(".kg-tiles dd")).to_have_text(list(map(str, week.by_gravity()["items"])))
    expect(links(page).first).to_have_text(watch.watched.dropna(subset="holding")["name"].iloc[0])

    page.get_by_role("radio", name="A month").click()
    month = reports.changes(demo_graph, months_later(AS_OF, -1))
    expect(stories(page)).to_have_text(told(month))
    button(page, "Show more").click()
    expect(stories(page)).to_have_text(told(month, 50))

    pick(page, "Fund", "Pension Mandate")
    digest = reports.changes(demo_graph, month.since, "Pension Mandate")
    expect(page.locator(".kg-heading p")).to_have_text(digest.scope())
    expect(stories(page)).to_have_text(told(digest, 50))
    assert digest.scope() in Path(download(page, "Page to mail")).read_text(encoding="utf-8")
    cells = pd.read_excel(download(page, "Excel"), "Changes", header=None, engine="calamine")
    assert set(digest.items["text"]) <= set(cells.to_numpy().ravel())

    page.locator("article").first.click()
    expect(page.locator("h1")).to_have_text(digest.items["name"][0])
    page.go_back()
    expect(stories(page)).to_have_text(told(digest, 50))


def test_a_quiet_day_a_wrong_day_and_a_day_with_no_holdings_or_run(visit, demo_graph):
    page = visit(since="2030-01-01")
    expect(page.get_by_role("alert")).to_contain_text(f"Choose a day up to {AS_OF}")
    page.get_by_label("Or after the day").fill(str(AS_OF))
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing has changed.")).to_be_visible()
    expect(links(page).first).to_be_visible()

    page.get_by_role("radio", name="A week").click()
    set_day(idle(page), "2021-05-01")
    expect(stories(page)).to_have_text(told(reports.changes(demo_graph, "2021-04-24", as_of="2021-05-01")))
    for text in ("so this is about all issuers", "No model had been trained by 2021-05-01"):
        expect(page.get_by_text(text)).to_be_visible()


def test_new_facts_show_at_once_and_a_button_scores_them(visit, demo, demo_graph, watch):
    firm, current = watch.issuers.dropna(subset="holding")["name"].iloc[-1], runs.current(demo_graph)
    later = AS_OF + timedelta(days=1)
    news = pd.DataFrame({"company": [firm], "date": [str(later)], "headline": [f"账户被冻结 {HOSTILE}"]})
    news.to_csv(file := demo.home / "news of a morning.csv", index=False)
    demo_graph.load(file, as_of=later)
    try:
        page = visit()
        expect(page.get_by_text(f"The newest facts, of {later}, have not been scored")).to_be_visible()
        expect(stories(page).first).to_contain_text("**样例** [a](b)")
        expect(page.locator("img[src=x]")).to_have_count(0)
        button(page, "Score the day").click()
        expect(page.locator("th", has_text=str(later))).to_be_visible(timeout=300_000)
        expect(button(page, "Score the day")).to_have_count(0)
        assert [entry.day for entry in daily.entries(demo.home)] == [later]
        expect(stories(page)).to_have_text(told(reports.changes(demo_graph)))
        assert not [found for found in psutil.Process(demo.pid).memory_maps() if "libtorch" in found.path]
    finally:
        demo_graph.unload(file.name)
        shutil.rmtree(demo.home / "runs" / "daily", ignore_errors=True)
        runs.publish(demo_graph, current)
