"""Valuations and news in the store: editions, corrections, unloads and crashes."""

import os
import shutil
from datetime import date

import pytest

from kg.loading import latest, reading
from kg.loading.differences import Counts
from kg.views.days import default_day
from kg.views.events import events
from tests.kg.files import contents, rows, write

BONDS = """
债券代码,发行人,起息日期,到期日期,票面利率,跨市场代码
1001.IB,甲公司,2019-01-04,2025-01-04,5,120001.SH
2002.IB,乙公司,2019-01-04,2026-01-04,6,
"""
ON_NODES = "MATCH (b:Bond) WHERE b.valued_on IS NOT NULL RETURN b.id, toString(b.valued_on), b.latest_price"


def day(folder, number, name=None, **prices):
    lines = [f"{code[1:].replace('_', '.')},2020-06-{number:02},{price}" for code, price in prices.items()]
    return write(folder, name or f"估值_202006{number:02}.csv", "\n".join(["code,date,price", *lines]))


def prices_on(graph, as_of):
    return graph.snapshot(as_of).prices.latest()[["bond", "price"]].to_numpy().tolist()


@pytest.fixture
def bonds(graph, tmp_path):
    graph.load(write(tmp_path, "bonds.csv", BONDS), as_of="2020-05-31")
    return graph


def test_the_newest_is_on_the_node_and_reaches_no_earlier_snapshot(bonds, tmp_path):
    bonds.load(day(tmp_path, 1, b120001_SH=99, b2002=98), as_of="2020-06-01")
    first, whole = bonds.snapshot("2020-06-01"), contents(bonds)
    bonds.load(day(tmp_path, 2, b1001_IB=80), as_of="2020-06-02")
    assert rows(bonds, ON_NODES) == [("1001.IB", "2020-06-02", 80), ("2002.IB", "2020-06-01", 98)]
    assert prices_on(bonds, "2020-06-01") == [["1001.IB", 99], ["2002.IB", 98]]
    assert bonds.snapshot("2020-06-01").fingerprint() == first.fingerprint()
    assert bonds.snapshot().fingerprint() != first.fingerprint()
    assert not any("latest" in name for name in bonds.snapshot().nodes["Bond"])
    assert default_day(bonds.history()) == date(2020, 6, 2)

    assert bonds.unload("估值_20200602.csv").counts == {"valuations": Counts(removed=1)}
    assert contents(bonds) == whole
    bonds.unload("估值_20200601.csv")
    assert rows(bonds, ON_NODES) == [] and not list((bonds.home / "daily").iterdir())


def test_a_correction_replaces_a_restatement_follows_and_other_days_add_up(bonds, tmp_path):
    for number, price, exported in [(1, 9.9, 1), (1, 99, 1), (2, 98, 2), (2, 90, 5)]:
        bonds.load(day(tmp_path, number, "估值.csv", b1001=price), as_of=f"2020-06-0{exported}")
    bonds.load(day(tmp_path, 3, "估值.csv", b2002=97), as_of="2020-06-05")
    assert [prices_on(bonds, f"2020-06-0{number}")[0][1] for number in (1, 4, 5)] == [99, 98, 90]
    assert sorted(bonds.sources()["state"]) == ["corrected", *["loaded"] * 5]
    assert rows(bonds, ON_NODES) == [("1001.IB", "2020-06-02", 90), ("2002.IB", "2020-06-03", 97)]


def test_a_comparison_counts_the_bonds_that_come_with_their_prices(graph, tmp_path):
    listed = write(tmp_path, "bonds.csv", "code,issuer,start,maturity\n1001.IB,Acme,2020-01-02,2025-01-02\n")
    report = graph.load(listed, day(tmp_path, 1, b1001=99, b7=50), as_of="2020-06-01", compare=True)
    assert "No loaded bond fits 1 code with 1 valuation" in " ".join(report.notes)


def test_prices_wait_for_their_bonds_and_outlive_the_local_copy(graph, tmp_path):
    report = graph.load(day(tmp_path, 1, b1001=99, b7=50), as_of="2020-06-01")
    assert "No loaded bond fits 2 codes with 2 valuations" in " ".join(report.notes)
    shutil.rmtree(graph.home / "daily")
    graph.load(write(tmp_path, "bonds.csv", BONDS), as_of="2020-06-02")
    assert rows(graph, ON_NODES) == [("1001.IB", "2020-06-01", 99)]
    for path in (graph.home / "daily").iterdir():
        os.truncate(path, 10)
    assert prices_on(graph, "2020-06-01") == [["1001.IB", 99]]


