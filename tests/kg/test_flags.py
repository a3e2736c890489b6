"""Flags, cures, special issuers, worst grades and the newest accounts."""

from datetime import date

import pandas as pd

from kg.readers.grades import notch
from kg.views.accounts import newest_equity, newest_opinions, newest_periods
from kg.views.defaults import cured, in_default
from kg.views.flags import flag_keys, flags
from kg.views.grades import worst_grades
from kg.views.special import special_issuers
from tests.kg.worlds import World

DAY = date(2021, 6, 30)


def fail(world, firm, day, kind="missed_payment"):
    world.default(firm, date.fromisoformat(day))
    world.node(f"DefaultEvent:{firm}|{day}", kind=kind)


def rate(world, firm, day, agency, grade, scale="long"):
    rating = world.node(f"Rating:{scale}|{grade}", name=grade, scale=scale, notch=notch(f"{scale}:{grade}"))
    when = date.fromisoformat(day)
    world.link(firm, "RATED", rating, agency=agency, date=when, known_from=when, kind="action")


def test_a_default_flags_those_below_it_behind_it_and_beside_it(graph):
    world = World()
    for owner, firm in [("top", "failed"), ("failed", "child"), ("child", "grandchild"), ("top", "sister")]:
        world.link(owner, "OWNS", firm, stake=0.6)
    world.link("Government:state", "OWNS", "top", stake=1.0)
    world.link("Government:state", "OWNS", "cousin", stake=1.0)
    world.link("failed", "OWNS", "stranger", stake=0.05)
    world.link("failed", "GUARANTEES", "child")
    world.link("failed", "GUARANTEES", "released", until=date(2021, 1, 1))
    world.link("ring a", "OWNS", "ring b", stake=0.6)
    world.link("ring b", "OWNS", "ring a", stake=0.6)
    for firm in ("failed", "ring a"):
        fail(world, firm, "2021-03-01")
    world.write(graph)
    history = graph.history()
    found = flags(history.at(DAY))
    assert sorted(found[["id", "flag", "party"]].itertuples(index=False, name=None)) == [
        ("child", "guarantor_default", "failed"),
        ("child", "parent_default", "failed"),
        ("grandchild", "parent_default", "failed"),
        ("ring b", "parent_default", "ring a"),
        ("sister", "group_default", "failed"),
        ("top", "group_default", "failed"),
    ]
    assert set(found["date"]) == {pd.Timestamp("2021-03-01")}
    keys = flag_keys(found, pd.Index(["child", "cousin"]))
    assert keys.tolist() == [["parent_default", "guarantor_default"], []]
    assert flags(history.at(date(2021, 2, 28))).empty
    assert set(flags(history.at(date(2024, 3, 1)))["flag"]) == {"parent_default", "guarantor_default"}


def test_a_distress_grade_flags_those_below_it_until_its_firm_defaults(graph):
    world = World()
    for owner, firm in [("top", "weak"), ("weak", "child"), ("child", "grandchild"), ("top", "sister")]:
        world.link(owner, "OWNS", firm, stake=0.6)
    rate(world, "top", "2021-01-01", "one", "BBB-")
    rate(world, "weak", "2021-02-01", "one", "BB")
    fail(world, "weak", "2021-07-01")
    world.write(graph)
    assert flags(graph.snapshot(DAY)).dropna(subset="party")[["id", "flag", "party"]].to_numpy().tolist() == [
        ["child", "parent_distress", "weak"],
        ["grandchild", "parent_distress", "weak"],
    ]
    assert flags(graph.snapshot("2021-07-01")).query("id == 'child'")["flag"].tolist() == ["parent_default"]


def test_an_old_grade_on_another_scale_gives_way_only_to_a_domestic_one(graph):
    world = World()
    for firm in ("alone", "both"):
        rate(world, firm, "2016-07-01", "one", "BB", scale="chinabond")
    rate(world, "both", "2020-01-01", "two", "AA")
    world.write(graph)
    assert sorted(flags(graph.snapshot(DAY))["id"]) == ["alone", "both"]
    assert sorted(flags(graph.snapshot("2021-07-01"))["id"]) == ["alone"]


