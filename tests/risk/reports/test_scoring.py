"""Which score is shown: a report applies the current run to the day's facts, and changes nothing."""

import io
import json
import shutil
from contextlib import contextmanager
from datetime import timedelta

import openpyxl
import pandas as pd
import pytest

import risk
from kg import sample
from kg.errors import InputError, ModelUnavailable, StoreError
from kg.schema import BESIDE_PD
from kg.views.days import default_day
from risk import runs
from risk.datasets.building import every_case
from risk.predictor import Predictor
from risk.reports import backtest, changes, explain, exposure, watchlist
from tests.conftest import clear

NEXT_DAY = sample.AS_OF + timedelta(days=1)


@pytest.fixture(scope="module")
def loaded(scratch_server, tmp_path_factory):
    """A generated market whose facts may be changed, and the run that each test finds current."""
    graph = clear(scratch_server)
    graph.load(*sample.write_market(tmp_path_factory.mktemp("files"), firms=200, seed=1), as_of=sample.AS_OF)
    return graph, risk.train(graph, "logistic", folds=2)


@pytest.fixture
def fund(loaded):
    graph, first = loaded
    yield graph
    runs.publish(graph, first)
    runs.prune(graph, keep=0)


@pytest.fixture(autouse=True)
def few_reasons(monkeypatch):
    """Reasons take most of a list's time, and have tests of their own."""
    monkeypatch.setattr("risk.reports.reasons.MOST_EXPLAINED", 3)


@contextmanager
def news(graph, as_of, **columns):
    before = set(graph.sources()["id"])
    graph.load(pd.DataFrame(columns), as_of=as_of)
    try:
        yield
    finally:
        graph.unload(*set(graph.sources()["id"]) - before)


def pds(found):
    return found.issuers.set_index("id")["pd"]


def on_nodes(graph):
    rows = graph.query("MATCH (c:Company) WHERE c.pd IS NOT NULL RETURN c.id AS id, c.pd AS pd")
    return rows.set_index("id")["pd"].to_dict()


def test_a_later_default_leaves_the_list_and_the_same_run_scores_the_rest(fund):
    before, nodes = watchlist(fund), on_nodes(fund)
    riskiest = before.issuers.iloc[0]
    with news(fund, NEXT_DAY, issuer=[riskiest["name"]], default_date=[NEXT_DAY]):
        stored = watchlist(fund, train=False)
        assert (stored.as_of, stored.scored_on, stored.is_up_to_date) == (NEXT_DAY, sample.AS_OF, False)
        assert "out of date" in stored.warning
        assert riskiest["id"] not in pds(stored)

        after = watchlist(fund)
        assert (after.run, after.scored_on, after.warning) == (before.run, NEXT_DAY, None)
        assert after.leavers.set_index("id").loc[riskiest["id"], "why"] == "defaulted"
        assert after.since == sample.AS_OF
        assert watchlist(fund, train=False).issuers.equals(after.issuers)
        assert (runs.list_runs(fund.home), on_nodes(fund)) == ([before.run], nodes)


def test_a_restatement_moves_its_firm_in_every_report_and_hardly_another(fund):
    before = watchlist(fund)
    firm = before.issuers.query("holding > 0").iloc[-1]
    restated = {
        "period_end": "2024-12-31",
        "debt_ratio": 0.99,
        "return_on_assets": -0.3,
        "return_on_equity": -0.9,
        "operating_margin": -0.3,
        "interest_cover": -5,
        "cash_to_debt": 0.01,
    }
    with news(fund, NEXT_DAY, company=[firm["name"]], **restated):
        after = watchlist(fund)
        moved = (pds(after) / pds(before) - 1).abs()
        assert moved.idxmax() == firm["id"]
        assert moved[firm["id"]] > 0.25 > moved.quantile(0.98)
        own = pds(after)[firm["id"]]
        assert explain(fund, firm["name"]).pd == pytest.approx(own)
        assert set(exposure(fund).holdings.set_index("id").loc[[firm["id"]], "pd"]) == {own}


