"""The Models page: runs, what can be done with them, and the back-test."""

import re
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

import risk
from kg import formats
from kg.errors import InputError
from kg.language import speaking, t
from risk import runs
from risk.reports import backtest_files
from tests.ui.explorer.browsing import button, download, idle, node, set_day, tab
from tests.ui.explorer.choosing import pick


def test_models_show_baselines_curves_factors_and_a_map(visit, demo_graph):
    page, current = visit("models"), runs.current(demo_graph)
    for name, measures in current.metrics["baselines"].items():
        expect(page.get_by_role("row", name=f"Baseline: {name} ")).to_contain_text(f"{measures['auc']:.3f}")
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


def test_twin_runs_are_named_apart_and_one_is_made_current_or_deleted(visit, demo_graph, cli):
    first = runs.current(demo_graph)
    twin = runs.save(
        demo_graph.home, first, {}, lambda to: shutil.copytree(first.folder, to, dirs_exist_ok=True)
    )
    title = f"{first.model} · {first.as_of}"
    try:
        page = visit("models")
        expect(page.locator("h3.kg-subject")).to_have_text(title)
        expect(button(page, "Delete this run")).to_have_count(0)
        button(page, f"{title} #2").click()
        button(page, "Make it current").click()
        expect(page.get_by_role("row", name=f"{title} #2")).to_contain_text("Current")
        assert runs.current(demo_graph) == twin
        with pytest.raises(InputError, match="is current"):
            runs.delete(demo_graph, twin)
        assert "kg runs use" in cli("kg", "runs", "delete", twin.id, home=demo_graph.home).err

        page.get_by_role("button", name=title, exact=True).click()
        button(page, "Make it current").click()
        button(idle(page), f"{title} #2").click()
        button(page, "Delete this run").click()
        expect(page.get_by_text(f"Delete {title} #2, with its model")).to_be_visible()
        assert twin.folder.exists()
        button(page, "Yes, go ahead").click()
        expect(page.get_by_text(f"{title} #2 has been deleted")).to_be_visible()
        assert not twin.folder.exists() and twin.id not in runs.published_ids(demo_graph)
        assert runs.current(demo_graph) == first

        set_day(page, first.as_of - timedelta(days=1))
        expect(page.get_by_text(title)).to_have_count(0)
    finally:
        if twin.folder.exists():
            runs.publish(demo_graph, first)
            runs.delete(demo_graph, twin)


def test_a_backtest_is_started_and_its_tables_are_shown_in_both_languages(visit, demo_graph):
    before, page = (
        runs.list_runs(demo_graph.home),
        visit("models", part="backtest", model="logistic", to=2023),
    )
    pick(idle(page), "First cohort", "2023")
    button(page, "Start the back-test").click()
    expect(page.get_by_text("The back-test has finished")).to_be_visible(timeout=300_000)
    (kept,) = backtest_files.kept(demo_graph.home)
    try:
        report = kept.report()
        assert (report.model, str(kept.first), runs.list_runs(demo_graph.home)) == (
            "logistic",
            "2023-05-01",
            before,
        )
        expect(page.locator(".kg-tiles dd").first).to_have_text(f"{report.metrics['auc']:.3f}")
        stays = report.migration.set_index("grade").iloc[0]
        expected = {
            "Calibration by grade": formats.probability(report.by_grade["mean_pd"][0]),
            "Migration of grades": formats.percent(stays.drop("cases").max() / stays["cases"]),
            "Drift": report.drift["label"][0],
            "Within ownership": report.by_ownership["ownership"][0],
            "Within industry": report.by_industry["industry"][0],
            "Flags and ties": report.by_flag["label"][0],
        }
        for name, text in expected.items():
            tab(page, name)
            expect(idle(page).locator("tbody tr").first).to_contain_text(text)
        assert report.catch in Path(download(page, "Printable page")).read_text(encoding="utf-8")
        button(page, "Dismiss").click()

        set_day(idle(page), "2024-01-01")
        expect(page.get_by_text("No back-test has been made by 2024-01-01")).to_be_visible()
        with speaking("zh"):
            yes = t("Yes, go ahead")
        visit("models", part="backtest", tab="drift", lang="zh")
        expect(page.locator("td.prose").first).to_have_text(re.compile("[\u4e00-\u9fff]"))
        button(page, "删除").click()
        button(page, yes).click()
        expect(page.get_by_text("回测已删除")).to_be_visible()
    finally:
        shutil.rmtree(kept.folder, ignore_errors=True)
