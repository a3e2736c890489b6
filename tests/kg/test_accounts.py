"""Every row and all money is accounted for, and no file wedges a workspace."""

import subprocess
import sys
from dataclasses import replace
from datetime import date
from zipfile import ZipFile

import neo4j
import pandas as pd
import pytest
import xlsxwriter

from kg.errors import InputError, StoreError
from kg.loading.inputs import Options
from kg.loading.load import preview
from kg.readers.grades import grade, notch
from kg.readers.understanding import Money, Rows
from kg.store import ledger
from kg.store.writer import Writer
from tests.kg.files import all_claims, claimed, contents, read, rows, workbook, write

FIRMS = "公司名称,省份\n青岚公司,北京\n"


def test_the_report_accounts_for_each_row_and_all_money(graph, cli, tmp_path):
    bonds = """
        债券代码,发行人,发行总额(亿元),票面利率,起息日期,到期日期
        1999001.IB,青岚公司,10,5.5,2019-03-01,2029-03-01
        159901.SH,青岚公司,10,5.5,2019-03-01,2029-03-01
        2.IB,白泽公司,3,4,2019-03-01,2029-03-01
        合计,,23,,,
        """
    held = "组合,债券代码,持仓面额(万元),币种\n甲,1999001.IB,100,\n甲,159901.SH,300,\n甲,2.IB,50,美元\n"
    paths = write(tmp_path, "b.csv", bonds), write(tmp_path, "h.csv", held)
    of_bonds, of_held = graph.load(*paths).tables
    assert (of_bonds.rows, of_bonds.loaded) == (4, 2)
    assert of_bonds.merged == [Rows("it tells of the same as another row", 1, [3], [2])]
    assert of_bonds.skipped == [Rows("it is a total of other rows", 1, [5])]
    assert of_bonds.money == [Money("发行总额(亿元)", "CNY", 23e8, 10e8, 0, 13e8)]
    assert [(each.currency, each.in_file, each.in_graph) for each in of_held.money] == [
        ("CNY", 4e6, 4e6),
        ("USD", 5e5, 5e5),
    ]
    shown = cli("kg", "load", *paths, home=graph.home).out
    assert "1 merged: its amount is added to another row's (row 3 into 2)" in shown
    assert "CNY 2,300,000,000 in the file, CNY 1,300,000,000 in the graph" in shown


def test_the_report_names_every_firm_newly_in_default(graph, tmp_path):
    first = write(tmp_path, "a.csv", "issuer,default date\nAcme,2018-01-01\n")
    second = write(tmp_path, "b.csv", "issuer,default date\nAcme,2019-01-01\nBolt,2019-01-01\n")
    assert graph.load(first).defaulted == ["Acme"]
    assert graph.load(second, dry_run=True).defaulted == ["Acme", "Bolt"]
    assert graph.load(second).defaulted == ["Bolt"]
    assert graph.unload("b.csv").notes == ["No longer in default: Bolt."]


def test_a_corrected_file_stays_on_record_and_returns(graph, tmp_path):
    graph.load(write(tmp_path, "a.csv", "issuer,default date\nAcme,2018-01-01\nBolt,2018-02-01\n"))
    before = contents(graph)
    graph.load(write(tmp_path, "a.csv", "issuer,default date\nAcme,2018-01-01\n"))
    assert sorted(graph.sources()["state"]) == ["corrected", "loaded"]
    assert graph.snapshot().defaults_until == date(2018, 1, 1)
    assert graph.unload("a.csv").defaulted == ["Bolt"]
    assert contents(graph) == before


def test_the_record_of_defaults_has_gaps(graph, tmp_path):
    graph.load(
        write(tmp_path, "a.csv", "issuer,default date\nA,2015-03-01\nB,2021-06-01\n"), as_of="2021-12-31"
    )
    graph.load(write(tmp_path, "b.csv", "issuer,default date\nC,2022-02-10\n"), as_of="2022-02-28")
    graph.load(write(tmp_path, "c.csv", "issuer,default date\nD,2025-05-01\n"), as_of="2025-06-30")
    coverage = graph.snapshot().coverage
    assert coverage.gaps() == [(date(2022, 2, 28), date(2025, 5, 1))]
    assert coverage.covers(date(2021, 2, 1), date(2022, 2, 1))
    assert not coverage.covers(date(2023, 1, 1), date(2024, 1, 1))


