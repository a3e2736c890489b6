"""Files as users save them give the clean file's claims, or an error that names the cause."""

import pickle
from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.errors import InputError
from kg.facts.smesd import FILES
from kg.loading.inputs import Options
from kg.loading.load import preview
from kg.readers.cells import number
from kg.readers.grades import grade
from tests.kg.files import all_claims, claimed, read, tables, workbook, write

HEADER = ["债券代码", "发行人", "发行总额(亿元)", "票面利率", "起息日期", "主承销商"]
ROWS = [
    ["041800001.IB", "青禾(苍岭)能源有限公司", 12.5, 6.25, date(2018, 3, 16), "远帆证券股份有限公司"],
    ["112001.SZ", "云栖纺织股份有限公司", 3, 7.1, date(2017, 1, 2), "长汀银行股份有限公司"],
]


def as_text(separator=",", header=HEADER, day="%Y-%m-%d", mark=".", above="", below="", end="\n"):
    def cell(value):
        if isinstance(value, date):
            return value.strftime(day)
        return value if isinstance(value, str) else str(value).replace(".", mark)

    return above + end.join(separator.join(map(cell, row)) for row in [header, *ROWS]) + end + below


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return all_claims(write(tmp_path_factory.mktemp("clean"), "a.csv", as_text()))


def test_the_clean_file(tmp_path):
    assert claimed(write(tmp_path, "a.csv", as_text()), "Bond", "uid", "amount", "coupon", "known_from") == [
        ("Bond:041800001.IB", 12.5e8, 6.25, "2018-03-16"),
        ("Bond:112001.SZ", 3e8, 7.1, "2017-01-02"),
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (as_text(), "gb18030"),
        (as_text(), "utf-8-sig"),
        (as_text("\t"), "utf-16"),
        (as_text(end="\r\n"), "utf-8"),
        (as_text(end="\r"), "utf-8"),
        (as_text(";", mark=","), "utf-8"),
        (as_text(", "), "utf-8"),
        (as_text(day="%Y年%m月%d日"), "utf-8"),
        (as_text(day="%d/%m/%Y"), "utf-8"),
        (as_text(day="%m/%d/%Y"), "utf-8"),
        (as_text(above="债券一览,,,,,\n\n", below="\n,,,,,\n合计,,15.5,,,\n数据来源：Wind\n"), "utf-8"),
        (as_text().replace("(苍岭)", "（苍岭） ").replace(".IB", ".ib"), "utf-8"),
        (
            as_text(
                header=["BOND_CODE", " Issuer ", "Amount (RMB 100m)", "Coupon %", "Start Date", "underwriter"]
            ),
            "utf-8",
        ),
        (as_text(header=[*HEADER[:2], '"发行总额\n[单位] 亿元"', *HEADER[3:]]), "utf-8"),
        (as_text(header=[*HEADER[:2], "发行总额", *HEADER[3:]], above="单位：亿元\n"), "utf-8"),
        (as_text(header=[*HEADER[:2], "发行总额", *HEADER[3:5], "主承销商\n没有单位,,亿元,%,,"]), "utf-8"),
    ],
)
def test_text_variants(tmp_path, clean, text, encoding):
    assert all_claims(write(tmp_path, "b.csv", text, encoding)) == clean


