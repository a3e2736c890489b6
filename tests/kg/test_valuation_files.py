"""Valuations and market series as vendors export them, with no database."""

from datetime import date

import pandas as pd
import pyarrow as pa
import pytest

from kg.daily.series import MarketSeries
from kg.errors import InputError
from kg.readers import portions
from kg.readers.understanding import offer
from kg.values import plain
from tests.kg.files import claimed, read, tables, workbook, write

CHINABOND = """
债券简称,债券代码,估值日期,流通场所,待偿期(年),日间估价全价(元),日间应计利息(元),估价净价(元),估价收益率(%),市场净价(元),可信度,日终估价全价(元),剩余本金(元),点差收益率(%)
甲,101900001,2020-06-29,银行间,3.2,101.5,2.0,99.5,4.8,97,不推荐,101.51,100,
甲,101900001,2020-06-29,银行间,1.2,102.3,2.0,100.3,3.9,97,推荐,102.31,100,
乙,10107,2020-06-29,上交所,2.0,81.2,1.0,80.2,4.1,,推荐,81.21,80,0.2
"""
DAYS = [date(2020, 6, 24), date(2020, 6, 29)]


def stored(given, *columns, kind="valuations", **options):
    rows = pa.concat_tables(piece.read() for piece in read(given, **options).pieces[kind])
    return sorted(map(tuple, plain(rows.select(columns).to_pandas().to_numpy("object").tolist())), key=repr)


def test_chinabond_gives_its_recommended_row_and_confuses_no_figure(tmp_path):
    path = write(tmp_path, "a.csv", CHINABOND)
    columns = ("key", "price", "full_price", "yield", "to_put", "term", "principal", "spread")
    assert stored(path, *columns) == [
        ("010107.SH", 80.2, 81.2, 4.1, False, 2, 80, None),
        ("101900001.IB", 100.3, 102.3, 3.9, True, 1.2, 100, None),
    ]
    (table,) = tables(path)
    assert (table.rows, table.loaded, [rows.rows for rows in table.skipped]) == (3, 2, [[2]])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a", "code,date,price,yield\n1.IB,2020-06-29,99.5,4.25"),
        ("a", "Bond Code;Valuation Date;Clean Price;YTM (%)\n1.IB;29.06.2020;99,5;4,25"),
        ("a", "债券代码,交易日期,净价,到期收益率\n1.IB,20200629,99.5,0.0425"),
        ("a", "债券代码,日期,中债估值净价,收益率(bp)\n1.IB,2020/6/29,99.5,425"),
        ("a", "债券代码,日期,全价,应计利息,收益率\n1.IB,2020-06-29,101.5,2,4.25%"),
        ("a", "S_INFO_WINDCODE,TRADE_DT,B_ANAL_NET_CNBD,B_ANAL_YIELD_CNBD\n1.IB,20200629,99.5,4.25"),
        ("a", "估值日期：2020年6月29日\n债券代码,估价净价,估价收益率\n1.IB,99.5,4.25"),
        ("中债估值_20200629", "证券代码,证券简称,估价净价(中债),估价收益率:%(中债)\n1.IB,甲,99.5,4.25"),
        ("a", "债券代码,发行人,主体评级,估值日期,净价,收益率\n1.IB,甲公司,AA,2020-06-29,99.5,4.25"),
        ("评级观察名单估值", "债券代码,日期,净价,收益率\n1.IB,2020-06-29,99.5,4.25"),
        ("违约债估值", "债券代码,日期,净价,收益率\n1.IB,2020-06-29,99.5,4.25"),
        ("1.IB", "日期,估价净价,估价收益率\n2020-06-29,99.5,4.25"),
        (
            "a",
            '证券代码,证券简称,"估价净价(中债)\n[交易日期] 2020-06-29\n[估值类型] 推荐\n[单位] 元",'
            '"估价收益率(中债)\n[日期] 20200629\n[单位] %"\n1.IB,甲,99.5,4.25\n,,,\n数据来源：Wind,,,',
        ),
    ],
)
def test_every_spelling_gives_one_valuation(tmp_path, name, text):
    path = write(tmp_path, f"{name}.csv", text)
    assert stored(path, "key", "date", "price", "yield") == [("1.IB", "2020-06-29", 99.5, 4.25)]
    assert not read(path).claims
    offered = write(tmp_path, "offer.toml", offer(tables(path)))
    assert stored(path, "price", "yield", mapping=offered) == [(99.5, 4.25)]


