import json
import math
import shutil
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from scipy.stats import beta
from sklearn.metrics import roc_auc_score

from kg import sample
from kg.coverage import Coverage
from kg.errors import InputError
from kg.values import plain
from risk import models, runs, training
from risk.reports import Explainer, backtest, drift, scores, validation, watchlist
from risk.reports.backtesting import backtest_of
from risk.reports.cohort_days import cohort_days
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
    listed = watchlist(desk, "2024-05-01").issuers.set_index("id")
    assert cohort["pd"].tolist() == pytest.approx(listed["pd"][cohort["id"]].tolist())
    assert cohort["flags"].notna().tolist() == listed["flags"][cohort["id"]].map(bool).tolist()
    assert cohort["on_watch"].equals(cohort["flagged"] | cohort["flags"].notna())

    survivors = report.cases[(report.cases["cohort"] == date(2023, 5, 1)) & (report.cases["y"] == 0)]
    grades = listed["grade"].reindex(survivors["id"]).fillna("not_scored")
    assert survivors["next_grade"].tolist() == grades.tolist()


def test_within_a_kind_firms_are_ranked_only_against_each_other(report):
    for kind, table in (("ownership", report.by_ownership), ("industry", report.by_industry)):
        row = table.iloc[0]
        alike = report.cases[report.cases[kind] == row[kind]]
        by_cohort = alike.groupby("cohort")["pd"]
        top = pd.concat(pds.nlargest(math.ceil(len(pds) / 20)) for _, pds in by_cohort).index
        assert row["auc"] == pytest.approx(roc_auc_score(alike["y"], by_cohort.rank(pct=True)))
        assert row["capture_top_5"] == pytest.approx(alike["y"][top].sum() / alike["y"].sum())


def test_a_count_outside_its_forecast_range_is_named(report):
    years = report.by_year
    assert (years["expected_low"] < years["expected"]).all() and (
        years["expected"] < years["expected_high"]
    ).all()
    assert years["in_range"].equals(years["positives"].between(years["expected_low"], years["expected_high"]))
    bad = years.assign(
        expected=8.0, expected_low=1, expected_high=22, positives=[8, 43], in_range=[True, False]
    )
    assert replace(report, by_year=bad).surprises == [
        "The PDs for 2024-05-01 were too low: they added up to 8.0 defaults, with a 95% range of 1 to 22, "
        "and 43 happened."
    ]
    assert json.loads(json.dumps(plain(report.summary())))["by_year"][0]["in_range"] == years["in_range"][0]


def test_long_windows_from_a_years_end_with_no_graph_are_fitted_once(desk, monkeypatch):
    history, fitted, fit = desk.history(), [], training.fit
    own = ("REPORTED", "DEFAULTED")
    edges = {kind: rows if kind.relation in own else rows[:0] for kind, rows in history.edges.items()}
    monkeypatch.setattr(
        training, "fit", lambda *given, **named: fitted.append(named["as_of"]) or fit(*given, **named)
    )
    task = load_task(None).model_copy(update={"horizon_months": 24})
    model = models.create("logistic", {"folds": 2})
    report = backtest_of(replace(history, edges=edges), task, model, "2021-12-31", "2022-12-31")
    assert sorted(fitted) == report.by_year["cohort"].tolist() == [date(2021, 12, 31), date(2022, 12, 31)]
    assert report.defaults["id"].duplicated().any() and "windows overlap" in " ".join(report.notes)
    # Only a default before the next cohort's day ends a migration.
    assert report.migration["default"].sum() < len(report.defaults)
    assert "no graph to test" in report.verdict and "Shuffled" not in report.to_html()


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
    caught = report.metrics["caught"] + report.metrics["caught_by_flags"]
    assert len(report.misses) + caught == len(defaults) == report.deciles["defaults"].sum()
    assert report.by_grade["defaults"].sum() == report.migration["default"].sum() == len(defaults)
    assert report.by_grade["expected"].sum() == pytest.approx(report.by_year["expected"].sum())
    assert report.by_industry["cases"].sum() == report.migration["cases"].sum() == len(cases)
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
    shown = [*report.by_industry["industry"], *report.drift["label"], *report.by_flag["label"], report.catch]
    assert all(words in text for words in [*shown, *report.by_grade["verdict"], "No longer scored"])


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
    assert drift.psi(even, even) == 0
    heavy_top = pd.concat([even, even[900:]])
    expected = 9 * (1 / 11 - 0.1) * math.log(10 / 11) + (2 / 11 - 0.1) * math.log(20 / 11)
    assert drift.psi(even, heavy_top) == pytest.approx(expected)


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