def test_a_correction_under_the_same_date_is_scored_again(fund):
    before = watchlist(fund)
    firm = before.issuers.iloc[-1]
    with news(fund, sample.AS_OF, company=[firm["name"]], date="2025-04-29", rating="CCC", agency="大公"):
        assert not watchlist(fund, train=False).is_up_to_date
        assert pds(watchlist(fund))[firm["id"]] != firm["pd"]
    assert watchlist(fund, train=False).is_up_to_date


def test_a_cut_to_ccc_is_an_entrant_with_its_flag_and_that_implied_rating(fund):
    before = watchlist(fund)
    firm = before.issuers.iloc[-1]
    with news(fund, NEXT_DAY, company=[firm["name"]], date=NEXT_DAY, rating="CCC", agency="大公"):
        after = watchlist(fund)
        row = after.issuers.set_index("id").loc[firm["id"]]
        assert (row["flags"], row["implied_rating"], row["rating_gap"]) == (["distress_grade"], "CCC", 0)
        assert (
            row["flag_text"].startswith("Distress grade: CCC from 大公") and str(NEXT_DAY) in row["flag_text"]
        )
        assert after.entrants.set_index("id").loc[firm["id"], "why"] == "flagged"
        assert after.outlook.expected > before.outlook.expected + 0.2
        assert watchlist(fund, train=False).outlook == after.outlook


def test_a_watched_firm_that_stops_being_scored_is_an_alarm(fund, cli):
    before = watchlist(fund)
    firm = before.watched[before.watched["flag_text"].isna()].iloc[0]
    with (
        news(fund, NEXT_DAY, company=[firm["name"]], industry="Banks"),
        news(fund, NEXT_DAY, portfolio="new fund", company=[firm["name"], "Nobody Ltd"], amount=[7e6, 2e6]),
        news(fund, NEXT_DAY, company=["Newcomer"], date=[NEXT_DAY], rating="A"),
    ):
        after = watchlist(fund)
        assert after.alarms[["id", "why", "previous_pd"]].to_numpy().tolist() == [
            [firm["id"], "bank", firm["pd"]]
        ]
        apart = after.unjudged.set_index("name")
        assert apart.loc["Nobody Ltd", ["why", "holding"]].tolist() == ["no accounts", 2e6]
        assert "Newcomer" not in apart.index
        assert cli("kg", "watchlist", home=fund.home).out.startswith(after.alarm)
        assert openpyxl.load_workbook(io.BytesIO(after.to_xlsx())).active["A2"].value == after.alarm
        held = exposure(fund)
        assert held.by("fund").set_index("fund").loc["new fund", "unscored"] == 9e6
        assert {firm["name"], "Nobody Ltd"} <= set(held.unjudged["issuer"])
        assert "cannot be judged" in cli("kg", "exposure").out.splitlines()[0]


def test_a_cured_default_leaves_a_pd_and_a_flag_in_every_report(fund):
    firm = watchlist(fund).issuers.query("holding > 0 and flag_text.isna()").iloc[-1]
    with news(
        fund, sample.AS_OF, issuer=[firm["name"]], default_date="2022-03-01", default_type="技术性违约"
    ):
        risk.train(fund, "logistic", folds=2)
        found = watchlist(fund)
        row = found.issuers.set_index("id").loc[firm["id"]]
        assert (row["flags"], row["on_watch"]) == (["past_default"], True)
        assert firm["id"] not in set(found.in_default["id"])
        assert set(exposure(fund).holdings.set_index("id").loc[[firm["id"]], "pd"]) == {row["pd"]}
        assert set(fund.named("riskiest_issuers", limit=1000)["name"]) == set(found.issuers["name"])
        with news(fund, NEXT_DAY, issuer=[firm["name"]], default_date=[NEXT_DAY]):
            assert firm["name"] not in set(fund.named("riskiest_issuers", limit=1000)["name"])
            assert set(exposure(fund).holdings.set_index("id").loc[[firm["id"]], "pd"]) == {1}