@pytest.mark.parametrize(
    ("headers", "cells", "expected"),
    [
        ("估价全价", "101.5", {"full_price": 101.5, "price": None}),
        ('"收盘价\n[债券价格类型] 全价"', "101.5", {"full_price": 101.5, "price": None}),
        ("行权收益率", "3.5", {"yield": 3.5, "to_put": True}),
        ("行权收益率,到期收益率", "3.5,4.5", {"yield": 4.5, "to_put": False}),
        ("净价,成本净价,净价涨跌幅,发行利差", "99,101,-2,150", {"price": 99, "spread": None}),
        ("净价,收益率", "99,0", {"yield": None}),
        ("中债估值", "3.5", {"yield": 3.5, "price": None}),
        ("中债估值", "98.5", {"yield": None, "price": 98.5}),
        ("spread", "1.85", {"spread": 185}),
        ("spread", "185", {"spread": 185}),
        ("spread", "0.0185", {"spread": 185}),
        ("信用利差(BP)", "5", {"spread": 5}),
        ("估价收益率", "350", {"yield": 350}),
        ("中债隐含评级", "AA（2）", {"grade": "AA(2)"}),
    ],
)
def test_each_figure_is_taken_for_what_it_is(tmp_path, headers, cells, expected):
    path = write(tmp_path, "a.csv", f"债券代码,日期,{headers}\n1.IB,2020-06-29,{cells}")
    assert stored(path, *expected) == [tuple(expected.values())]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("code,date,spread\n1.IB,2020-06-29,12", "could be in percent, in basis points"),
        ("code,date,yield(%)\n1.IB,2020-06-29,0.04", "looks like a fraction"),
        ("code,date,price\n1.IB,2020-06-29,0.995", "for 100 of face value"),
        ("code,date,price\n1.IB,2020-06-29,-99", "cannot be negative"),
        ("code,date,price\n1.IB,2090-06-29,99", "in the future"),
        ("code,date,price\n1.IB,2020-06-29,99\n2.IB,,98", "row 3, column date: a valuation needs its date"),
        ("code,date,price\n1.019E+08,2020-06-29,99", "has shortened"),
        ("code,date,price\n600000.SH,2020-06-29,9", "fit no kind"),
        ("债券代码,日期,买卖方向,净价\n1.IB,2020-06-29,买入,99", "fit no kind"),
        ("日期,1.IB,2.IB\n2020-06-29,99,98", "does not say what its figures are"),
        ("净价\n日期,1.IB,2.IB\n2020-06-29,99,abc", "cell C3: 'abc' is not a number"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, "a.csv", text))


@pytest.mark.parametrize(
    "rows",
    [
        [
            ["估价净价(中债)"],
            ["日期", "1.IB", "2.IB"],
            [DAYS[0], 99, "--"],
            [DAYS[1], 98, 97],
            ["数据来源：Wind"],
        ],
        [
            ["开始日期", DAYS[0]],
            ["证券代码", "1.IB", "2.IB"],
            ["证券简称", "甲", "乙"],
            ["日期", "估价净价", "估价净价"],
            [DAYS[0], 99, 0],
            [DAYS[1], 98, 97],
        ],
        [["中债估值净价"], ["证券代码", "证券简称", *DAYS], ["1.IB", "甲", 99, 98], ["2.IB", "乙", "", 97]],
        [["代码", "指标", *DAYS], ["1.IB", "净价", 99, 98], ["1.IB", "久期", 2, 2], ["2.IB", "净价", "", 97]],
        [["证券代码", *(f"估价净价\n[交易日期] {day}" for day in DAYS)], ["1.IB", 99, 98], ["2.IB", "", 97]],
    ],
)
def test_wide_tables(tmp_path, rows):
    expected = [("1.IB", "2020-06-24", 99), ("1.IB", "2020-06-29", 98), ("2.IB", "2020-06-29", 97)]
    assert stored(workbook(tmp_path, "a.xlsx", Sheet1=rows), "key", "date", "price") == expected


def test_a_wide_table_as_a_spreadsheet_leaves_it(tmp_path):
    path = write(tmp_path, "净价.csv", "日期,1.IB,备注\n44006,9.9E+01,已核\n,,x\n44011,98,\n平均值,98.5,")
    assert stored(path, "key", "date", "price") == [("1.IB", "2020-06-24", 99), ("1.IB", "2020-06-29", 98)]


def test_a_wide_frame_is_named_for_its_measure():
    frame = pd.DataFrame({"1.IB": [4.1, 4.2]}, index=pd.to_datetime(DAYS))
    frame.attrs["name"] = "yields"
    assert stored(frame, "date", "yield") == [("2020-06-24", 4.1), ("2020-06-29", 4.2)]


