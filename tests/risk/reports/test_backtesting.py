import math
import shutil
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from sklearn.metrics import roc_auc_score

from kg import sample
from kg.coverage import Coverage
from kg.errors import InputError
from risk import runs
from risk.reports import backtest, validation, watchlist
from risk.reports.backtesting import _cohort_days
from risk.reports.precedents import Precedents
from risk.reports.profiles import profiles
from risk.tasks import load_task


@pytest.fixture(scope="module")
def report(desk):
    before = runs.list_runs(desk.home)
    report = backtest(desk, 2023, 2025, share=0.1)
    assert runs.list_runs(desk.home) == before
    return report


def test_cohorts_are_scored_as_that_days_list_was(desk, report):
    assert report.by_year["cohort"].tolist() == [date(2023, 5, 1), date(2024, 5, 1)]
    assert "Left out: the cohorts of 2025-05-01" in report.notes[1]
    cohort = report.cases[report.cases["cohort"] == date(2024, 5, 1)]
    listed = watchlist(desk, "2024-05-01").issuers.set_index("id")["pd"]
    assert cohort["pd"].tolist() == pytest.approx(listed[cohort["id"]].tolist())


def test_the_figures_add_up(desk, report):
    cases, defaults = report.cases, report.defaults
    first = desk.query("MATCH (c:Company)-[:DEFAULTED]->(e) RETURN c.id AS id, min(e.date) AS day")
    assert defaults["event_date"].dt.date.tolist() == first.set_index("id")["day"][defaults["id"]].tolist()
    assert report.variants["auc"].tolist() == pytest.approx(
        [
            roc_auc_score(cases["y"], cases.groupby("cohort")[column].rank(pct=True))
            for column in ("pd", "pd_no_graph", "pd_shuffled")
        ]
    )
    assert report.variants["auc"].nunique() == 3
    assert len(report.misses) + report.metrics["caught"] == len(defaults) == report.deciles["defaults"].sum()
    assert report.by_ownership["cases"].sum() == report.by_year["cases"].sum() == len(cases)
    assert defaults["months_of_warning"].between(0, 24.1).all()


def test_the_report_stands_alone_in_a_browser(report):
    report = replace(report, cases=report.cases.assign(name="<img src=x> & " + report.cases["name"]))
    with sync_playwright() as driver:
        page, requests = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        page.on("request", lambda request: requests.append(request))
        page.set_content(report.to_html())
        assert (page.locator("svg").count(), page.locator("img").count(), requests) == (4, 0, [])
        text = page.inner_text("body")
    assert text.startswith("Generated data")
    assert len(report.misses)
    assert all(name in text for name in report.misses["name"])
    assert "nan" not in text.split()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": 2025}, "on record only from .* to 2025-05-01"),
        ({"start": 2024, "end": 2023}, "earlier start"),
        ({"start": 2023, "as_of": "2024-01-01"}, "on record only from .* to 2024-01-01"),
        ({"start": "soon"}, "not a date"),
        ({"task": "rating"}, "forward task about firms"),
    ],
)
def test_mistakes(desk, options, message):
    with pytest.raises(InputError, match=message):
        backtest(desk, **options)


def test_psi_by_hand():
    even = pd.Series(np.arange(1000.0))
    assert validation.psi(even, even) == 0
    heavy_top = pd.concat([even, even[900:]])
    expected = 9 * (1 / 11 - 0.1) * math.log(10 / 11) + (2 / 11 - 0.1) * math.log(20 / 11)
    assert validation.psi(even, heavy_top) == pytest.approx(expected)


def test_deciles_are_each_cohorts_own():
    scores = np.arange(10) / 100
    cases = pd.DataFrame(
        {"cohort": [1] * 10 + [2] * 10, "pd": [*scores, *scores + 0.5], "y": ([0] * 9 + [1]) * 2}
    )
    top = validation.deciles(cases).iloc[0]
    assert top[["decile", "cases", "defaults", "lift", "captured"]].tolist() == [1, 2, 2, 10, 1]


def test_warning_counts_only_an_unbroken_run_of_flags():
    reviews = pd.to_datetime(["2020-01-01", "2020-04-01", "2020-07-01", "2020-10-01"])
    rows = {"steady": [1, 1, 1, 0], "broken": [1, 0, 1, 1], "too late": [1, 1, 0, 1]}
    flags = pd.DataFrame(rows, index=reviews).T.astype(bool)
    defaults = pd.DataFrame({"id": list(rows), "event_date": reviews[-1]})
    assert validation.months_of_warning(defaults, flags).round().tolist() == [9, 3, 0]


def test_a_surprise_is_far_from_the_expected_count():
    assert [validation.is_surprise(defaults, 20) for defaults in (5, 14, 28, 40)] == [
        True,
        False,
        False,
        True,
    ]


def test_cohorts_avoid_a_gap_in_the_default_record():
    task = load_task(None)
    coverage = Coverage.of([(date(2014, 1, 1), date(2021, 6, 1)), (date(2025, 3, 1), date(2025, 3, 1))])
    assert _cohort_days(task, None, None, coverage) == ([date(year, 5, 1) for year in (2018, 2019, 2020)], [])
    days, (note,) = _cohort_days(task, 2020, 2022, coverage)
    assert days == [date(2020, 5, 1)]
    assert "2021-05-01, 2022-05-01" in note


def test_past_cases_avoid_a_gap_in_the_default_record(desk):
    snapshot = desk.snapshot(sample.AS_OF)
    gapped = Coverage.of([(date(2017, 1, 1), date(2020, 6, 1)), (date(2025, 3, 1), date(2025, 3, 1))])
    cases = Precedents.of(replace(snapshot, coverage=gapped), profiles(snapshot)).cases
    assert cases.loc[cases["is_past"], "period_end"].max() == pd.Timestamp("2018-12-31")
