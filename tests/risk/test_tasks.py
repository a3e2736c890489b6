import re
import tomllib
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg.errors import InputError
from risk.datasets.describing import Reading, describe, describe_dated
from risk.datasets.splits import folds_by_issuer
from risk.tasks import BUILT_IN, load_task, parse_task
from tests.conftest import clear
from tests.kg.files import write

START = date(2018, 5, 1)

FILES = {
    "statements.csv": """
        company,period_end,total_assets,net_profit
        Sound,2016-12-31,100,10
        Sound,2017-12-31,300,20
        Sound,2018-09-30,400,5
        Same Day,2017-12-31,100,1
        Last Day,2017-12-31,100,1
        Day After,2017-12-31,100,1
        Extended,2017-12-31,100,1
        Late,2016-12-31,100,1
    """,
    "companies.csv": "name,province,industry\n"
    + "".join(f"{name},North,Steel\n" for name in ("Sound", "Same Day", "Last Day", "Extended")),
    "defaults.csv": """
        issuer,default_date,code,kind
        Old,2016-03-01,,missed_payment
        Same Day,2018-05-01,,missed_payment
        Extended,2018-09-01,E1.IB,extension
        Last Day,2019-05-01,,missed_payment
        Day After,2019-05-02,,missed_payment
    """,
    "bonds.csv": """
        code,issuer,amount,coupon,start,maturity,guarantor
        S1.IB,Sound,50,5,2016-01-01,2019-01-01,Same Day
        S2.IB,Sound,70,6,2017-01-01,2022-01-01,
        S3.IB,Sound,90,6,2015-01-01,2017-01-01,
        E1.IB,Extended,10,7,2017-01-01,2020-01-01,Same Day
        D1.IB,Same Day,10,7,2017-01-01,2020-01-01,
    """,
    "ratings.csv": """
        company,date,rating,agency
        Sound,2017-06-01,AAA,Dagong
        Sound,2018-06-01,AA+,Dagong
        Extended,2017-06-01,AA,Dagong
        Extended,2018-01-01,A,Lianhe
    """,
}