def test_a_preview_and_a_load_agree_on_a_file_of_no_known_kind(graph, tmp_path):
    write(tmp_path, "firms.csv", FIRMS)
    odd = write(tmp_path, "odd.csv", "colour,weight\nred,1\n")
    ahead, done = graph.load(tmp_path, dry_run=True), graph.load(tmp_path)
    assert (ahead.refusal, ahead.notes) == (None, done.notes)
    assert done.notes[0].startswith("Ignored odd.csv")
    with pytest.raises(InputError) as refusal:
        graph.load(odd)
    assert graph.load(odd, dry_run=True).refusal == str(refusal.value)


@pytest.mark.parametrize(
    ("text", "lacks"),
    [
        ("债券代码,债券简称,发行总额(亿元),票面利率\n1.IB,青岚01,5,4", "bonds it lacks company"),
        (
            "股票代码,股票简称,总资产,净利润,公告日期\n1,青岚,5e9,1e8,2020-01-01",
            "statements it lacks period_end",
        ),
        ("被担保方,担保金额(万元),担保起始日\n青岚公司,5,2020-01-01", "guarantees it lacks guarantor"),
    ],
)
def test_a_refusal_names_what_the_likeliest_kind_lacks(tmp_path, text, lacks):
    with pytest.raises(InputError, match=f"As a table of {lacks}"):
        read(write(tmp_path, "a.csv", text))


@pytest.mark.parametrize(
    ("text", "agency", "expected", "place"),
    [
        ("CC+", "", "long:CC+", 20),
        ("AAAsti", "联合资信", "long:AAA", 1),
        ("P-1", "穆迪", "moodys_short:P-1", 1),
        ("F1+", "Fitch", "fitch_short:F1+", 1),
        ("(P)Baa3", "Moody's", "moodys:Baa3", 10),
        ("AA(2)", "", "implied:AA(2)", 6),
        ("BB+ (Negative)", "S&P", "international:BB+", 11),
        ("A-1", "S&P", "international_short:A-1", 2),
        ("A", "Japan Credit Rating Agency, Ltd.", "international:A", 6),
        ("A", "日本格付研究所", "international:A", 6),
        ("A", "HR Ratings de Mexico S.A. de C.V.", "international:A", 6),
        ("A", "Some New Ratings GmbH", "international:A", 6),
        ("A", "China Chengxin International Credit Rating", "long:A", 6),
        ("A", "标普信用评级(中国)有限公司", "long:A", 6),
    ],
)
def test_real_grades_are_read_on_their_agencys_scale(text, agency, expected, place):
    assert (grade(text, "", agency), notch(expected)) == (expected, place)


def test_a_summary_on_a_side_sheet_stops_nothing(tmp_path):
    grades = [["公司名称", "评级日期", "主体评级"], *([f"第{n}公司", "1993-12-00", "AA"] for n in range(40))]
    path = workbook(tmp_path, "a.xlsx", 明细=grades, 汇总=[grades[0], ["家数", "不限", 40]])
    assert claimed(path, "RATED", "date") == [("1993-12-31",)]
    assert "Ignored a.xlsx, sheet 汇总, row 2" in read(path).notes[0]


def test_a_file_is_read_as_what_it_really_is(tmp_path):
    clean = all_claims(write(tmp_path, "clean.csv", FIRMS))
    book = workbook(tmp_path, "book.xlsx", s=[line.split(",") for line in FIRMS.split()])
    with ZipFile(tmp_path / "exports.zip", "w") as archive:
        archive.write(book, "导出/公司.xlsx")
        archive.writestr("版权声明.pdf", "%PDF")
    assert all_claims(tmp_path / "exports.zip") == clean
    assert all_claims(book.rename(tmp_path / "book.xls")) == clean
    assert all_claims(write(tmp_path, "text.xls", FIRMS.replace(",", "\t"), "gb18030")) == clean
    with pytest.raises(InputError, match=r"page\.xls is really a web page"):
        read(write(tmp_path, "page.xls", "<html><table><tr><td>公司名称</td></tr></table></html>"))


def test_a_stray_quote_swallows_no_rows(tmp_path):
    text = '公司名称,省份,行业\n甲公司,北京,钢铁\n"乙公司,北京,钢铁\n丙公司,北京,钢铁\n"丁公司,北京,钢铁\n'
    with pytest.raises(InputError, match="row 3: a quotation mark opens here"):
        read(write(tmp_path, "a.csv", text))


