import numpy as np
import pandas as pd
import pytest

from tests.kg.files import write


def found(graph):
    return {(finding.kind, finding.subject) for finding in graph.check()}


def test_a_bond_table_that_gives_its_label_away(graph, tmp_path):
    failed = np.arange(640) < 30
    table = pd.DataFrame(
        {
            "code": [f"{n}.IB" for n in range(640)],
            "issuer": [f"Firm {n}" for n in range(640)],
            "start": "2014-01-01",
            "maturity": np.where(np.arange(640) < 10, "2021-01-01", "2017-01-01"),
            "label": failed.astype(int),
            "default_date": np.where(failed, "2016-06-01", ""),
            "sub_industry": np.where(failed, "Steel", ""),
            "province": "North",
            "rating": np.where(failed, "C", "AA"),
            "roe": np.random.default_rng(0).normal(size=640),
            "revenue": np.where(failed, 1, 2),
        }
    )
    graph.load(table, as_of="2018-07-01")
    assert found(graph) >= {
        ("leak", "sub_industry"),
        ("leak", "revenue"),
        ("leak", "RATED.latest"),
        ("selection", "maturity"),
        ("undated", "return_on_equity"),
    }
    assert not found(graph) & {("leak", "LOCATED_IN.1"), ("leak", "return_on_equity")}
    assert graph.snapshot("2016-05-31").relation("IN_INDUSTRY").empty


def test_a_relation_that_was_collected_for_defaulters_alone(graph):
    firms = [f"Firm {n}" for n in range(40)]
    graph.load(
        pd.DataFrame({"name": firms, "province": "North"}),
        pd.DataFrame({"issuer": firms[:8], "default_date": "2018-01-01"}),
        pd.DataFrame({"company": firms[:8], "person": "Lee", "start": "2015-01-01"}),
    )
    assert found(graph) == {("leak", "OFFICER_OF")}


def test_duplicates_are_suggested_and_gaps_named(graph, tmp_path):
    years = [f"Firm {n},{year},1" for n in range(30) for year in (2014, 2016)]
    graph.load(
        write(
            tmp_path,
            "a.csv",
            "\n".join(["company,year,revenue", *years, "青禾集团公司,2014,1", "青禾集团有限公司,2016,1"]),
        )
    )
    assert found(graph) == {("duplicate", "青禾集团公司"), ("gap", "annual statements"), ("gap", "defaults")}


def test_the_generated_market_has_no_leak(market):
    assert not [finding for finding in market.check() if finding.kind in ("leak", "selection", "undated")]


def pairs(graph):
    return [f.message.partition(" may be")[0].split(" and ") for f in graph.check() if f.kind == "duplicate"]


def test_a_parent_and_its_listed_arm_are_no_duplicates(graph):
    renamed = [
        ["青禾集团公司", "青禾集团有限公司"],
        ["鹿汀集团公司", "鹿汀集团有限公司"],
        ["白桥铝业公司", "白桥铝业集团有限公司"],
        ["远汀证券有限责任公司", "远汀证券股份有限公司"],
    ]
    others = [
        "青禾股份有限公司",
        "鹿汀有限公司",
        "白桥铝业股份有限公司",
        "松岚医药(集团)有限公司",
        "松岚医药集团股份有限公司",
    ]
    graph.load(pd.DataFrame({"name": [*np.ravel(renamed), *others], "province": "North"}))
    assert sorted(map(sorted, pairs(graph))) == sorted(map(sorted, renamed))


def test_the_most_serious_findings_come_first(graph, cli):
    firms = [f"Firm {n} {form}" for n in range(8) for form in ("Inc", "Ltd")]
    graph.load(pd.DataFrame({"name": firms, "province": "North"}))
    for firm, day in (("Firm 7 Ltd", "2018-06-30"), ("Other", "2022-06-30")):
        graph.load(pd.DataFrame({"issuer": [firm], "default_date": [day]}), as_of=day)
    gap, *rest = graph.check()
    assert gap.kind == "gap" and "between 2018-06-30 and 2022-06-30" in gap.message
    assert [finding.kind for finding in rest] == ["duplicate"] * 8
    assert pairs(graph)[0] == ["Firm 7 Inc", "Firm 7 Ltd"]
    lines = cli("kg", "check", home=graph.home).out.splitlines()
    assert len(lines) == 7 and lines[-1].startswith("duplicate: 3 more")


@pytest.mark.parametrize(
    ("last_news", "thin"),
    [
        ("2017-11-30", set()),
        ("2018-03-31", {"rating actions"}),
        ("2018-06-30", {"rating actions", "annual statements"}),
    ],
)
def test_a_year_is_thin_only_once_it_is_over_and_its_reports_are_due(graph, last_news, thin):
    firms, years = [*(f"Firm {n}" for n in range(30)), "Firm 0"], [2016] * 30 + [2017]
    statements = pd.DataFrame({"company": firms, "year": years, "revenue": 1})
    ratings = pd.DataFrame({"company": firms, "rating": "AA", "agency": "Acme Ratings"})
    ratings["date"] = [f"{year}-02-01" for year in years]
    defaults = pd.DataFrame({"issuer": ["Firm 1"], "default_date": [last_news]})
    graph.load(statements[statements["year"] < int(last_news[:4])], ratings, defaults, as_of=last_news)
    assert {subject for kind, subject in found(graph) if kind == "gap"} == thin