def test_a_run_with_only_pd_clears_the_rest_and_the_other_restores_it(fund):
    def counts():
        each = ", ".join(f"count(c.{name})" for name in BESIDE_PD)
        return set(fund.ask(f"MATCH (c:Company) RETURN {each}").rows[0])

    whole = runs.current(fund)
    scores = whole.table("scores", ["label", "id", "pd"])
    runs.publish(fund, runs.save(fund.home, whole, {"scores": scores}))
    assert (counts(), len(on_nodes(fund))) == ({0}, len(scores))
    runs.publish(fund, whole)
    assert (counts(), runs.current(fund)) == ({len(scores)}, whole)


def test_one_run_is_current_for_the_nodes_the_list_and_the_query(fund):
    earlier = risk.train(fund, "logistic", as_of="2024-05-01", folds=2)
    later = risk.train(fund, "logistic", seed=1, folds=3)
    for run in (earlier, later):
        runs.publish(fund, run)
        assert watchlist(fund).run == run
        assert set(fund.named("riskiest_issuers")["run"]) == {run.id}
    assert watchlist(fund).since == earlier.as_of
    assert watchlist(fund, "2024-12-31").run == earlier
    assert set(fund.named("riskiest_issuers", as_of="2024-12-31")["run"]) == {earlier.id}


def test_looking_at_other_days_and_models_changes_nothing(fund):
    before, nodes = watchlist(fund), on_nodes(fund)
    past = watchlist(fund, "2024-05-01")
    assert past.run.as_of.isoformat() == "2024-05-01"
    assert watchlist(fund, "2024-12-31").run == past.run
    assert watchlist(fund, "2024-11-01", "agency").run.model == "agency"
    assert watchlist(fund, "2024-12-31").run == past.run
    assert not changes(fund, "2024-12-31").items["kind"].isin(["model", "pd_move"]).any()

    future = watchlist(fund, sample.AS_OF + timedelta(days=90))
    assert future.run == before.run
    assert f"The newest facts are of {sample.AS_OF}" in future.warning

    after = watchlist(fund)
    assert (after.as_of, after.since, after.run) == (before.as_of, before.since, runs.current(fund))
    for table in ("issuers", "entrants", "leavers"):
        assert getattr(after, table).equals(getattr(before, table))
    assert (default_day(fund.history()), on_nodes(fund)) == (sample.AS_OF, nodes)


def test_a_model_that_learnt_from_an_unloaded_default_says_so(fund):
    sound = watchlist(fund).issuers["name"].iloc[-1]
    with news(fund, sample.AS_OF, issuer=[sound], default_date=["2024-09-02"]):
        risk.train(fund, "logistic", folds=2)
        assert watchlist(fund, train=False).warning is None
    assert "since unloaded or corrected. Train it again." in watchlist(fund).warning


def test_todays_holdings_show_beside_the_default_days_scores(fund):
    before = watchlist(fund)
    firm = before.issuers[before.issuers["holding"].isna()].iloc[0]
    with news(fund, None, portfolio=["new fund"], company=[firm["name"]], amount=[7e6]):
        after = watchlist(fund, train=False)
        assert (after.as_of, after.is_up_to_date) == (sample.AS_OF, True)
        assert after.issuers.set_index("id").loc[firm["id"], "holding"] == 7e6
        assert exposure(fund).by("fund").set_index("fund").loc["new fund", "pd"] == pytest.approx(firm["pd"])


