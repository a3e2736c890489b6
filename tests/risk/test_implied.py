import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from risk import implied

NO_FLAGS = pd.DataFrame({"id": [], "flag": [], "detail": []}, dtype="str")


def market(holders, median=0.002):
    grades = pd.Series(np.repeat(list(holders), list(holders.values())), dtype="str")
    pds = pd.Series(np.random.default_rng(0).lognormal(np.log(median), 1, len(grades))).clip(upper=1)
    return pds, implied.places(grades)


def test_the_grades_have_the_agencies_shares():
    holders = {"AAA": 150, "AA+": 200, "AA": 500, "AA-": 120, "A+": 25, "BB": 5}
    pds, places = market(holders)
    counts = implied.implied_ratings(pds, implied.cut_points(pds, places), NO_FLAGS).value_counts()
    assert counts[["AAA", "AA+", "AA", "AA-"]].tolist() == [150, 200, 500, 120]


def test_the_lowest_grade_in_use_keeps_most_of_its_firms():
    pds, places = market({"AAA": 100, "AA+": 200, "AA": 700})
    counts = implied.implied_ratings(pds, implied.cut_points(pds, places), NO_FLAGS).value_counts()
    assert counts[["AAA", "AA+", "AA"]].tolist() == [100, 200, 680]


def test_with_few_rated_firms_each_published_rate_gives_its_own_grade():
    cuts = implied.cut_points(*market({"AAA": 10, "AA": 10}))
    rates = pd.Series([0, 0.0002, 0.0005, 0.0014, 0.0056, 0.0293, 0.2612, 1])
    assert not cuts["matched"].any()
    assert implied.implied_ratings(rates, cuts, NO_FLAGS).tolist() == [
        "AAA",
        "AA",
        "A",
        "BBB",
        "BB",
        "B",
        "CCC",
        "CCC",
    ]


@given(
    st.dictionaries(st.sampled_from([*implied.GRADES, "C"]), st.integers(1, 200), min_size=1),
    st.floats(1e-5, 0.5),
)
def test_the_cut_points_never_fall_and_the_floor_of_ccc_is_ccc(holders, median):
    cuts = implied.cut_points(*market(holders, median))
    assert (cuts["below"].diff().iloc[1:] >= -1e-12).all()
    assert implied.implied_ratings(pd.Series([0.2612]), cuts, NO_FLAGS).item() == "CCC"


def test_a_bad_year_is_taken_out_and_a_distress_floor_is_not():
    flagged = pd.DataFrame({"id": ["cut"], "flag": "distress_grade", "detail": "CCC"})
    pds = pd.Series({"plain": 1 - 0.99**4, "cut": 0.2612})
    assert implied.long_run_pds(pds, 4, flagged).tolist() == pytest.approx([0.01, 0.2612])
    assert implied.long_run_pds(pds, 1, NO_FLAGS).tolist() == pytest.approx(pds.tolist())


@pytest.mark.parametrize(
    ("flag", "detail", "best"),
    [
        ("distress_grade", "BB", "BB"),
        ("distress_grade", "Caa1", "CCC"),
        ("negative_equity", None, "A+"),
        ("parent_default", "BB", "A+"),
        ("audit_opinion", "disclaimer", "A+"),
        ("audit_opinion", "qualified", "AAA"),
        ("group_default", "BB", "AAA"),
    ],
)
def test_a_grave_flag_is_a_ceiling_and_never_a_floor(flag, detail, best):
    cuts = implied.cut_points(*market({"AAA": 150, "AA+": 200, "AA": 500, "AA-": 120}))
    flagged = pd.DataFrame({"id": ["safest", "worst"], "flag": flag, "detail": detail}, dtype="str")
    pds = pd.Series({"unflagged": 0, "safest": 0, "worst": 0.5})
    assert implied.implied_ratings(pds, cuts, flagged).tolist() == ["AAA", best, "CCC"]