def test_other_formats(tmp_path, clean):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame.to_parquet(tmp_path / "a.parquet")
    book = workbook(
        tmp_path,
        "a.xlsx",
        说明=[["由研究部整理"], ["仅供参考"]],
        万得=[["债券"], HEADER, *ROWS, [], ["数据来源：Wind"]],
    )
    assert all_claims(frame) == all_claims(tmp_path / "a.parquet") == all_claims(book) == clean
    assert "sheet 说明" in read(book).notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (as_text().replace("6.25", "六"), "row 2, column 票面利率: '六' is not a number"),
        (
            as_text(above="标题\n").replace("2017-01-02", "2017-13-02"),
            "row 4, column 起息日期: .* not a date",
        ),
        (as_text(day="%d/%m/%Y").replace("16/03", "06/03"), "day-first or month-first"),
        (as_text().replace("112001.SZ", ""), "row 3, column 债券代码: it is empty"),
        (as_text().replace("12.5", "-12.5"), "cannot be negative"),
        (as_text().replace("12.5", "12,5"), "row 2: it has more cells than the header"),
        ("担保方;被担保方;担保金额(万元)\n甲公司;乙公司;1,234\n", "decimal mark or a thousands mark"),
        ("担保方,被担保方,担保金额\n甲公司,乙公司,5000\n", "could be 元, 万元 or 亿元"),
        ("owner,owned,stake\nA,B,140\n", "not a stake"),
        ("company,date,rating\nA,2018-01-01,AAB\n", "row 2, column rating: 'AAB' is not a rating grade"),
        ("company,period_end,revenue\nA,2018-12-31,1\nA,2018-12-31,2\n", "row 3.*other figures"),
        ("company,credit_code,province\nA,9.11E+17,X\n", "not a credit code"),
        ("owner,owned,stake,stake\nA,B,0.1,0.2\n", "two different columns"),
        ("colour,weight\nred,1\n", r"\(colour, weight\) fit no kind of table"),
    ],
)
def test_errors_name_the_place_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"(?s)bad.csv.*{message}"):
        read(write(tmp_path, "bad.csv", text))


def test_a_broken_workbook(tmp_path):
    with pytest.raises(InputError, match=r"a\.xlsx cannot be read"):
        read(write(tmp_path, "a.xlsx", "PK\x03\x04 and no more"))


@pytest.mark.parametrize(
    ("cell", "mark", "value", "scale"),
    [
        ("1,234.5", ".", 1234.5, None),
        ("1.234,5", ",", 1234.5, None),
        ("1 234,5", None, 1234.5, None),
        ("(1,200)", ".", -1200, None),
        ("−3", ".", -3, None),
        ("3.5亿", ".", 3.5, 1e8),
        ("¥1,000", ".", 1000, None),
        ("12%", ".", 12, 0.01),
        ("１２．５万元", ".", 12.5, 1e4),
    ],
)
def test_numbers(cell, mark, value, scale):
    found, unit = number(cell, mark)
    assert (found, unit and unit.scale) == (value, scale)


@given(st.integers(-(10**12), 10**12))
def test_any_grouped_number_reads_back(cents):
    text = f"{cents / 100:,.2f}"
    assert number(text, ".")[0] == number(text.translate(str.maketrans(",.", ".,")), ",")[0] == cents / 100


@pytest.mark.parametrize("cells", [("51", "0.5"), ("0.51", "0.005"), ("51%", "0.5%")])
def test_stakes_are_fractions(tmp_path, cells):
    path = write(tmp_path, "a.csv", "owner,owned,stake\nA,B,{}\nA,C,{}\n".format(*cells))
    assert claimed(path, "OWNS", "stake") == [(0.005,), (0.51,)]


def test_money_keeps_its_currency(tmp_path):
    path = write(
        tmp_path, "a.csv", "担保方,被担保方,担保金额(万元),币种\n甲公司,乙公司,1.1,美元\n甲公司,丙公司,2亿,\n"
    )
    assert claimed(path, "GUARANTEES", "amount", "currency") == [(11000, "USD"), (2e8, "CNY")]


@pytest.mark.parametrize(
    ("text", "hint", "expected"),
    [
        ("A-1", "", "short:A-1"),
        ("a-", "", "long:A-"),
        ("AA－", "联合资信评估有限公司", "long:AA-"),
        ("AA", "中债资信评估有限责任公司", "chinabond:AA"),
        ("A1", "穆迪公司", "moodys:A1"),
        ("AAA", "Moody's", "moodys:Aaa"),
        ("A+", "标准普尔评级服务公司", "international:A+"),
        ("BBB", "Moody's", "international:BBB"),
        ("B", "短期信用评级", "short:B"),
        ("5", "yy", "yy:5"),
        ("NR", "", None),
    ],
)
def test_grades_keep_their_scales(text, hint, expected):
    assert (grade(text, hint) if hint in ("yy", "短期信用评级") else grade(text, "", hint)) == expected


