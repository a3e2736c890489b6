"""Worse news never lowers a PD and no news never moves one, whatever the model. On a generated market."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from kg import sample
from kg.daily.prices import Prices
from kg.readers.grades import SCALES
from kg.views.flags import flags
from kg.views.grades import worst_grades
from kg.views.groups import parents
from kg.views.holdings import holdings
from kg.views.spreads import bond_spreads
from kg.views.tables import joined, statements
from kg.views.ties import ties_in_force
from risk.datasets.building import every_case
from risk.datasets.records import with_sound_records
from risk.features.market import WIDE_SPREAD
from risk.features.themes import theme_of
from risk.models import create
from risk.predictor import Predictor
from risk.reports.flag_words import flag_texts
from risk.reports.profiles import profiles
from risk.reports.reasons import by_theme
from risk.tasks import load_task
from tests.conftest import clear

TODAY = sample.AS_OF + timedelta(days=1)
TASK = load_task().model_copy(update={"cohorts": 5})


class Contrary(LogisticRegression):
    """It finds safety in whatever is risky."""

    def predict_proba(self, x):
        return super().predict_proba(x)[:, ::-1]


MODELS = {
    "auto": ("auto", {}),
    "gbdt": ("gbdt", {"monotone": False}),
    "crgnn": ("crgnn", {"steps": 15}),
    "contrary": (Contrary(max_iter=500), {}),
}


@pytest.fixture(scope="module")
def world(scratch_server, tmp_path_factory):
    graph = clear(scratch_server)
    graph.load(*sample.write_market(tmp_path_factory.mktemp("files"), firms=250, seed=2), as_of=sample.AS_OF)
    return graph, graph.history()


@pytest.fixture(scope="module")
def data(world):
    return every_case(world[1], TASK, as_of=None, hops=1, years=1, links="real", seed=0)


@pytest.fixture(scope="module")
def predictors(data):
    return {
        name: Predictor.fit(create(model, settings | {"folds": 2}), data)
        for name, (model, settings) in MODELS.items()
    }


@pytest.fixture(scope="module")
def before(world, predictors):
    return curves(predictors, world[1].at(TODAY))


def curves(predictors, snapshot):
    first = next(iter(predictors.values())).scene(snapshot)
    return {
        name: each.scene_from(first.tables(), snapshot.as_of).curve() for name, each in predictors.items()
    }


def after(graph, day, *tables):
    """The snapshot with these tables loaded, which are then unloaded."""
    sources = set(graph.sources()["id"])
    graph.load(*tables, as_of=day)
    snapshot = graph.snapshot(day)
    graph.unload(*set(graph.sources()["id"]) - sources)
    return snapshot


def named(snapshot, ids):
    return snapshot.nodes["Company"].loc[ids, "name"].array


def some(ids, count, seed):
    return pd.Index(ids).to_series().sample(count, random_state=seed).index


def assert_only_rises(before, now, touched):
    assert len(touched)
    for name, old in before.items():
        ratio = (now[name] / old).dropna().min(axis=1)
        assert ratio[ratio < 1 - 1e-5].to_dict() == {}, name
        assert ratio[touched][ratio <= 1].to_dict() == {}, name


def test_every_curve_rises_and_stays_a_probability(before):
    for curve in before.values():
        assert list(curve) == [6, 12, 24, 36, 60]
        assert (curve.diff(axis=1).iloc[:, 1:] > 0).all(axis=None) and curve.gt(0).all(axis=None)
        assert curve.lt(1).all(axis=None)


def test_tasks_of_any_horizon_read_their_pd_from_one_curve(world, data, before):
    snapshot = world[1].at(TODAY)
    for months in (36, 60):
        task = TASK.model_copy(update={"horizon_months": months})
        longer = Predictor.fit(create("gbdt", MODELS["gbdt"][1] | {"folds": 2}), replace(data, task=task))
        np.testing.assert_allclose(longer.scene(snapshot).score(), before["gbdt"][months])


def test_a_worse_grade_lowers_no_pd_and_distress_has_a_floor(world, predictors, before):
    graph, history = world
    snapshot, dice = history.at(TODAY), np.random.default_rng(0)
    graded = worst_grades(snapshot).query("scale == 'long' and not distress").set_index("head")
    firms = some(graded.index.intersection(before["auto"].index), 60, 0)
    notches = graded.loc[firms, "notch"].astype(int) + dice.integers(1, 4, len(firms))
    notches.iloc[0] = SCALES["long"].index("CCC") + 1
    cuts = {
        "company": named(snapshot, firms),
        "date": TODAY,
        "scale": "long",
        "rating": [SCALES["long"][notch - 1] for notch in notches],
        "agency": graded.loc[firms, "agency"].where(dice.random(len(firms)) < 0.5, "大公国际").array,
        "outlook": dice.choice(["positive", "stable", "negative"], len(firms)),
    }
    now = curves(predictors, after(graph, TODAY, pd.DataFrame(cuts)))
    assert_only_rises(before, now, firms)
    for curve in now.values():
        assert curve.loc[firms[0], 12] > 0.2611 and curve.loc[firms[0], 60] > 0.4652


def test_a_default_of_a_parent_guarantor_or_sister_raises_a_pd_and_lowers_none(world, predictors, before):
    graph, history = world
    snapshot, sound = history.at(TODAY), before["auto"].index
    owners = parents(snapshot).str.removeprefix("Company:")
    ties = ties_in_force(snapshot, ["GUARANTEES"]).query("head_label == 'Company'")
    candidates = [
        owners,
        snapshot.nodes["Company"].index[ties["head"]],
        owners.index.str.removeprefix("Company:"),
    ]
    failed = pd.Index(np.concatenate([some(sound.intersection(ids), 3, 0) for ids in candidates])).unique()
    news = after(graph, TODAY, pd.DataFrame({"issuer": named(snapshot, failed), "default_date": TODAY}))
    caused = flags(news).loc[lambda rows: rows["party"].isin(failed)]
    assert set(caused["flag"]) == {"parent_default", "guarantor_default", "group_default"}
    now = curves(predictors, news)
    assert_only_rises(before, now, now["auto"].index.intersection(caused["id"]))
    children = now["auto"].index.intersection(caused.loc[caused["flag"] == "parent_default", "id"])
    children = children.difference(flags(snapshot)["id"])
    assert (now["auto"].loc[children, 12] > 1.5 * before["auto"].loc[children, 12]).all()


def test_a_parents_distress_raises_a_pd_and_its_default_raises_it_further(world, predictors, before):
    graph, history = world
    snapshot = history.at(TODAY)
    owners = parents(snapshot).str.removeprefix("Company:").rename(lambda uid: uid.removeprefix("Company:"))
    calm = before["auto"].index.difference(flags(snapshot)["id"])
    owners = owners[owners.index.isin(calm) & owners.isin(calm)][:3]
    names = named(snapshot, owners.unique())
    cuts = pd.DataFrame({"company": names, "date": TODAY, "rating": "B", "agency": "大公国际"})
    distressed = curves(predictors, after(graph, TODAY, cuts))
    assert_only_rises(before, distressed, owners.index)
    failed = after(graph, TODAY, cuts, pd.DataFrame({"issuer": names, "default_date": TODAY}))
    assert_only_rises(distressed, curves(predictors, failed), owners.index.difference(owners))


def test_a_disclaimed_audit_or_negative_equity_raises_a_pd(world, predictors, before):
    graph, history = world
    snapshot = history.at(TODAY)
    newest = statements(snapshot).drop_duplicates("head", keep="last").set_index("head")
    firms = some(before["auto"].index.intersection(newest.index).difference(flags(snapshot)["id"]), 40, 0)
    rows = newest.loc[firms, ["period_end"]].assign(company=named(snapshot, firms))
    disclaimed = rows[:20].assign(audit_opinion="无法表示意见", total_assets=newest["total_assets"])
    assert_only_rises(before, curves(predictors, after(graph, TODAY, disclaimed)), firms[:20])

    assets = newest.loc[firms[20:], "total_assets"]
    insolvent = rows[20:].assign(
        total_assets=assets, total_debt=1.2 * assets, net_assets=-0.2 * assets, debt_ratio="120%"
    )
    for name, curve in curves(predictors, after(graph, TODAY, insolvent)).items():
        assert (curve.loc[firms[20:]] > before[name].loc[firms[20:]]).all(axis=None), name


def test_bad_news_in_a_row_of_its_own_does_not_displace_the_last_full_accounts(world, predictors):
    graph, history = world
    day, gbdt = date(2026, 4, 20), {"gbdt": predictors["gbdt"]}
    before = curves(gbdt, history.at(day))
    firms = before["gbdt"][12].drop(flags(history.at(day))["id"], errors="ignore").nlargest(10).index
    rows = {"company": named(history.at(day), firms), "period_end": "2025-12-31", "published": day}
    news = after(graph, day, pd.DataFrame(rows | {"audit_opinion": "保留意见"}))
    assert_only_rises(before, curves(gbdt, news), firms)


def test_a_bonds_distress_grade_is_its_issuers(world, predictors, before):
    graph, history = world
    bonds = joined(history.at(TODAY), "Company", "ISSUED", "Bond")
    running = bonds["maturity"] > pd.Timestamp(TODAY)
    bond = bonds[running & bonds["head"].isin(before["gbdt"][12].nsmallest(20).index)].iloc[0]
    cut = pd.DataFrame({"code": [bond["code"]], "date": TODAY, "bond rating": "CC"})
    news = after(graph, TODAY, cut)
    assert predictors["gbdt"].scene(news).score([bond["head"]]).item() > 0.26
    assert f"CC on its bond {bond['name']}" in flag_texts(flags(news))[bond["head"]]


def test_a_foreign_grade_that_raises_a_pd_is_cited(world, predictors, before):
    graph, history = world
    firms = before["gbdt"][12].nsmallest(1).index
    grade = {"company": named(history.at(TODAY), firms), "date": TODAY, "rating": "B1", "agency": "Moody's"}
    news = after(graph, TODAY, pd.DataFrame(grade))
    scene = predictors["gbdt"].scene(news)
    themes = by_theme(scene, scene.score(), firms, profiles(news), flags(news)).set_index("theme")
    assert f"Moody's graded it B1 on {TODAY}" in themes.loc["ratings", "text"]
    assert f"Moody's于 {TODAY} 给予 B1 评级" in themes.loc["ratings", "text_zh"]


def test_a_missing_owner_or_figure_is_no_safety(data, predictors):
    cases = data.take(np.arange(len(data) - 100, len(data)))
    for name, predictor in predictors.items():
        known = predictor.curve(cases, [12])
        unowned = replace(cases, table=cases.table.drop(columns="ownership"))
        assert (predictor.curve(unowned, [12]) >= known * (1 - 1e-5)).all(), name
    poor = predictors["auto"].forecast.doubts.poor_figures
    gappy, weak = (
        replace(cases, table=cases.table.assign(**values)) for values in (dict.fromkeys(poor, np.nan), poor)
    )
    assert "cash_to_debt" in poor
    assert (predictors["auto"].curve(gappy, [12]) >= predictors["auto"].curve(weak, [12]) * (1 - 1e-5)).all()


def test_a_day_with_no_news_moves_next_to_nothing(world, predictors, before):
    for name, curve in curves(predictors, world[1].at(TODAY + timedelta(days=1))).items():
        moves = (curve[12] / before[name][12] - 1).abs()
        assert moves.quantile(0.9) < 0.01, name


def test_a_wave_of_defaults_raises_everyones_pd_without_training(world, predictors, before):
    graph, history = world
    day, calm = TODAY + timedelta(days=60), predictors["gbdt"].scene(history.at(TODAY + timedelta(days=60)))
    failed = some(before["gbdt"].index, 12, 0)
    defaults = pd.DataFrame({"issuer": named(history.at(TODAY), failed), "default_date": day})
    wave = predictors["gbdt"].scene(after(graph, day, defaults))
    assert wave.outlook().level > 1.5 * calm.outlook().level
    assert (wave.score() > calm.score(wave.score().index)).all()


def test_a_fall_in_price_or_bad_news_raises_a_pd_and_lowers_none(world, predictors, before):
    graph, history = world
    snapshot = history.at(TODAY)
    bonds = bond_spreads(snapshot).query("counts and term > 1").drop_duplicates("id").set_index("id")
    firms = some(before["auto"].index.intersection(bonds.index), 60, 0)
    last = snapshot.prices.latest().set_index("bond").loc[bonds.loc[firms[:30], "bond"]]
    fallen = {"code": last.index, "date": TODAY, "price": 0.87 * last["price"], "yield": last["yield"] + 9}
    headlines = ["被列为失信被执行人", "取消发行"] * 15
    stories = {"company": named(snapshot, firms[30:]), "date": TODAY, "headline": headlines}
    news = after(graph, TODAY, pd.DataFrame(fallen), pd.DataFrame(stories))
    assert_only_rises(before, curves(predictors, news), firms)

    flagged = flags(news).groupby("flag")["id"].agg(set)
    assert flagged["price_fall"] >= set(firms[:30]) and flagged["grave_event"] >= set(firms[30::2])
    scene = predictors["gbdt"].scene(news)
    themes = by_theme(scene, scene.score(), firms[[0, 30, 31]], profiles(news), flags(news))
    texts = themes[themes["theme"] == "market"].set_index("id")["text"]
    assert "fell 13.0%" in texts[firms[0]] and f" bp on {TODAY} (peers " in texts[firms[0]]
    assert texts[firms[30]].startswith(f"Grave news on {TODAY}: Listed as a dishonest debtor")
    assert "Prices and news add" in texts[firms[31]] and f"on {TODAY}" in texts[firms[31]]


def test_prices_that_stop_coming_fade_away(world, predictors):
    def wide(days):
        return (
            predictors["gbdt"].scene(world[1].at(sample.AS_OF + timedelta(days))).features[WIDE_SPREAD.name]
        )

    stale = wide(36)
    assert stale.max() > 0.3 and (stale - wide(37)).abs().max() < 0.08
    assert wide(71).max() == 0


@pytest.mark.parametrize(
    ("kept", "hidden"),
    [
        ("all", set()),
        ("last weeks", {"prices", "news"}),
        ("survivors", {"prices", "news"}),
        ("defaulters", {"prices", "news"}),
        ("holdings", {"prices", "news"}),
    ],
)
def test_only_a_fair_history_of_prices_and_news_is_learnt_from(world, data, kept, hidden):
    snapshot, cases = world[1].at(sample.AS_OF), data.cases
    is_kept = {
        "all": cases["id"].notna(),
        "last weeks": cases["date"] == cases["date"].max(),
        "survivors": cases["event_date"].isna(),
        "defaulters": cases["event_date"].notna(),
        "holdings": cases["id"].isin(holdings(snapshot)["id"]),
    }[kept]
    names = [name for name, feature in data.features.items() if theme_of(feature) == "market"]
    table = data.table.assign(**data.table[names].where(is_kept, axis=0))
    learnt, findings = with_sound_records(replace(data, table=table), snapshot)
    assert {finding.subject for finding in findings} == hidden == set(learnt.hidden)
    assert set(data.features) - set(learnt.features) == (set(names) if hidden else set())


def test_prices_and_news_move_no_pd_of_a_run_that_did_not_learn_from_them(world, data):
    others = [name for name, feature in data.features.items() if theme_of(feature) != "market"]
    earlier = Predictor.fit(create("logistic", {"folds": 2}), data.only(others))
    snapshot = world[1].at(TODAY)
    bare = replace(snapshot.select([label for label in snapshot.nodes if label != "Event"]), prices=Prices())
    assert earlier.scene(snapshot).curve().equals(earlier.scene(bare).curve())


def test_the_blend_is_the_same_on_several_threads_and_with_a_learner_that_serves_again(data, monkeypatch):
    model, plain = create("auto", {"folds": 2}), data.without_graph()
    first = Predictor.fit(model, replace(data, graph=None))
    again = Predictor.fit(model, plain, like=first)
    assert again.by_folds is first.by_folds
    monkeypatch.setattr("torch.get_num_threads", lambda: 3)
    monkeypatch.setattr("risk.models.auto._FEWEST_APART", 0)
    assert Predictor.fit(model, plain).probabilities(plain) == pytest.approx(again.probabilities(plain))
