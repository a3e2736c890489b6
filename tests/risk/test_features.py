"""Features of a few firms, small enough to work out by hand."""

import pandas as pd
import pytest

from risk.datasets.describing import Reading, describe, statement_periods
from risk.features.feature import DECLARED
from risk.tasks import load_task
from tests.conftest import clear
from tests.kg.files import write

FILES = {
    "statements.csv": """
        company,period_end,total_assets,total_debt,cash,revenue,net_profit,pension_deficit
        Quarter,2016-12-31,1000,400,300,500,40,10
        Quarter,2017-12-31,1000,500,100,800,80,50
        Quarter,2018-09-30,2000,1500,400,700,7,
        Late News,2017-12-31,100,50,5,50,1,
        Owner,2017-12-31,100,120,5,0,1,
    """,
    "abroad.csv": "company,period_end,total_assets,total_debt,currency\nAbroad,2017-12-31,900,300,USD\n",
    "companies.csv": "name,province,net_assets,rating\nQuarter,North,77,C\nBlank,North,55,AA\n",
    "ratings.csv": "company,date,rating\nQuarter,2017-06-01,AAA\nQuarter,2018-06-01,A\n",
    "defaults.csv": """
        issuer,default_date,published
        Old,2016-03-01,
        Late News,2018-04-28,2018-05-03
        Old Guarantor,2018-10-01,
        Owner,2018-10-01,
    """,
    "bonds.csv": """
        code,issuer,amount,start,maturity,guarantor
        Q1.IB,Quarter,50,2009-01-01,2012-01-01,Old Guarantor
        Q2.IB,Quarter,70,2017-01-01,2022-01-01,Backer
    """,
    "guarantees.csv": "guarantor,guaranteed,amount,start\nBacker,Quarter,30,2018-01-01\n",
    "ownership.csv": "owner,owned,stake,start\nOwner,Quarter,0.6,2015-01-01\nBacker,Quarter,0.1,2015-01-01\n",
    "related.csv": """
        company,related,kind,start
        Quarter,Sister,affiliate,2015-01-01
        Quarter,Venture,joint venture,2015-01-01
    """,
}
READING = Reading(load_task())


@pytest.fixture(scope="module")
def history(scratch_server, tmp_path_factory):
    folder, graph = tmp_path_factory.mktemp("features"), clear(scratch_server)
    graph.load(*(write(folder, name, text.rstrip(" ")) for name, text in FILES.items()), as_of="2019-06-30")
    return graph.history()


@pytest.fixture(scope="module")
def data(history):
    snapshot = history.at("2019-06-30")
    ids = snapshot.nodes["Company"].index
    return describe(snapshot, pd.DataFrame({"id": ids, "group": ids}), READING)[0]


@pytest.fixture(scope="module")
def firms(data, history):
    return data.table.set_axis(data.cases["id"].map(history.nodes["Company"]["name"]))


def check(row, expected):
    assert row[list(expected)].astype(float).to_dict() == pytest.approx(expected)


def test_a_balance_its_ratios_and_its_change_are_of_the_newest_quarter(firms):
    expected = {"cash": 400, "cash_to_assets": 0.2, "cash:change": 0.6, "cash_to_assets:change": 0.1}
    check(firms.loc["Quarter"], expected | {"debt_ratio": 0.75, "debt_ratio:change": 0.25})


def test_a_statement_in_another_currency_than_most_gives_ratios_and_no_amounts(firms):
    assert firms.loc["Abroad", "debt_ratio"] == pytest.approx(1 / 3)
    assert firms.loc["Abroad", ["total_assets", "total_debt"]].isna().all()


def test_a_flow_its_ratios_and_its_change_are_of_the_last_whole_year(firms):
    check(firms.loc["Quarter"], {"net_profit": 80, "profit_to_assets": 0.08, "profit_to_assets:change": 0.04})


def test_each_figures_period_is_named(history):
    periods = statement_periods(history.at("2019-06-30"), pd.Series(["quarter", "blank"]), READING)
    named = periods.loc[0, ["cash", "cash_to_assets", "net_profit", "profit_to_assets"]]
    assert named.astype(str).tolist() == ["2018-09-30", "2018-09-30", "2017-12-31", "2017-12-31"]
    assert periods.loc[1].isna().all()


def test_ratios_are_made_from_raw_items_and_from_unknown_ones(firms):
    check(
        firms.loc["Quarter"],
        {"net_profit_margin": 0.1, "return_on_equity": 0.16, "pension_deficit_to_assets": 0.05},
    )
    # Neither a margin on no revenue nor a return on negative equity means anything.
    assert firms.loc["Owner", ["net_profit_margin", "return_on_equity"]].isna().all()


def test_an_undated_figure_counts_only_where_no_statement_gives_it(firms):
    assert firms.loc[["Quarter", "Blank"], "net_assets"].tolist() == [500, 55]


def test_grades_with_no_agency_make_no_downgrade(firms):
    check(firms.loc["Quarter"], {"rating": 21, "downgrades": 0, "downgrades:notches": 0})


def test_a_guarantee_ends_with_its_bond(firms):
    check(firms.loc["Quarter"], {"ties:guarantor count": 1, "ties:guarantor defaulted": 0})


def test_kinds_stakes_and_amounts_of_ties_reach_both_forms(firms, data):
    sizes = {"ties:owner stake": 0.7, "ties:owner largest stake": 0.6, "ties:owner stake in default": 0.6}
    kinds = {"ties:related as affiliate count": 1, "ties:related as joint venture count": 1}
    check(firms.loc["Quarter"], sizes | kinds | {"ties:guarantor amount": 100})
    graph = data.to_pyg(data.graph_encoder())
    assert graph["Party", "related_as_affiliate", "Company"].num_edges == 1
    assert sorted(graph["Party", "owner", "Company"].edge_attr[:, 0].tolist()) == pytest.approx([0.1, 0.6])
    assert graph["Party", "guarantor", "Company"].edge_attr[0, 1] > 0


def test_a_default_that_came_to_light_after_the_cohorts_day_is_no_survivor(history):
    task, then = load_task(), history.at("2018-05-01")
    assert "late news" in task.cohort(then)
    assert list(task.outcomes(then, history.at()).index) == ["abroad", "owner", "quarter"]


def test_features_say_whether_they_use_other_firms(data):
    own = data.without_graph().features
    assert "region_1" in own and "debt_ratio:change" in own
    assert not [name for name in own if name.startswith("ties") or "segment" in name or "_in_" in name]


def test_every_declared_feature_has_a_chinese_name_and_says_what_it_reads():
    assert [name for name, each in DECLARED.items() if each.zh.isascii() and each.zh != "EBITDA"] == []
    assert all(each.reads for each in DECLARED.values())