def test_a_back_test_takes_the_current_runs_horizon_and_hides_what_it_hides(fund, tmp_path):
    task = tmp_path / "blind.toml"
    task.write_text('name = "blind"\nkind = "forward"\nhorizon_months = 18\nhide = ["RATED"]\n')
    risk.train(fund, "logistic", task, folds=2)
    report = backtest(fund, 2023, 2023)
    assert (report.task, report.horizon_months) == ("blind", 18)
    blind = risk.fit(fund.history(), "logistic", task, as_of="2023-05-01", folds=2)
    expected = blind.scene(fund.snapshot("2023-05-01")).score(report.cases["id"])
    assert report.cases["pd"].tolist() == pytest.approx(expected.tolist())


def test_a_model_that_cannot_be_loaded_leaves_what_it_recorded(fund, monkeypatch):
    def refuse(*_):
        raise ModelUnavailable("It is too old. Run `kg-train`.")

    before = watchlist(fund)
    monkeypatch.setattr(Predictor, "load", refuse)
    with news(fund, "2025-05-09", company=["Newcomer"], date="2025-05-09", rating="A"):
        after = watchlist(fund)
        assert after.issuers.equals(before.issuers)
        assert str(sample.AS_OF) in after.warning and "kg-train" in after.warning
        first = before.issuers.iloc[0]
        found = explain(fund, first["name"])
        assert (found.pd, found.scored_on, found.reasons[0]) == (first["pd"], sample.AS_OF, first["reason_1"])
        assert "It is too old" in found.to_html()
        assert after.warning in exposure(fund).notes


def test_a_current_run_without_its_folder_is_said_so(fund, cli):
    lost = risk.train(fund, "logistic", seed=1, folds=2)
    shutil.rmtree(lost.folder)
    for report in (watchlist, exposure):
        with pytest.raises(StoreError, match=f"{lost.id}, has no folder .* `kg runs use`"):
            report(fund)
    listed = cli("kg", "runs", "--json", home=fund.home)
    assert [run["current"] for run in json.loads(listed.out)] == [False]
    assert lost.id in listed.err


def test_a_run_is_not_trained_for_a_day_after_the_last_export(fund):
    with pytest.raises(InputError, match=f"exported on {sample.AS_OF}"):
        risk.train(fund, "logistic", as_of=NEXT_DAY)


def test_the_recorded_scores_say_when_facts_have_changed(fund, cli):
    risk.train(fund, "logistic", folds=2)
    assert not fund.named("riskiest_issuers")["facts_changed"].any()
    with news(fund, NEXT_DAY, company=["Newcomer"], date=[NEXT_DAY], rating="A"):
        assert fund.named("riskiest_issuers")["facts_changed"].all()
        assert "changed since" in cli("kg", "runs", home=fund.home).out.splitlines()[2]


def test_the_scores_of_an_earlier_day_say_that_there_is_later_news(fund):
    then = sample.AS_OF - timedelta(days=365)
    risk.train(fund, "logistic", folds=2, as_of=then)
    assert fund.named("riskiest_issuers")["facts_changed"].tolist() == [True] * 20
    assert fund.named("riskiest_issuers", as_of=then)["facts_changed"].tolist() == [False] * 20


def test_the_test_learns_nothing_that_was_published_after_its_day(fund):
    def tested():
        return risk.evaluate(fund.history(), "logistic", folds=2, baselines=False).tables["heldout"]

    before = tested()
    day, firm = before["date"].max(), before.loc[before["y"] == 0, "id"].iloc[0]
    late = {"default_date": [day - timedelta(days=3)], "published": [day + timedelta(days=2)]}
    with news(fund, sample.AS_OF, issuer=[firm], **late):
        data = risk.dataset(fund)
        own = (data.cases["id"] == firm).to_numpy()
        assert own.any() and data.y[own].sum() == 0
        final = every_case(fund.history(), None, as_of=None, hops=1, years=1, links="real", seed=0).cases
        assert final.loc[final["id"] == firm, "y"].tolist()[-2:] == [1, 1]
        after = tested()
    assert after["p"].tolist() == pytest.approx(before.loc[before["id"] != firm, "p"].tolist(), rel=1e-9)
