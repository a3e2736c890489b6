"""Surveys of refused files, corrections chosen from lists, and their memory."""

import json
import re

import pandas as pd
import pytest

from kg.errors import InputError
from kg.language import speaking
from kg.readers import amending
from kg.readers.mapping import Mapping, TableRule
from kg.readers.remembered import forget, listing, remember
from kg.readers.rule_words import field_in_words, kind_in_words
from kg.readers.survey import survey
from kg.readers.vocabulary import TYPES, WHOLE_KINDS
from tests.kg.files import claimed, contents, read, write

BACKING = "增信方,被担保方,担保金额\n甲公司,乙公司,5000\n"
HEADERS = ["增信方", "被担保方", "担保金额"]
RULE = TableRule(columns={"增信方": "guarantor", "担保金额": {"field": "amount", "unit": "万元"}})


def surveyed(text, rule=None, name="a.csv"):
    (table,) = survey(name, text.encode(), Mapping(table=[rule] if rule else []))
    return table


def test_a_refused_table_is_put_right_one_choice_at_a_time():
    table = surveyed(BACKING)
    assert (table.recognised, table.kinds, table.blamed) == (False, ["guarantees"], None)
    assert [(each.cell, each.fields) for each in table.columns] == [
        ("甲公司", ()),
        ("乙公司", ("guaranteed",)),
        ("5000", ("amount",)),
    ]
    table = surveyed(BACKING, amending.with_field(table, "增信方", "guarantor"))
    assert (table.recognised, table.blamed) == (True, "担保金额")
    assert "total_assets" not in amending.fields_for(table)
    assert "万元" in amending.units_for(table.columns[2]) and not amending.units_for(table.columns[0])
    table = surveyed(BACKING, amending.with_unit(table, table.columns[2], "万元"))
    assert (table.problem, table.columns[2].value, table.rule) == (None, "¥50m", RULE)
    assert surveyed(BACKING, amending.with_constant(table, "currency", "USD")).columns[2].value == "USD 50m"
    assert list(amending.with_field(table, "被担保方", "guarantor").columns) == ["担保金额", "被担保方"]
    assert list(amending.with_kind(table, "supply").columns) == ["担保金额"]


def test_another_scale_keeps_the_headers_currency():
    text = "担保方,被担保方,担保金额(万美元)\n甲公司,乙公司,2\n"
    table = surveyed(text)
    assert surveyed(text, amending.with_unit(table, table.columns[2], "亿元")).columns[2].value == "USD 200m"


def test_prices_and_files_with_no_columns_are_surveyed():
    text = "债券代码,估值日期,估价收益率\n101900001.IB,2024-06-28,0.4\n"
    table = surveyed(text.replace("估价收益率", "收益率"))
    assert (table.kinds, table.blamed) == (["valuations"], "收益率")
    rule = amending.with_unit(table, table.columns[2], "%")
    assert surveyed(text.replace("估价收益率", "收益率"), rule).columns[2].value == "0.40%"
    wide = "日期,101900001.IB,101900002.IB\n2024-06-27,99,98\n2024-06-28,99,97\n"
    table = surveyed(wide)
    assert table.by_days and table.problem
    assert surveyed(wide, amending.with_constant(table, "measure", "净价")).problem is None
    assert "PDF" in surveyed("%PDF-1.4").problem


@pytest.mark.parametrize("reader", ["en", "zh"])
def test_every_choice_has_words_of_its_own(reader):
    with speaking(reader):
        words = [*map(field_in_words, TYPES), *(f"{kind_in_words(kind)}." for kind in WHOLE_KINDS)]
    assert len(set(words)) == len(words)
    assert [each for each in words if re.search("_" if reader == "en" else "[a-z]{3}", each)] == []


def test_a_correction_serves_the_next_file_with_those_headers(tmp_path):
    remember(tmp_path, "5月.csv", "", HEADERS, RULE.model_copy(update={"trust": True}))
    june = write(tmp_path, "6月.csv", "被担保方,担保金额,增信方\n丙公司,70,甲公司\n")
    assert claimed(june, "GUARANTEES", "amount", home=tmp_path) == [(700_000,)]
    reading = read(june, home=tmp_path)
    assert "corrections remembered from 5月.csv" in reading.notes[0] and not reading.trusted
    assert claimed(pd.read_csv(june), "GUARANTEES", "amount", home=tmp_path) == [(700_000,)]

    given = Mapping(table=[TableRule(columns={"增信方": "guarantor", "担保金额": "ignore"})])
    assert read(june, home=tmp_path, mapping=given).notes == []
    wider = write(tmp_path, "7月.csv", "担保方,增信方,被担保方,担保金额\n甲公司,丁公司,丙公司,7000000\n")
    assert "were not used" in read(wider, home=tmp_path).notes[0]

    ((key, says),) = listing(tmp_path)[["id", "says"]].to_numpy()
    assert says == "增信方 → Guarantor; 担保金额 → Amount, Ten thousands (万)"
    forget(tmp_path, key)
    with pytest.raises(InputError, match="fit no kind"):
        read(june, home=tmp_path)
    with pytest.raises(InputError, match="No mapping"):
        forget(tmp_path, "../../6月")


def test_the_dates_in_headers_may_move_on_unless_that_leaves_a_choice(tmp_path):
    def assets(*years):
        headers = ["公司名称", *(f"总资产({year}年报)" for year in years)]
        return headers, write(tmp_path, "a.csv", f"{','.join(headers)}\n甲公司{',50000000' * len(years)}\n")

    first, _ = assets(2017)
    unit = {"field": "total_assets", "unit": "千元"}
    remember(tmp_path, "a.csv", "", first, TableRule(columns={first[1]: unit}))
    assert claimed(assets(2018)[1], "Statement", "total_assets", home=tmp_path) == [(5e10,)]
    remember(tmp_path, "a.csv", "", assets(2016, 2017)[0], TableRule(columns={first[1]: unit}))
    assert "were not used" in read(assets(2017, 2018)[1], home=tmp_path).notes[0]
    remember(tmp_path, "a.csv", "", first, TableRule())
    assert listing(tmp_path).empty


def test_commands_use_a_correction_and_can_say_first_what_would_change(graph, cli, tmp_path):
    remember(graph.home, "a.csv", "", HEADERS, RULE)
    try:
        may = write(tmp_path, "担保_5月.csv", BACKING + "甲公司,丙公司,10\n")
        assert "corrections remembered" in cli("kg", "load", may, "--dry-run", home=graph.home).out
        assert "corrections remembered" in cli("kg", "load", may, "--as-of=2024-05-31").out
        june, before = write(tmp_path, "担保_6月.csv", BACKING), (contents(graph), graph.store.mark())
        ahead = graph.load(june, as_of="2024-06-30", compare=True)
        going = graph.unload(may.name, dry_run=True)
        assert "Nothing was written" in cli("kg", "load", june, "--compare").out
        assert (contents(graph), graph.store.mark()) == before
        assert (ahead.files[0].role, ahead.files[0].earlier) == ("edition", may.name)
        assert going.counts["GUARANTEES"].removed == 2
        done = graph.load(june, as_of="2024-06-30")
        assert (ahead.counts, ahead.notes, ahead.tables) == (done.counts, done.notes, done.tables)
        june.write_text(BACKING.replace("5000", "6000"), encoding="utf-8")
        assert graph.load(june, as_of="2024-06-30", compare=True).files[0].role == "correction"
    finally:
        (key,) = graph.mappings()["id"]
        assert json.loads(cli("kg", "mappings", "--forget", key, "--json").out) == []
