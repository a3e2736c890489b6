"""A header is an item and its qualifiers, wherever they stand."""

import csv
from dataclasses import dataclass

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kg.errors import InputError
from kg.readers.headers import parse_header
from tests.kg.files import claimed, read, tables, workbook, write

UNITS = {"元": 1, "千元": 1e3, "万元": 1e4, "百万元": 1e6, "亿元": 1e8}
ITEMS = {"资产总计": "total_assets", "负债合计": "total_debt", "净利润": "net_profit"}
FIRMS = ["青岚实业有限公司", "白泽能源有限公司", "赤霄建设有限公司"]


@pytest.mark.parametrize(
    ("text", "item", "said"),
    [
        (
            "资产总计\n[报告期] 2023年报\n[报表类型] 母公司报表",
            "total_assets",
            {"period": "2023-12-31", "basis": "母公司报表"},
        ),
        ("资产总计[报告期]中报[年度]2023", "total_assets", {"period": "2023-06-30"}),
        ("2023年末总资产", "total_assets", {"period": "2023-12-31"}),
        ("Revenue FY2022", "revenue", {"period": "2022-12-31"}),
        ("净利润(2023Q3，母公司)", "net_profit", {"period": "2023-09-30", "basis": "母公司"}),
        ("五、净利润（净亏损以“－”号填列）", "net_profit", {}),
        ("净利润同比", "net_profit_growth", {}),
        ("净资产收益率ROE(平均)", "return_on_equity", {}),
        ("所有者权益（或股东权益）合计(元)_TotShareEquit", "net_assets", {}),
        ("发行人最新评级↓", "rating", {}),
        ("主体评级(中债资信)", "rating", {"agency": "中债资信"}),
        ("主体评级\n[评级机构] 国内评级机构(除中债资信)", "rating", {"agency": None}),
        ("第二大股东名称", "owner", {"rank": 2}),
        ("所属申万行业名称(2021)\n[行业级别] 二级行业", "sub_industry", {}),
    ],
)
def test_what_a_header_says(text, item, said):
    header = parse_header(text)
    assert header.item == item
    assert {name: getattr(header.about, name) for name in said} == said


@pytest.mark.parametrize(
    "text",
    [
        "净利润(TTM)",
        "净利润_TTM",
        "净利润(扣非)",
        "净利润(%)",
        "单季度.净利润",
        "净利润\n[预测机构] 一致预期",
        "净利润(平均)",
    ],
)
def test_a_qualifier_that_is_not_understood_never_fills_the_plain_field(text):
    frame = pd.DataFrame({"公司名称": ["甲公司"], "报告期": ["2019-12-31"], "总资产": [9e9], text: [5e8]})
    claims = read(frame).claims["Statement"]
    assert "net_profit" not in claims
    assert len(read(frame).source.columns["Statement"]) == 2


def test_an_amount_with_such_a_qualifier_stops_the_load(tmp_path):
    with pytest.raises(InputError, match=r"担保金额\(含息\): '含息' is not understood"):
        read(write(tmp_path, "a.csv", "担保方,被担保方,担保金额(含息)\n甲公司,乙公司,5000000\n"))


@pytest.mark.parametrize(
    ("text", "currency"),
    [
        ('公司名称,"资产总计\n[报告期] 2019年报\n[币种] 美元\n[单位] 万元"\n甲公司,150000\n', "USD"),
        ("单位：百万  币种：港币\n公司名称,报告期,总资产\n甲公司,2019-12-31,1500\n", "HKD"),
        ("Amounts in EUR millions\ncompany,period,total assets\nAcme,2019-12-31,1500\n", "EUR"),
        ("单位：人民币亿元\n公司名称,报告期,币种,总资产\n甲公司,2019-12-31,美元,15\n", "USD"),
    ],
)
def test_a_statement_keeps_its_currency(tmp_path, text, currency):
    assert claimed(write(tmp_path, "a.csv", text), "Statement", "total_assets", "currency") == [
        (1.5e9, currency)
    ]


def test_the_nearest_unit_wins(tmp_path):
    rows = [
        ["单位：亿元"],
        ["公司名称", "报告期", "单位", "总资产(万元)", "总负债"],
        ["甲公司", "2019-12-31", "千元", 2, 3],
        ["乙公司", "2019-12-31", "", "2元", 3],
        ["丙公司", "2019-12-31", "", (2, '0.00"亿元"'), (30000, '0\\.0,"万"')],
        ["注：金额单位为百万元"],
    ]
    figures = claimed(workbook(tmp_path, "a.xlsx", s=rows), "Statement", "total_assets", "total_debt")
    assert figures == [(2, 3e8), (2e4, 3e3), (2e8, 3e4)]


def test_a_footnote_may_give_one_column_its_own_unit(tmp_path):
    text = "公司名称,报告期,总资产,净利润\n甲公司,2019-12-31,2,3\n注：总资产单位为亿元，其余单位为万元\n"
    assert claimed(write(tmp_path, "a.csv", text), "Statement", "total_assets", "net_profit") == [(2e8, 3e4)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "财务数据（万元）\n单位：亿元\n公司名称,年度,总资产\n甲公司,2019,5\n",
            "its unit is unclear",
        ),
        ("公司名称,年度,总资产\n甲公司,2019,1500000\n", "could be 元, 万元 or 亿元"),
        ("公司名称,年度,净资产收益率\n甲公司,2019,0.5\n", "a percent or a fraction"),
        ("公司名称,报告期,总资产(亿元)\n甲公司,2019-01-01,5\n", "1 January ends no period"),
        ("公司名称,报告期,总资产(亿元)\n甲公司,2019-12-31,5%\n", "is not an amount of money"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, "a.csv", text))