def test_files_that_disagree_are_reported(bonds, tmp_path):
    files = [day(tmp_path, 1, name, b1001=price, b2002=98) for name, price in (("a.csv", 99), ("b.csv", 90))]
    assert "disagree on 1 daily figure, such as 1001 2020-06-01" in " ".join(bonds.load(*files).notes)
    assert prices_on(bonds, "2020-06-01") == [["2002.IB", 98]]


def test_a_growing_folder_has_only_its_new_file_read(bonds, tmp_path, monkeypatch):
    day(tmp_path, 1, b1001=99)
    bonds.load(tmp_path, as_of="2020-06-01")
    day(tmp_path, 2, b1001=98)
    read, sheets_of = [], reading._sheets_of
    monkeypatch.setattr(
        reading, "_sheets_of", lambda found, *more: read.append(found.name) or sheets_of(found, *more)
    )
    report = bonds.load(tmp_path, as_of="2020-06-02")
    assert read == ["估值_20200602.csv"] and report.counts == {"valuations": Counts(added=1, unchanged=1)}
    # An old day that is put right keeps its date.
    day(tmp_path, 1, b1001=97)
    bonds.load(tmp_path, as_of="2020-06-03")
    assert [prices_on(bonds, f"2020-06-0{number}")[0][1] for number in (1, 2)] == [97, 98]


def test_a_load_that_died_before_the_nodes_is_finished_by_the_next(bonds, tmp_path, monkeypatch):
    path = day(tmp_path, 1, b1001=99)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(latest.Latest, "write", lambda *_, **__: (_ for _ in ()).throw(KeyboardInterrupt))
        bonds.load(path, as_of="2020-06-01")
    bonds.load(path, as_of="2020-06-01")
    assert rows(bonds, ON_NODES) == [("1001.IB", "2020-06-01", 99)]


def test_one_story_in_two_files_is_one_event_and_no_default(bonds, tmp_path):
    one = write(
        tmp_path,
        "a.csv",
        "公司名称,日期,标题\n甲公司,2020-06-02,甲公司：股权被冻结\n乙公司,2020-06-03,债券违约",
    )
    text = """
    债券代码,日期,标题,严重程度
    1001.IB,2020-06-02,股权被冻结。,重大
    1001.IB,2020-06-02,股份遭司法冻结,
    1001.IB,2020-06-03,股权被冻结,重大
    """
    report = bonds.load(one, write(tmp_path, "b.csv", text), as_of="2020-06-05")
    assert not report.defaulted and "no default was recorded" in " ".join(report.notes)
    assert "Only news" not in " ".join(report.notes)
    found = events(bonds.snapshot())
    assert found[["id", "bond", "kind", "severity"]].fillna("").to_numpy().tolist() == [
        ["甲公司", "1001.IB", "frozen_shares", "grave"],
        ["乙公司", "", "reported_default", "grave"],
    ]
    assert len(events(bonds.snapshot("2020-06-02"))) == 1 and events(bonds.snapshot("2020-06-01")).empty
    bonds.unload("a.csv", "b.csv")
    assert rows(bonds, "MATCH (e:Event) RETURN e.id") == []


def test_news_of_a_name_that_no_other_file_has_is_pointed_out(bonds, tmp_path):
    report = bonds.load(write(tmp_path, "a.csv", "公司名称,日期,标题\n甲,2020-06-02,股权冻结"))
    assert "Only news speaks of 甲." in " ".join(report.notes)


def test_a_position_has_a_market_value_only_if_all_its_lots_do(graph, tmp_path):
    text = "债券代码,持仓面额(万元),市值(万元)\n1.IB,100,98\n1.IB,200,196\n2.IB,100,99\n2.IB,50,"
    graph.load(write(tmp_path, "持仓.csv", text))
    held = rows(graph, "MATCH ()-[r:HOLDS]->(b) RETURN b.id, r.amount, r.market_value")
    assert held == [("1.IB", 3e6, 294e4), ("2.IB", 15e5, None)]