def test_a_stray_cell_is_refused_in_little_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["公司名称", "省份"])
        sheet.write(999_999, 99, " ")
    code = (
        "import atexit; atexit.register(lambda: print(open('/proc/self/status').read())); "
        "from ui.cli.main import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, "load", "--dry-run", tmp_path / "a.xlsx"], capture_output=True, text=True
    )
    assert "something stands in CV1000000" in done.stderr
    assert int(done.stdout.partition("VmHWM:")[2].split()[0]) < 500_000


def test_a_mapping_of_endless_brackets_is_one_line(tmp_path):
    with pytest.raises(InputError, match="nest too deeply"):
        preview([], Options.parse(mapping=write(tmp_path, "m.toml", "a = " + "[" * 3000)))


def test_a_name_too_long_to_index_is_refused_before_writing(graph, tmp_path):
    with pytest.raises(InputError, match=r"row 3, column 公司名称: .* has 3,000 characters"):
        graph.load(write(tmp_path, "a.csv", FIRMS + "长" * 3000 + ",上海\n"))
    assert rows(graph, "MATCH (n) RETURN count(n)") == [(0,)]


@pytest.fixture
def wedged(graph, tmp_path):
    """A graph with a load that can never be finished, as format 1 could leave it; and what it held before."""
    graph.load(write(tmp_path, "a.csv", FIRMS))
    before, reading = contents(graph), read(write(tmp_path, "long.csv", "公司名称,省份\n白泽公司,上海\n"))
    claims = {
        kind: frame.replace("Company:白泽公司", "Company:" + "长" * 3000)
        for kind, frame in reading.claims.items()
    }
    parts = [(kind, *part) for kind, frame in claims.items() for part in ledger.cut(frame)]
    ledger.stage(graph.store, replace(reading.source, id="long", format=1), parts)
    ledger.move(graph.store, {"adding": ["long"]})
    return graph, before


def test_an_unfinished_source_can_be_unloaded(wedged):
    graph, before = wedged
    assert graph.unload("long.csv").notes == ["The unfinished load of long.csv was undone."]
    assert (contents(graph), list(graph.sources()["name"])) == (before, ["a.csv"])


def test_the_next_load_undoes_what_cannot_be_finished(wedged):
    graph, _ = wedged
    report = graph.load(pd.DataFrame({"name": ["Acme"], "province": ["North"]}))
    assert report.notes[0].startswith("The unfinished load of long.csv was undone")
    assert list(graph.snapshot().nodes["Company"]["name"]) == ["Acme", "青岚公司"]


def test_a_load_that_neo4j_refuses_half_way_is_undone(graph, tmp_path, monkeypatch):
    graph.load(write(tmp_path, "a.csv", FIRMS), as_of="2020-01-01")
    before, create = contents(graph), Writer.create_edges

    def refuse_one(writer, relation, edges):
        create(writer, relation, edges)
        if (
            relation == "LOCATED_IN"
            and (edges["source"] == "a.csv").all()
            and "白泽" in "".join(edges["head"])
        ):
            raise neo4j.exceptions.ClientError("no room")

    monkeypatch.setattr(Writer, "create_edges", refuse_one)
    with pytest.raises(StoreError, match=r"load of a\.csv was undone"):
        graph.load(write(tmp_path, "a.csv", "公司名称,省份\n白泽公司,上海\n"), as_of="2020-01-01")
    assert (contents(graph), list(graph.sources()["state"])) == (before, ["loaded"])


def test_the_report_lists_held_bonds_that_no_file_describes(graph, tmp_path):
    graph.load(write(tmp_path, "bonds.csv", "code,issuer,coupon\n1.IB,Acme,4.5\n"))
    held = "portfolio,code,amount\nFund,1.IB,100\nFund,2.IB,200\nFund,3.IB,300\n"
    notes = " ".join(graph.load(write(tmp_path, "held.csv", held)).notes)
    assert "2.IB, 3.IB" in notes and "1.IB" not in notes


def test_a_grade_that_was_published_late_is_known_from_then(graph, tmp_path):
    graph.load(
        write(tmp_path, "r.csv", "公司名称,公告日期,评级日期,主体评级\n甲公司,2020-03-01,2020-01-01,AA\n")
    )
    rated = graph.query(
        "MATCH ()-[r:RATED]->() RETURN toString(r.date) AS given, toString(r.known_from) AS known"
    )
    assert rated.to_dict("records") == [{"given": "2020-01-01", "known": "2020-03-01"}]