def test_a_relative_period_needs_the_day_of_the_export(tmp_path):
    path = write(tmp_path, "a.csv", '公司名称,"净利润\n[报告期] 去年三季\n[单位] 亿元"\n甲公司,7\n')
    assert claimed(path, "Statement", "period_end") == [("2019-09-30",)]
    with pytest.raises(InputError, match="Give that day as --as-of"):
        read(path, as_of=None)


def test_a_printed_statement(tmp_path):
    text = """
        母公司资产负债表,,
        编制单位：青岚实业有限公司,2019年12月31日,单位：万元
        项目,期末余额,期初余额
        流动资产：,,
        货币资金,12,11
        资产总计,120,110
        负债合计,80,70
        """
    path = write(tmp_path, "a.csv", text)
    assert claimed(path, "Statement", "uid", "total_assets", "basis") == [
        ("Statement:青岚实业有限公司|2019-12-31", 1.2e6, "parent")
    ]
    assert tables(path)[0].columns["期初余额"] is None


@dataclass
class Accounts:
    """Some firms' figures in yuan, and the ways in which people lay them out."""

    figures: dict
    unit: str
    place: str

    def __post_init__(self):
        self.firms, self.years = (sorted({key[at] for key in self.figures}) for at in (0, 1))

    def cell(self, firm, year, item):
        value = self.figures[firm, year][list(ITEMS).index(item)] / UNITS[self.unit]
        return {"cell": f"{value:.10g}{self.unit}", "format": (value, f'0.00"{self.unit}"')}.get(
            self.place, value
        )

    def head(self, item, period=""):
        return (
            item
            + period
            + {"header": f"({self.unit})", "parameter": f"\n[单位] {self.unit}"}.get(self.place, "")
        )

    def long(self):
        rows = [
            [firm, f"{year}-12-31", *(self.cell(firm, year, item) for item in ITEMS)]
            for firm, year in self.figures
        ]
        return [["公司名称", "报告期", *map(self.head, ITEMS)]], rows, 2

    def across(self):
        columns = [(year, item) for year in self.years for item in ITEMS]
        header = ["公司名称", *(self.head(item, f"({year}年报)") for year, item in columns)]
        return [header], [[firm, *(self.cell(firm, *column) for column in columns)] for firm in self.firms], 1

    def years_over_items(self):
        top = ["公司名称", *(cell for year in self.years for cell in (f"{year}年", "", ""))]
        return [top, ["", *[self.head(item) for item in ITEMS] * len(self.years)]], self.across()[1], 1

    def items_over_years(self):
        top = [
            "公司名称",
            *(cell for item in ITEMS for cell in [self.head(item), *[""] * (len(self.years) - 1)]),
        ]
        rows = [
            [firm, *(self.cell(firm, year, item) for item in ITEMS for year in self.years)]
            for firm in self.firms
        ]
        return [top, ["", *[f"{year}年" for year in self.years] * len(ITEMS)]], rows, 1

    def items_down(self):
        rows = [
            [firm, self.head(item), *(self.cell(firm, year, item) for year in self.years)]
            for firm in self.firms
            for item in ITEMS
        ]
        return [["公司名称", "科目", *(f"{year}-12-31" for year in self.years)]], rows, 2

    def one_figure_a_row(self):
        rows = [
            [firm, year, self.head(item), self.cell(firm, year, item)]
            for firm, year in self.figures
            for item in ITEMS
        ]
        return [["公司名称", "年度", "科目", "金额"]], rows, 3

    def grid(self, layout):
        header, rows, keys = getattr(self, layout)()
        if self.place == "column":
            header = [[*row, "单位" * (row is header[0])] for row in header]
            rows = [[*row, self.unit] for row in rows]
        if self.place == "row":
            header.append([""] * keys + [self.unit] * (len(header[0]) - keys))
        titles = {
            "title": [[f"财务数据（{self.unit}）"], []],
            "label": [[f"单位：{self.unit}  币种：人民币"]],
        }
        notes = [[], ["数据来源：研究部"], *[[f"注：金额单位为{self.unit}"]] * (self.place == "footnote")]
        return [*titles.get(self.place, []), *header, *rows, *notes]


LAYOUTS = ["long", "across", "years_over_items", "items_over_years", "items_down", "one_figure_a_row"]
PLACES = ["cell", "format", "header", "parameter", "row", "column", "title", "label", "footnote"]


@st.composite
def figures(draw):
    firms, years = FIRMS[: draw(st.integers(1, 3))], range(2016, 2016 + draw(st.integers(1, 3)))
    amount = st.integers(-999, 99_999).map(lambda millions: millions * 1e6)
    return {(firm, year): draw(st.tuples(amount, amount, amount)) for firm in firms for year in years}


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=12)
@given(figures(), st.sampled_from(list(UNITS)), st.sampled_from(PLACES), st.sampled_from(["xlsx", ",", "\t"]))
@example({(FIRMS[0], 2016): (5e11, 3e11, 1e10)}, "千元", "row", ",")
def test_any_layout_with_its_unit_in_any_place_loads_as_the_clean_table(
    tmp_path, layout, figures, unit, place, saved
):
    grid = Accounts(figures, unit, place).grid(layout)
    if saved == "xlsx" or place == "format":
        path = workbook(tmp_path, "a.xlsx", Sheet1=grid)
    else:
        with (path := tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=saved).writerows(grid)
    expected = [(f"Statement:{firm}|{year}-12-31", *values) for (firm, year), values in figures.items()]
    assert claimed(path, "Statement", "uid", *ITEMS.values()) == sorted(expected)