@pytest.mark.parametrize(
    ("summary", "kind"),
    [
        ("公司未能按期足额兑付本息", "missed_payment"),
        ("持有人同意本金展期一年", "extension"),
        ("未能按期兑付，亦未能与持有人就展期达成一致", "missed_payment"),
        ("由于技术性原因资金未及时到账", "technical"),
        ("触发交叉保护条款", "cross_default"),
        ("法院裁定进入重整程序", "bankruptcy"),
    ],
)
def test_event_kinds(tmp_path, summary, kind):
    path = write(tmp_path, "a.csv", f"发行人,发生日期,事件摘要\n甲公司,2018-01-05,{summary}\n")
    assert (kind, False) in claimed(path, "DefaultEvent", "kind", "weak")


def test_csmar_with_its_three_header_rows(tmp_path):
    path = write(
        tmp_path,
        "FS_Combas.csv",
        """
        Stkcd,ShortName,Accper,Typrep,A001000000,A001123000
        证券代码,证券简称,统计截止日期,报表类型,资产总计,存货净额
        没有单位,没有单位,没有单位,没有单位,元,元
        000901,青禾能源,2018-12-31,A,5000000,70
        000901,青禾能源,2018-12-31,B,3000000,10
        """,
    )
    assert claimed(path, "Statement", "uid", "total_assets", "inventory") == [
        ("Statement:000901|2018-12-31", 5e6, 70)
    ]


def test_wind_with_a_column_for_each_period(tmp_path):
    header = [
        "公司名称",
        "资产总计\n[报告期] 2017年报\n[单位] 亿元",
        "资产总计\n[报告期] 2018三季报\n[单位] 万元",
    ]
    path = workbook(tmp_path, "a.xlsx", 万得=[header, ["甲公司", 2, 30000]])
    assert claimed(path, "Statement", "period_end", "months", "known_from", "total_assets") == [
        ("2017-12-31", 12, "2018-04-30", 2e8),
        ("2018-09-30", 9, "2018-10-31", 3e8),
    ]


def test_several_names_in_a_cell(tmp_path):
    path = write(
        tmp_path,
        "a.csv",
        'code,issuer,underwriter\nB1,X,"Acme Co., Ltd.; Bolt Bank, 甲证券、乙银行(香港,澳门)"\n',
    )
    assert [name for (name,) in claimed(path, "UNDERWROTE", "head")] == [
        f"Company:{name}" for name in ("acme co., ltd.", "bolt bank", "乙银行(香港,澳门)", "甲证券")
    ]


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("a.csv", "证券代码,证券简称,公司名称,省份\n600001.SH,甲,甲公司,江苏省", "companies"),
        ("a.csv", "id,name\nC1,Acme", "companies"),
        ("a.csv", "code,name,issuer\nB1,18 Acme 01,Acme", "bonds"),
        ("a.csv", "code,issuer,amount,guarantor\nB1,Acme,5,Bolt", "bonds"),
        ("a.csv", "issuer,date,rating,agency\nAcme,2018-01-01,AA,Z", "ratings"),
        ("a.csv", "company,year,my ratio\nAcme,2018,0.5", "statements"),
        ("defaults.csv", "issuer,date\nAcme,2018-01-01", "defaults"),
        ("guarantees.csv", "from,to,amount\nAcme,Bolt,5", "guarantees"),
        ("a.csv", "guarantor,bond code,amount\nAcme,B1,5", "guarantees"),
        ("a.csv", "股东名称,公司名称,持股比例(%)\n甲公司,乙公司,30", "ownership"),
        ("a.csv", "姓名,公司名称,职务\n王明,甲公司,董事", "officers"),
        ("a.csv", "分支机构,总公司\n甲分公司,甲公司", "branches"),
        ("a.csv", "公司名称,供应商名称,采购额(万元)\n甲公司,乙公司,30", "supply"),
        ("a.csv", "案号,原告,被告,立案日期\n1号,甲公司,乙公司,2018-01-01", "lawsuits"),
        ("a.csv", "company,label,x\nAcme,1,0.3", "labels"),
        ("a.csv", "基金名称,证券代码,持仓面额(万元)\n一号,112001.SZ,500", "portfolios"),
        ("a.csv", "old name,new name\nAcme,Bolt", "renames"),
    ],
)
def test_tables_are_recognised(tmp_path, name, text, kind):
    assert [(table.kind, table.loaded) for table in tables(write(tmp_path, name, text))] == [(kind, 1)]


