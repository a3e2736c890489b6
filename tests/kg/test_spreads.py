"""Spreads, falls in price and their flags, on a few bonds whose right figures are worked by hand."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from kg.daily import pieces
from kg.daily.grid import Grid
from kg.daily.prices import Prices
from kg.daily.series import MarketSeries
from kg.language import speaking
from kg.schema import VALUATIONS
from kg.views.flags import flags
from kg.views.spreads import bond_spreads, price_falls, spread_history, spread_jumps, spreads
from risk.reports.flag_words import flag_texts
from tests.conftest import clear
from tests.kg.worlds import World

DAY = date(2021, 6, 30)
WEEKDAYS = pd.bdate_range(end=DAY, periods=60)
PEERS = [f"peer {number}" for number in range(24)]


def after(days):
    return DAY + timedelta(days)


@pytest.fixture(scope="module")
def history(scratch_server):
    """Each bond is named after its issuer. The peers are graded AA, and so is ``a``."""
    world, half_year = World(), 182
    terms = {
        "a:short": {"maturity": after(365), "amount": 3e8, "balance": 1e8},
        "a:long": {"maturity": after(3 * 365), "amount": 3e8},
        "a:due": {"maturity": after(20)},
        "a:backed": {},
        "a:junior": {"name": "20某某永续债01"},
        "a:ranked": {"seniority": "次级"},
        "b:backed": {},
        "b:put": {"maturity": after(5 * 365), "put_date": after(2 * 365)},
        "c:backed": {},
        "c:convertible": {"name": "某某转债"},
        "d:paying": {"maturity": date(2025, 6, 21), "coupon": 7.0},
        "d:dollars": {"currency": "USD"},
        "e:ended": {"maturity": after(-10)},
        "failed:bond": {},
        **{f"{peer}:bond": {} for peer in PEERS},
    }
    for bond, own in terms.items():
        world.node(f"Bond:{bond}", **{"maturity": after(3 * 365 + half_year), "amount": 1e8} | own)
        world.link(bond.partition(":")[0], "ISSUED", f"Bond:{bond}")
        if bond.endswith("backed"):
            world.link("guarantor", "GUARANTEES", f"Bond:{bond}")
    grade = world.node("Rating:long|AA", name="AA", scale="long", notch=3)
    for firm in ["a", *PEERS]:
        world.link(firm, "RATED", grade, date=after(-300), kind="action")
    world.default("failed", after(-5))
    for firm, ago, severity in [("a", 179, "grave"), ("b", 180, "grave"), ("c", 1, "serious")]:
        story = {
            "date": after(-ago),
            "kind": "overdue_bills",
            "severity": severity,
            "text": "商票逾期 3 亿元",
        }
        world.link(firm, "IN_EVENT", world.node(f"Event:{firm}", **story), known_from=after(-ago))
    world.write(clear(scratch_server))
    return scratch_server.history()


def valued(history, *quotes, day=DAY, curve=(2.0, 3.0)):
    """The treasury curve is 2% at one year and 3% at three. Each of ``quotes`` is a frame or its columns."""
    rows = pd.concat([pd.DataFrame(each) for each in quotes], ignore_index=True)
    points = [
        pd.DataFrame({"name": f"中债国债到期收益率:{years}年", "date": WEEKDAYS, "value": value})
        for years, value in zip((1, 3), curve, strict=False)
    ]
    series = MarketSeries.of(pd.concat(points)) if points else MarketSeries()
    return replace(history, prices=Prices.of(rows), series=series).at(day)


def yields(day=DAY, **by_bond):
    bonds = [name.replace("_", ":") for name in by_bond]
    return {"bond": bonds, "date": day, "yield": list(by_bond.values())}


def path(bond, steps, figure="price", **others):
    """Daily figures that change to each value of ``steps`` so many weekdays before the end."""
    values = pd.Series({WEEKDAYS[-1 - ago]: float(value) for ago, value in steps.items()})
    return {"bond": bond, "date": WEEKDAYS, figure: values.reindex(WEEKDAYS).ffill().to_numpy(), **others}


def test_an_issuers_spread_is_that_of_its_own_credit_weighed_by_balance(history):
    today = yields(a_short=3.0, a_long=5.0, a_due=40.0, a_backed=3.1, a_junior=9.0, b_backed=3.1, b_put=4.0)
    others = yields(
        a_ranked=8.0, c_backed=3.5, c_convertible=-4.0, d_dollars=6.0, e_ended=5.0, failed_bond=80.0
    )
    found = spreads(valued(history, today, others))
    assert found["spread"].dropna().to_dict() == pytest.approx({"a": (100 + 3 * 200) / 4, "b": 150, "c": 50})
    assert found["basis"].to_dict() == {"a": "plain", "b": "plain", "c": "guaranteed", "d": "plain"}
    assert (found.loc["a", "bonds"], found.loc["b", "term"], found.loc["d", "yield"]) == (2, 2, 6)


def test_a_stated_spread_or_term_comes_first(history):
    quotes = yields(a_long=5.0, b_put=4.0) | {"spread": [123.0, np.nan], "term": [np.nan, 5.0]}
    assert spreads(valued(history, quotes))["spread"].to_dict() == pytest.approx({"a": 123, "b": 100})


def test_a_stale_valuation_does_not_count(history):
    found = spreads(
        valued(history, yields(a_short=3.0), yields(after(-20), a_long=9.0), yields(after(-36), b_put=4.0))
    )
    assert found["spread"].to_dict() == pytest.approx({"a": 100})


@pytest.mark.parametrize(("other", "its_spread"), [("a:long", 100.0), ("a:junior", 300.0)])
def test_a_bond_that_nears_its_end_leaves_the_spread_gradually(history, other, its_spread):
    def spread(days_left):
        quotes = {"bond": ["a:short", other], "date": DAY, "spread": [2000.0, its_spread]}
        return spreads(valued(history, quotes | {"term": [days_left / 365, 3]})).loc["a", "spread"]

    steps = np.array([spread(days_left) for days_left in range(140, 39, -10)])
    assert steps[-1] == pytest.approx(its_spread)
    assert np.all(-np.diff(steps) <= (steps[0] - its_spread) / 6)


def test_a_months_change_is_on_the_same_bonds(history):
    def stated(ago, **by_bond):
        return {
            "bond": [f"a:{name}" for name in by_bond],
            "date": after(-ago),
            "spread": list(by_bond.values()),
        }

    quotes = stated(30, long=200.0, due=900.0), stated(7, long=500.0), stated(0, long=230.0, short=50.0)
    assert spreads(valued(history, *quotes)).loc["a", "change"] == 30
    assert np.isnan(spreads(valued(history, *quotes[1:])).loc["a", "change"])


@pytest.mark.parametrize("curve", [(2.0, 3.0), ()])
def test_the_gap_is_to_like_grades_and_terms_and_needs_no_curve(history, curve):
    peers = {"bond": [f"{peer}:bond" for peer in PEERS], "date": DAY, "yield": 4.0}
    snapshot = valued(
        history,
        peers,
        yields(a_long=6.5, a_short=9.0, b_put=4.0),
        yields(after(-30), a_long=6.0),
        curve=curve,
    )
    bonds, issuer = bond_spreads(snapshot).set_index("bond"), spreads(snapshot).loc["a"]
    assert bonds["gap"].drop(peers["bond"]).dropna().to_dict() == pytest.approx({"a:long": 250})
    assert (issuer["gap"], issuer["yield_change"]) == pytest.approx((250, 50))
    assert np.isnan(issuer["spread"]) == (not curve)


def test_a_spread_over_time_ends_with_the_day_or_the_default(history):
    quotes = path("a:long", {59: 5, 3: 6}, "yield"), path("failed:bond", {59: 5}, "yield")
    line = spread_history(valued(history, *quotes, day=after(-1)), "a")
    assert line["date"].tolist() == list(WEEKDAYS[:-1])
    assert line["spread"].iloc[[0, -1]].tolist() == pytest.approx([200, 300])
    assert spread_history(valued(history, *quotes), "failed")["date"].max().date() == after(-6)


def fallen(snapshot, since=None):
    rows = price_falls(snapshot, since)
    return [(row.bond, len(WEEKDAYS[row.date < WEEKDAYS]), round(row.fall, 3)) for row in rows.itertuples()]


def test_a_fall_in_a_day_is_told_once_with_its_figures(history):
    snapshot = valued(history, path("a:long", {59: 100, 9: 91, 5: 90.9, 4: 91, 2: 90.8}))
    assert fallen(snapshot) == [("a:long", 9, 0.09)]
    row = price_falls(snapshot).iloc[0]
    assert (row["id"], row["before"], row["price"], row["since"]) == ("a", 100, 91, WEEKDAYS[-11])
    assert fallen(snapshot, WEEKDAYS[-10]) == []
    assert fallen(valued(history, path("a:long", {59: 100, 9: 95.1}))) == []
    assert fallen(valued(history, path("a:long", {59: 100, 9: 95}))) == [("a:long", 9, 0.05)]


def test_a_slide_is_told_each_time_that_it_goes_as_far_again(history):
    slide = path("a:long", {59: 100} | {ago: 80 + ago for ago in range(20)})
    assert fallen(valued(history, slide)) == [("a:long", 12, 0.08), ("a:long", 4, 0.16)]


def test_a_fall_shows_in_month_ends_and_in_yields_alone(history):
    month_ends = {"bond": "a:long", "date": [after(-30), DAY]}
    assert fallen(valued(history, month_ends | {"price": [100, 90]})) == [("a:long", 0, 0.1)]
    assert fallen(valued(history, month_ends | {"price": [100, 94]})) == []
    (_, _, fall), *_ = fallen(valued(history, path("a:long", {59: 4, 0: 8}, "yield")))
    assert fall == pytest.approx(1 - (4 / 1.08 + 4 / 1.08**2 + 104 / 1.08**3) / 100, abs=0.005)


@pytest.mark.parametrize(
    ("quotes", "is_fall"),
    [
        (path("d:paying", {59: 107, 7: 100.1}, "full_price"), False),
        (path("d:paying", {59: 101, 7: 80.8}), False),
        (path("d:paying", {59: 101, 7: 64}), True),
        (path("d:paying", {59: 101, 20: 80.8}), True),
        (path("d:paying", {59: 101, 20: 80.8}, **{"yield": 5.0}), False),
        (path("d:paying", {59: 101, 20: 89}, **{"yield": 5.0}), True),
        (path("d:paying", {59: 100, 7: 80}) | path("d:paying", {59: 5, 7: 12}, "yield"), True),
        (path("d:paying", {59: 100, 20: 88}) | path("d:paying", {59: 100, 20: 88}, "principal"), False),
        (path("a:long", {59: 4, 5: 9}, "yield", price=[100.0] + [np.nan] * 59), True),
        (path("a:long", {59: 4, 5: 9}, "yield", price=[np.nan] * 59 + [88.0]), True),
        (path("c:convertible", {59: 150, 5: 110}), False),
        (path("c:convertible", {59: 110, 5: 85}), True),
        (path("e:ended", {59: 100, 5: 3}), False),
        (path("a:long", {59: 100, 5: 0, 4: 100}), False),
    ],
    ids=lambda value: str(value) if isinstance(value, bool) else value["bond"],
)
def test_a_payment_a_share_price_or_a_blank_is_no_fall(history, quotes, is_fall):
    assert bool(fallen(valued(history, quotes))) == is_fall


def test_a_move_of_the_whole_market_is_no_fall_and_hides_none(history):
    market = [path(f"{peer}:bond", {59: 100, 3: 93}) for peer in PEERS]
    assert fallen(valued(history, *market, path("a:long", {59: 100, 3: 72}))) == [("a:long", 3, 0.28)]
    assert len(fallen(valued(history, *market[:3]))) == 3
    calm = [pd.DataFrame(path(f"{peer}:bond", {59: 100}))[:-4] for peer in PEERS[11:]]
    assert len(fallen(valued(history, *market[:11], *calm))) == 11
    dearer = np.where(np.arange(60) >= 56, 5.0, 3.0)
    assert fallen(valued(history, *market[:3], curve=(dearer, dearer))) == []


def test_a_spread_jumps_where_a_short_bonds_price_hardly_falls(history):
    short = path("a:short", {59: 100, 2: 98}) | path("a:short", {59: 4, 2: 6}, "yield")
    snapshot = valued(history, short, path("a:due", {59: 4, 2: 30}, "yield"))
    assert spread_jumps(snapshot)[["id", "bond", "jump"]].to_numpy().tolist() == [["a", "a:short", 200]]
    assert fallen(snapshot) == []


def test_the_matrices_hold_the_settled_figures_and_keep_trades_apart(history):
    def file(standing, exported, **columns):
        rows = pd.DataFrame({"key": "a:long", "standing": standing, **columns})
        return [replace(each, exported=exported) for each in pieces.cut(pieces.as_table(VALUATIONS, rows))]

    told = [
        *file(pieces.VALUED, after(-1), date=WEEKDAYS[-4:-1], price=[100.0, 10.0, 100.0]),
        *file(pieces.VALUED, DAY, date=WEEKDAYS[-3:-2], price=99.0),
        *file(pieces.TRADED, DAY, date=WEEKDAYS[-2:], price=90.0),
    ]
    whole = replace(history, prices=replace(valued(history, path("a:long", {59: 1})).prices, pieces=told))
    prices = Grid(whole.at(DAY).prices, after(-30))["price"]
    np.testing.assert_equal(prices.T, [[100, 99, 100, np.nan], [np.nan, np.nan, np.nan, 90]])
    assert fallen(whole.at(DAY)) == []
    assert fallen(whole.at(after(-1))) == [("a:long", 2, 0.9)]


def test_a_fall_and_grave_news_are_flags_that_lapse(history):
    quotes = path("b:put", {59: 101.5, 0: 90})
    found = flags(valued(history, quotes))
    assert flag_texts(found).to_dict() == {
        "a": "Grave news on 2021-01-02: Overdue commercial bills (“商票逾期 3 亿元”)",
        "b": "Sharp fall in price: b:put fell 11.3%, from 101.50 on 2021-06-29 to 90.00 on 2021-06-30",
    }
    with speaking("zh"):
        assert flag_texts(found).to_dict() == {
            "a": "重大负面舆情（2021-01-02）：票据逾期（“商票逾期 3 亿元”）",
            "b": "价格大幅下跌：b:put 下跌 11.3%，由 2021-06-29 的 101.50 元跌至 2021-06-30 的 90.00 元",
        }
    on_watch = {days: set(flags(valued(history, quotes, day=after(days)))["id"]) for days in (-1, 34, 35)}
    assert on_watch == {-1: {"a", "b"}, 34: {"b"}, 35: set()}


def test_with_no_prices_every_table_is_empty_and_whole(history):
    empty, full = history.at(DAY), valued(history, path("a:long", {59: 4, 2: 8}, "yield"))
    for view in (spreads, bond_spreads, price_falls, spread_jumps, lambda day: spread_history(day, "a")):
        assert view(empty).empty and len(view(full))
        assert list(view(empty)) == list(view(full))