@pytest.fixture(scope="module")
def history(scratch_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("firms")
    graph = clear(scratch_server)
    graph.load(*(write(folder, name, text.rstrip(" ")) for name, text in FILES.items()), as_of="2019-06-30")
    return graph.history()


def named(history, ids, label="Company"):
    return sorted(history.nodes[label].loc[ids, "name" if label == "Company" else "code"])


def features(history, day, name, **options):
    snapshot = history.at(day)
    ids = snapshot.nodes["Company"].query("name == @name").index
    data, _ = describe(snapshot, pd.DataFrame({"id": ids, "group": ids}), Reading(load_task(), **options))
    return data.table.iloc[0]


def test_the_window_leaves_out_its_first_day_and_takes_in_its_last(history):
    outcomes = load_task("issuer-default").outcomes(history.at(START), history.at())
    assert named(history, outcomes.index) == ["Day After", "Extended", "Last Day", "Sound"]
    assert named(history, outcomes.index[outcomes["y"] == 1]) == ["Extended", "Last Day"]


def test_a_late_filer_is_scored_but_not_learnt_from(history):
    task, snapshot = load_task("issuer-default"), history.at(START)
    assert named(history, task.scored(snapshot).difference(task.cohort(snapshot))) == ["Late"]


def test_a_bond_cohort_is_outstanding_and_its_issuer_sound(history):
    outcomes = load_task("bond-default").outcomes(history.at(START), history.at())
    assert named(history, outcomes.index, "Bond") == ["E1.IB", "S1.IB", "S2.IB"]
    assert named(history, outcomes.index[outcomes["y"] == 1], "Bond") == ["E1.IB"]


def test_a_users_task_chooses_its_events_and_horizon(history, tmp_path):
    path = write(tmp_path, "mine.toml", 'kind = "forward"\nhorizon_months = 13\nevents = ["missed_payment"]')
    outcomes = load_task(path).outcomes(history.at(START), history.at())
    assert named(history, outcomes.index[outcomes["y"] == 1]) == ["Day After", "Last Day"]


def test_an_unfinished_window_is_refused(history):
    with pytest.raises(InputError, match="up to 2019-07-01"):
        load_task("issuer-default").outcomes(history.at("2018-07-01"), history.at())


def test_cohorts_lie_inside_the_default_record(history):
    days = [str(day) for day in load_task("issuer-default").cohort_dates(history.at())]
    assert days == [f"{year}-{end}" for year in range(2016, 2020) for end in ("06-30", "12-31")][:-1]


def test_banks_and_firms_without_fresh_accounts_are_not_judged(graph):
    names = ["Fresh", "Late", "Stale", "国家开发银行"]
    ends = ["2018-12-31", "2017-12-31", "2015-12-31", "2018-12-31"]
    accounts = pd.DataFrame({"company": names, "period_end": ends, "total_assets": 1e9})
    issuers = ["Stale", "Blank", "Cut", "财政部"]
    bonds = pd.DataFrame({"code": [f"{n}.IB" for n in range(4)], "issuer": issuers, "maturity": "2022-01-01"})
    cut = pd.DataFrame({"company": ["Cut"], "date": "2019-03-01", "rating": "CC"})
    opinions = {"company": ["Stale", "Blank", "Late"], "period_end": "2018-12-31"}
    opinions = pd.DataFrame(opinions | {"audit_opinion": ["标准无保留意见", "未经审计", "保留意见"]})
    graph.load(accounts, bonds, cut, opinions, as_of="2019-06-30")
    task, snapshot = load_task(), graph.snapshot("2019-06-30")
    assert list(task.scored(snapshot)) == ["cut", "fresh", "late"]
    late = features(graph.history(), "2019-06-30", "Late")
    assert late[["total_assets", "audit_opinion"]].tolist() == [1e9, 2]
    assert task.unjudged(snapshot).to_dict() == {
        "blank": "no accounts",
        "stale": "stale accounts",
        "国家开发银行": "bank",
        "财政部": "state",
    }


def test_a_near_miss_is_a_downgrade_or_a_later_default(history):
    task = load_task("issuer-default")
    warned = task.warnings(task.cohort(history.at(START)), START, history.at())
    by_name = warned.set_axis(history.nodes["Company"].loc[warned.index, "name"])
    assert by_name[["Sound", "Day After"]].tolist() == [
        pd.Timestamp("2018-06-01"),
        pd.Timestamp("2019-05-02"),
    ]


def test_a_third_quarter_updates_balances_but_is_not_a_year(history):
    row = features(history, "2018-12-01", "Sound")
    expected = {
        "total_assets": 400,
        "net_profit": 20,
        "total_assets:change": pytest.approx(1 / 7),
        "statements": 2,
    }
    assert row[list(expected)].to_dict() == expected


def test_bonds_grades_and_neighbours_are_as_of_the_day(history):
    before, after = (features(history, day, "Sound") for day in ("2018-04-30", "2018-06-01"))
    columns = ["bonds", "bonds_due", "rating", "downgrades", "ties:guarantor defaulted"]
    assert before[columns].tolist() == [120, 50, 1, 0, 0]
    assert after[columns].tolist() == [120, 50, 2, 1, 1]


def test_a_firm_does_not_count_towards_its_own_surroundings(history):
    sound, extended = (features(history, "2018-10-01", name) for name in ("Sound", "Extended"))
    column = "ties:guarantor's other firms recent_default"
    assert sound[column] > 0 == extended[column]
    assert sound["region_1:segment_recent_default"] == pytest.approx(
        2 * extended["region_1:segment_recent_default"]
    )


def test_another_agencys_lower_grade_is_no_downgrade(history):
    assert features(history, START, "Extended")[["rating", "downgrades"]].tolist() == [6, 0]


def test_a_dated_case_sees_nothing_after_its_day(history):
    snapshot = history.at()
    cases = load_task("rating").cases(snapshot).assign(date=pd.Timestamp("2017-06-01"))
    assert cases["y"].tolist() == [2, 1]
    (data,) = describe_dated(history, cases.assign(group=cases["id"]), Reading(load_task("rating")))
    assert data.table.loc[1, ["total_assets", "rating"]].tolist() == [100, 1]
    assert data.graph.parties.set_index("name")["defaulted"].to_dict()["Same Day"] == 0


def test_hidden_inputs_are_gone(history):
    row = features(history, START, "Sound", hidden=("RATED", "net_profit", "LOCATED_IN.1"))
    assert row.index.intersection(["rating", "net_profit", "profit_to_assets", "region_1"]).empty
    assert "industry_1" in row
    assert not features(history, START, "Sound", links="none").filter(regex="ties|segment|_in_").size


def test_the_manuals_task_files_parse():
    manual = (Path(__file__).parents[2] / "docs" / "tasks.md").read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    kinds = [parse_task({"name": "example", **tomllib.loads(text)}).kind for text in examples]
    assert kinds == ["forward", "label", "rating"]


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_tasks_parse(name):
    assert len(load_task(name).classes) >= 2


@pytest.mark.parametrize(
    "text, words",
    [
        ('kind = "forward"\nhorizon = 3', "correct `horizon`"),
        ('kind = "backward"', "correct `kind`"),
        ('kind = "forward"\nhide = "RATED"', "correct `hide`"),
        ("kind = forward", "not TOML"),
    ],
)
def test_a_wrong_task_file_gets_one_line(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        load_task(write(tmp_path, "mine.toml", text))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 15), st.integers(0, 2)), min_size=1, max_size=60), st.integers(0, 9))
def test_folds_hold_out_every_case_once_and_never_divide_an_issuer(rows, seed):
    cases = pd.DataFrame(rows, columns=["group", "y"])
    folds = folds_by_issuer(cases, 3, seed)
    assert sorted(np.concatenate([held for _, held in folds])) == list(cases.index)
    assert all(set(cases["group"][train]).isdisjoint(cases["group"][held]) for train, held in folds)


@pytest.mark.parametrize(
    ("day", "expected"), [("2014-12-31", ["HELD.IB", "OLD.IB"]), ("2015-01-01", ["HELD.IB"])]
)
def test_a_bond_of_unknown_maturity_lasts_five_years_or_while_held(graph, day, expected):
    bonds = pd.DataFrame({"code": ["OLD.IB", "HELD.IB"], "issuer": "a", "start": "2010-01-01"})
    holdings = pd.DataFrame({"portfolio": ["f"], "code": "HELD.IB", "amount": 1e6, "date": "2014-06-30"})
    graph.load(bonds, holdings)
    assert list(load_task("bond-default").scored(graph.snapshot(day))) == expected