def test_a_mapping_covers_the_rest_and_the_offered_one_reads_the_same(tmp_path):
    path = write(tmp_path, "odd [1].csv", "who,whom,sum,since,memo\nAcme,Bolt,2,01/02/2018,x\n")
    mapping = write(
        tmp_path,
        "m.toml",
        """
        [[table]]
        dates = "day-first"
        constants = { currency = "USD" }
        columns = { who = "guarantor", whom = "guaranteed", sum = { field = "amount", unit = "million" } }
        """,
    )
    assert claimed(path, "GUARANTEES", "amount", "currency", "start", mapping=mapping) == [
        (2e6, "USD", "2018-02-01")
    ]
    report = preview([path], Options.parse(mapping=mapping))
    assert report.tables[0].columns["memo"] is None
    assert all_claims(path, mapping=write(tmp_path, "offered.toml", report.mapping())) == all_claims(
        path, mapping=mapping
    )


def test_a_wrong_mapping_names_the_entry(tmp_path):
    with pytest.raises(InputError, match="'guarantr' is not a field"):
        read(pd.DataFrame(), mapping=write(tmp_path, "m.toml", '[[table]]\ncolumns = { who = "guarantr" }'))


def test_a_label_column_of_any_name(tmp_path):
    path = write(tmp_path, "a.csv", "company,went bust,x\nAcme,1,0.3\n")
    assert claimed(path, "LABELLED", "tail", "value", label="went bust") == [("Label:went bust", "1")]
    assert list(read(path, label="went bust").source.columns["Company"]) == ["x"]


def test_a_triples_folder_keeps_its_split(tmp_path):
    for split in ("train", "valid", "test"):
        write(tmp_path, f"{split}.txt", f"007\tnear\t{split} NA\r\n\n")
    assert claimed(tmp_path, "LINKS", "head", "tail", "split")[0] == ("Entity:007", "Entity:test NA", "test")
    write(tmp_path, "test.txt", "a\tr\tb\na r b\n")
    with pytest.raises(InputError, match=r"test\.txt, row 2"):
        read(tmp_path)


def test_smesd(tmp_path):
    def part(firm):
        graph = ([[9, firm], [firm, 9], [firm, 0]], [8, 9, 12], [60, 60, 1])
        return (
            {firm: [[1, 0, 3, 14, 0]]},
            [[5, 4, 30]],
            graph,
            {"industry": {"x": [firm]}, "area": {"y": [firm]}},
            [firm % 2],
        )

    for name, data in zip(FILES, [[[0], [1], [2]], part(0), part(1), part(2)], strict=True):
        (tmp_path / name).write_bytes(pickle.dumps(data))
    assert claimed(tmp_path, "LABELLED", "tail", "value", "split")[2] == ("Label:bankruptcy", "1", "valid")
    assert claimed(tmp_path, "OWNS", "head", "stake") == [("Person:smesd 9", 0.6)]
    assert claimed(tmp_path, "PARTY_TO", "role", "result") == [("defendant", "lost")]

    (tmp_path / FILES[0]).write_bytes(pickle.dumps(print))
    with pytest.raises(InputError, match=r"builtins\.print, which is not plain data"):
        read(tmp_path)


def test_a_no_break_space_makes_no_second_entity(tmp_path):
    for name, text in {"train": "a\xa0b\tr\tc", "valid": "c\tr\ta b", "test": "a b\ts\tc"}.items():
        write(tmp_path, f"{name}.txt", text)
    assert claimed(tmp_path, "Entity", "name") == [("a b",), ("c",)]


@pytest.mark.parametrize("text", ["", "@relation r\n@attribute company string\n@data\nAcme\n"])
def test_an_arff_file_that_cannot_be_read_is_named(tmp_path, text):
    with pytest.raises(InputError, match=r"a\.arff cannot be read"):
        read(write(tmp_path, "a.arff", text))


def test_a_mappings_words_may_be_in_any_case(tmp_path):
    rule = '[[table]]\nkind = "Statements"\ndates = "DAY-FIRST"\ncolumns = {F = "Company", P = "PERIOD_END"}'
    table, mapping = write(tmp_path, "a.csv", "F,P,cash\nAcme,01/02/2020,1"), write(tmp_path, "m.toml", rule)
    assert claimed(table, "Statement", "period_end", mapping=mapping) == [("2020-02-01",)]