def test_lists_of_bonds_and_of_holdings_keep_their_prices(tmp_path):
    text = "债券代码,发行人,到期日,下一行权日,估价净价,隐含评级\n1.IB,甲公司,2025-01-01,2022-01-04,99.5,AA"
    bonds = write(tmp_path, "bonds.csv", text)
    assert stored(bonds, "key", "date", "price", "grade") == [("1.IB", "2020-06-30", 99.5, "AA")]
    assert claimed(bonds, "Bond", "put_date") == [("2022-01-04",)]
    assert claimed(bonds, "RATED", "tail") == [("Rating:implied:AA",)]
    text = (
        "组合,持仓日期,债券代码,持仓面额(万元),市值(万元),成本净价,估值净价\n甲,2020-06-29,1.IB,100,98,101,98"
    )
    held = write(tmp_path, "held.csv", text)
    assert stored(held, "date", "price") == [("2020-06-29", 98)]
    assert claimed(held, "HOLDS", "amount", "market_value") == [(1e6, 98e4)]
    assert [header for header, meaning in tables(held)[0].columns.items() if not meaning] == ["成本净价"]


def test_a_doubtful_price_does_not_cost_a_fund_its_positions(tmp_path):
    held = read(write(tmp_path, "持仓.csv", "债券代码,持仓面额(万元),净价\n1.IB,100,0.98"))
    assert len(held.claims["HOLDS"]) == 1 and not held.pieces and "Prices were left out" in held.notes[0]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_long_file_in_portions_is_read_as_it_is_whole(tmp_path, monkeypatch, suffix):
    rows = pd.DataFrame({"债券代码": [f"{n // 2}.IB" for n in range(60)], "估值日期": "2020-06-29"})
    rows = rows.assign(**{"估价净价\n[单位] 元": range(50, 110), "可信度": ["不推荐", "推荐"] * 30})
    path = tmp_path / f"a.{suffix}"
    getattr(rows, f"to_{suffix}")(path, index=False)
    whole = stored(path, "key", "price"), tables(path)
    monkeypatch.setattr(portions, "_BYTES", 500)
    monkeypatch.setattr(portions, "_ROWS", 25)
    assert (stored(path, "key", "price"), tables(path)) == whole and len(whole[0]) == 30


@pytest.mark.parametrize(
    "rows",
    [
        [
            ["序号", "日期", "中债国债到期收益率:3年"],
            ["", "指标名称", "中债国债到期收益率:3年"],
            ["", "单位", "%"],
            ["", "更新时间", DAYS[1]],
            [1, DAYS[0], 2.5],
            ["数据来源：Choice"],
        ],
        [["日期", "中债国债到期收益率:3年"], [44006, "2.5E+00"], ["平均值", "2.5E+00"]],
        [["曲线名称", "日期", "3年"], ["中债国债收益率曲线", DAYS[0], 2.5]],
        [["date", "curve", "term", "yield"], [DAYS[0], "Treasury", 3, 0.025]],
        [
            ["中债国债收益率曲线"],
            ["日期", "标准期限说明", "标准期限(年)", "收益率(%)"],
            [DAYS[0], "3y", 3, 2.5],
        ],
    ],
)
def test_a_yield_curve_in_each_layout(tmp_path, rows):
    found = MarketSeries(read(workbook(tmp_path, "a.xlsx", Sheet1=rows)).pieces["series"]).between()
    expected = [["treasury", 3, "2020-06-24", 2.5]]
    assert plain(found[["curve", "term", "date", "value"]].to_numpy().tolist()) == expected


@pytest.mark.parametrize(
    "lines",
    [
        "名称,报告期,销售毛利率(%)\n甲公司,2019-12-31,20\n乙公司,2019-12-31,30",
        "名称,报告期,总资产(亿元)\n甲指数有限公司,2019-12-31,20\n乙公司,2019-12-31,30",
        "name,period_end,total_assets\nIndex Holdings,2019-12-31,30\nC Ltd,2019-12-31,1",
    ],
)
def test_accounts_are_no_series_whatever_their_firms_and_ratios_are_called(tmp_path, lines):
    found = read(write(tmp_path, "accounts.csv", lines))
    assert not found.pieces
    assert len(found.claims["Statement"]) == lines.count("\n")


def test_a_margin_is_no_interest_rate(tmp_path):
    with pytest.raises(InputError):
        read(write(tmp_path, "accounts.csv", "报告期,销售净利率(%)\n2019-12-31,20\n2018-12-31,30"))
