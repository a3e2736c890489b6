import numpy as np
import pandas as pd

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