def test_psi_sees_gaps_categories_and_a_fall_from_the_usual_value():
    half_moved = 0.5 * math.log(2) + (0.5 - 1e-4) * math.log(0.5 / 1e-4)
    for usual, other in ((6.0, np.nan), (6.0, 1.0), ("state", "private")):
        assert drift.psi(pd.Series([usual] * 4), pd.Series([usual, other] * 2)) == pytest.approx(half_moved)


def test_drift_names_the_feature_that_went_missing(desk):
    before = Explainer(desk).scene.dataset(scores.scores_of(runs.current(desk)).index)
    now = replace(before, table=before.table.assign(debt_ratio=np.nan))
    table = drift.feature_drift(before, now)
    (row,) = table[table["psi"] > 0].itertuples()
    assert (row.label, row.missing) == ("Debt ratio", 1)
    assert row.missing_before == before.table["debt_ratio"].isna().mean()


@pytest.mark.parametrize(
    ("defaults", "verdict"),
    [(12, "in line"), (30, "within the cycle"), (60, "PD too low"), (0, "PD too high")],
)
def test_a_grade_is_allowed_a_bad_year_but_no_more(defaults, verdict):
    cases = pd.DataFrame({"cohort": 1, "grade": "G5", "pd": 0.01, "y": np.arange(1000) < defaults})
    year = {"cohort": 1, "positives": defaults, "expected": 10, "expected_low": 4, "expected_high": 25}
    (row,) = validation.by_grade(cases, pd.DataFrame([year])).itertuples()
    assert (row.expected, row.defaults, row.verdict) == (pytest.approx(10), defaults, verdict)
    assert row.rate_high == pytest.approx(beta.ppf(0.975, defaults + 1, 1000 - defaults))


def test_a_flag_counts_once_however_many_causes_it_has():
    cases = pd.DataFrame({"cohort": 1, "id": list("abc"), "y": [1, 1, 0], "flagged": [True, False, False]})
    flags = pd.DataFrame({"cohort": 1, "id": list("abbcx"), "flag": "group_default"})
    (row,) = validation.by_flag(cases, flags).itertuples()
    assert (row.cases, row.defaults, row.added, row.added_defaults) == (3, 2, 2, 1)


def test_cohorts_of_a_long_task_are_a_year_apart():
    task = load_task(None).model_copy(update={"horizon_months": 36})
    coverage = Coverage.of([(date(2000, 1, 1), date(2012, 5, 1))])
    mays = [date(year, 5, 1) for year in (2007, 2008, 2009)]
    assert cohort_days(task, 2007, 2009, coverage) == cohort_days(task, None, None, coverage) == (mays, [])


def test_cohorts_avoid_a_gap_in_the_default_record():
    task = load_task(None)
    coverage = Coverage.of([(date(2014, 1, 1), date(2021, 6, 1)), (date(2025, 3, 1), date(2025, 3, 1))])
    assert cohort_days(task, None, None, coverage) == ([date(year, 5, 1) for year in (2018, 2019, 2020)], [])
    days, (note,) = cohort_days(task, 2020, 2022, coverage)
    assert days == [date(2020, 5, 1)]
    assert "2021-05-01, 2022-05-01" in note


def test_past_cases_avoid_a_gap_in_the_default_record(desk):
    snapshot = desk.snapshot(sample.AS_OF)
    gapped = Coverage.of([(date(2017, 1, 1), date(2020, 6, 1)), (date(2025, 3, 1), date(2025, 3, 1))])
    cases = Precedents.of(replace(snapshot, coverage=gapped), profiles(snapshot)).cases
    assert cases.loc[cases["is_past"], "period_end"].max() == pd.Timestamp("2018-12-31")