def test_which_defaults_cure(graph):
    world = World()
    for firm in ("slip", "slip, then failed"):
        fail(world, firm, "2018-01-01", "technical")
    fail(world, "slip, then failed", "2020-01-01")
    fail(world, "recent slip", "2020-07-01", "technical")
    for firm, day in [("silent", "2016-01-01"), ("back", "2016-01-01"), ("back too soon", "2018-07-01")]:
        fail(world, firm, day)
    fail(world, "silent", "2017-06-01", "extension")
    for firm in ("back", "back too soon"):
        world.link(firm, "ISSUED", world.node(f"Bond:{firm}", start=date(2020, 1, 1)))
    world.link("back", "OWNS", "child", stake=1.0)
    world.write(graph)
    snapshot = graph.snapshot(DAY)
    assert set(cured(snapshot).index) == {"slip", "back"}
    assert in_default(snapshot)["date"].astype(str).to_dict() == {
        "silent": "2016-01-01",
        "back too soon": "2018-07-01",
        "slip, then failed": "2020-01-01",
        "recent slip": "2020-07-01",
    }
    assert dict(flags(snapshot)[["id", "flag"]].to_numpy()) == dict.fromkeys(["slip", "back"], "past_default")


def test_one_agencys_grade_does_not_hide_anothers_worse_one(graph):
    world = World()
    for firm, day in [("split", "2020-06-01"), ("outdated", "2019-06-01")]:
        rate(world, firm, day, "x", "BB")
        rate(world, firm, "2021-01-01", "y", "AA")
    rate(world, "split", "2020-01-01", "z", "B", "chinabond")
    rate(world, "raised", "2020-06-01", "x", "BB")
    rate(world, "raised", "2021-01-01", "x", "A")
    rate(world, "abroad", "2021-01-01", "Moody's", "Ba2", "moodys")
    rate(world, "paper", "2021-01-01", "x", "B", "short")
    world.write(graph)
    snapshot = graph.snapshot(DAY)
    assert sorted(worst_grades(snapshot)[["head", "grade", "distress"]].to_numpy().tolist()) == [
        ["abroad", "Ba2", False],
        ["outdated", "AA", False],
        ["raised", "A", False],
        ["split", "B", True],
        ["split", "BB", True],
    ]
    assert flags(snapshot)[["id", "detail", "agency"]].to_numpy().tolist() == [["split", "B", "z"]]


def test_a_statement_that_is_silent_changes_nothing(graph):
    columns = ["company", "period_end", "net_assets", "debt_ratio", "audit_opinion", "revenue"]
    rows = [
        ("a", "2019-12-31", -5e6, None, "无法表示意见", 1e6),
        ("a", "2020-12-31", None, None, None, 1e6),
        ("b", "2019-12-31", -5e6, None, "保留意见", 1e6),
        ("b", "2020-12-31", 5e6, 0.5, "标准无保留意见", 1e6),
        ("c", "2020-12-31", None, 1.2, "带强调事项段的无保留意见", 1e6),
    ]
    graph.load(pd.DataFrame(rows, columns=columns), as_of=DAY)
    snapshot = graph.snapshot(DAY)
    assert set(newest_periods(snapshot)) == {pd.Timestamp("2020-12-31")}
    assert newest_equity(snapshot)["negative"].to_dict() == {"a": True, "b": False, "c": True}
    opinions = newest_opinions(snapshot)["audit_opinion"]
    assert opinions.to_dict() == {"a": "disclaimer", "b": "clean", "c": "emphasis"}
    assert [(row.id, row.flag, row.date.year) for row in flags(snapshot).itertuples()] == [
        ("a", "audit_opinion", 2019),
        ("a", "negative_equity", 2019),
        ("c", "negative_equity", 2020),
    ]


def test_banks_and_the_state_by_name_or_industry(graph):
    special = {
        **dict.fromkeys(["青禾农村商业银行股份有限公司", "青禾开发银行", "远岚证券有限责任公司"], "bank"),
        **dict.fromkeys(
            ["远岚人寿保险(集团)公司", "青禾银行白桥分行", "Tidemark Bank plc", "lender"], "bank"
        ),
        **dict.fromkeys(["青禾省人民政府", "Republic of Wendfell"], "state"),
    }
    world = World()
    for name in [
        *special,
        "青禾银行街置业有限公司",
        "青禾保险箱制造有限公司",
        "Riverbank Mills",
        "青禾市城投集团",
    ]:
        world.node(f"Company:{name}")
    world.link("lender", "IN_INDUSTRY", "Industry:商业银行", level=3)
    world.link("Government:青禾市国资委", "OWNS", "青禾市城投集团", stake=1.0)
    world.write(graph)
    assert special_issuers(graph.snapshot(DAY)).to_dict() == special
