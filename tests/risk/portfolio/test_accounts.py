from datetime import date
from statistics import NormalDist

import pandas as pd
import pytest

from kg.schema import EdgeType
from kg.snapshot import Snapshot
from risk.portfolio.accounts import POSTINGS, changed, equity_ratios, written_down
from risk.portfolio.curves import Curves
from risk.portfolio.shocks import nearer_to_default

#: As Wind exports it: ratios whose parts, such as interest and current liabilities, are not given.
YEAR = {
    **{"total_assets": 1000, "total_debt": 600, "net_assets": 400, "cash": 100, "revenue": 500},
    **{"operating_profit": 100, "net_profit": 80, "operating_margin": 0.2, "revenue_growth": 0.25},
    **{"debt_ratio": 0.6, "return_on_assets": 0.12, "interest_cover": 6, "return_on_equity": 0.2},
    **{"short_term_debt_share": 0.5, "current_ratio": 1.5, "cash_to_debt": 100 / 600},
}


@pytest.fixture
def snapshot():
    rows = {
        "a|2019": {"period_end": "2019-12-31", "months": 12, **YEAR},
        "a|2020": {"period_end": "2020-12-31", "months": 12, **YEAR},
        "a|2021": {
            "period_end": "2021-03-31",
            "months": 3,
            "total_assets": 1100,
            "net_assets": 420,
            "revenue": 100,
        },
        "b|2020": {"period_end": "2020-12-31", "months": 12, **YEAR},
    }
    filed = pd.DataFrame.from_dict(rows, "index").sort_index()
    filed = filed.astype(dict.fromkeys(filed, float) | {"period_end": "datetime64[s]"}).assign(currency="CNY")
    nodes = {"Company": pd.DataFrame(index=["a", "b", "c"]), "Statement": filed}
    reported = pd.DataFrame({"head": [0, 0, 0, 1], "tail": [0, 1, 2, 3]})
    return Snapshot(date(2021, 5, 1), nodes, {EdgeType("Company", "REPORTED", "Statement"): reported})


def test_revenue_down_30_percent_worked_by_hand(snapshot):
    """Revenue falls by 150, and three quarters of the costs of 400 fall by 30%: 90. So 60 is lost."""
    before = snapshot.nodes["Statement"].copy()
    shaken, having = changed(snapshot, pd.Index(["a", "c"]), "revenue", -0.3, 0.25)
    after = shaken.nodes["Statement"]
    assert after.loc["a|2020", list(YEAR)].to_dict() == pytest.approx(
        {
            **{"total_assets": 1000, "total_debt": 660, "net_assets": 340, "cash": 100, "revenue": 350},
            **{
                "operating_profit": 40,
                "net_profit": 20,
                "operating_margin": 40 / 350,
                "revenue_growth": -0.125,
            },
            **{
                "debt_ratio": 0.66,
                "return_on_assets": 0.06,
                "interest_cover": 3,
                "return_on_equity": 20 / 340,
            },
            **{"short_term_debt_share": 360 / 660, "current_ratio": 450 / 360, "cash_to_debt": 100 / 660},
        }
    )
    assert after.loc["a|2021", ["net_assets", "revenue"]].tolist() == pytest.approx([360, 70])
    assert after.isna().equals(before.isna())
    assert after.loc[["a|2019", "b|2020"]].equals(before.loc[["a|2019", "b|2020"]])
    assert snapshot.nodes["Statement"].equals(before)
    assert list(having) == ["a"]


def test_a_traders_fixed_costs_go_by_its_assets(snapshot):
    """Of costs of 9,900, a quarter of its assets of 1,000 are fixed. Its margin is 100; 30% of both go."""
    snapshot.nodes["Statement"].loc["b|2020", ["revenue", "operating_margin"]] = 10_000, 0.01
    shaken, _ = changed(snapshot, pd.Index(["b"]), "revenue", -0.3, 0.25)
    assert equity_ratios(snapshot).to_dict() == pytest.approx({"a": 420 / 1100, "b": 0.4})
    assert equity_ratios(shaken)["b"] == pytest.approx((400 - 0.3 * (250 + 100)) / 1000)


def test_lost_equity_shortens_the_distance_to_default_and_lowers_no_pd():
    pds = {"halved": 0.01, "wiped out": 0.01, "stronger": 0.01, "doomed": 0.8, "failed": 1.0, "safe": 0.0}
    curves = Curves.of(pd.DataFrame({"pd": pds}))
    left = pd.Series([0.5, -2, 1.2, 0.5, 0.5, 0, 0.5], [*pds, "unscored"])
    after = curves.times(nearer_to_default(curves, left)).within(pd.Index(list(pds)))
    halved = NormalDist().cdf(NormalDist().inv_cdf(0.01) / 2)
    assert after.tolist() == pytest.approx([halved, 0.5, 0.01, 0.8, 1, 0])


def test_a_figure_that_only_ratios_show_can_change(snapshot):
    after = changed(snapshot, pd.Index(["b"]), "interest_cost", 0.5, 0)[0].nodes["Statement"].loc["b|2020"]
    assert after[["interest_cover", "net_profit", "return_on_assets"]].tolist() == pytest.approx(
        [4, 70, 0.12]
    )


@pytest.mark.parametrize("item", POSTINGS)
def test_the_balance_sheet_still_balances(snapshot, item):
    nodes = snapshot.nodes["Statement"]
    nodes[item] = nodes.get(item, 50.0)
    before, after = (
        nodes.loc["b|2020"],
        changed(snapshot, pd.Index(["b"]), item, -0.2, 0.25)[0].nodes["Statement"].loc["b|2020"],
    )
    assert after[item] == pytest.approx(0.8 * before[item])
    assert after["total_assets"] == pytest.approx(after["total_debt"] + after["net_assets"])
    assert after["debt_ratio"] == pytest.approx(after["total_debt"] / after["total_assets"])
    assert after["debt_ratio"] != before["debt_ratio"]


def test_a_loss_comes_off_the_newest_net_assets(snapshot):
    after = written_down(snapshot, pd.Series({"a": 100.0, "c": 5.0})).nodes["Statement"]
    assert after["net_assets"].tolist() == pytest.approx([400, 300, 320, 400])
    assert after.loc["a|2020", "debt_ratio"] == pytest.approx(600 / 900)
