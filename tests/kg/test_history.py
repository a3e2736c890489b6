"""The rules of time."""

from datetime import date, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg.errors import StoreError
from tests.kg.files import contents, write


def test_an_empty_graph_says_what_to_do(graph):
    with pytest.raises(StoreError, match=r"empty.*kg load"):
        graph.snapshot()


def test_statements_are_known_from_publication_or_their_deadline(graph, tmp_path):
    text = (
        "company,period_end,published,revenue\nA,2016-12-31,2017-03-10,1\n"
        "A,2017-12-31,,2\nA,2018-06-30,,3\nA,2018-09-30,,4\n"
    )
    graph.load(write(tmp_path, "a.csv", text))
    history = graph.history()
    for count, day in enumerate(["2017-03-10", "2018-04-30", "2018-08-31", "2018-10-31"]):
        eve = date.fromisoformat(day) - timedelta(days=1)
        assert [len(history.at(when).nodes["Statement"]) for when in (eve, day)] == [count, count + 1]
    assert list(history.at().nodes["Statement"]["months"]) == [12, 12, 6, 9]


def test_a_restated_figure_is_known_from_its_export(graph, tmp_path):
    graph.load(write(tmp_path, "a.csv", "company,year,revenue,cash\nA,2016,1,5\n"), as_of="2017-06-01")
    graph.load(write(tmp_path, "b.csv", "company,year,revenue\nA,2016,2\n"), as_of="2018-06-01")
    figures = [graph.snapshot(day).nodes["Statement"].iloc[0] for day in ("2018-05-31", "2018-06-01")]
    assert [(row["revenue"], row["cash"]) for row in figures] == [(1, 5), (2, 5)]


def test_latest_columns_date_from_the_export_and_descriptions_from_always(graph, tmp_path):
    graph.load(
        write(tmp_path, "a.csv", "名称,最新评级,净资产(万元),省份\n甲公司,AA,5,江苏省\n"), as_of="2018-07-01"
    )
    before, after = graph.snapshot("2018-06-30"), graph.snapshot("2018-07-01")
    assert before.relation("RATED").empty and "net_assets" not in before.nodes["Company"]
    assert list(after.relation("RATED")["tail"]) == ["long:AA"]
    assert list(after.nodes["Company"]["net_assets"]) == [5e4]
    assert before.undated() == ["LOCATED_IN"]


def test_a_default_report_tells_nothing_before_the_default(graph, tmp_path):
    graph.load(write(tmp_path, "a.csv", "名称,省份\n甲公司,江苏省\n"), as_of="2017-01-01")
    before = graph.snapshot("2018-02-28").fingerprint()
    report = """
        代码,发生日期,发行人,担保人,主承销商,起息日期,票面利率,省份,公司属性,发行时主体评级,评级历史
        112001.SZ,2018-03-01,甲公司,乙公司,丙证券,2015-01-01,7,上海,民营企业,AA,"20170601,AA,维持,联合资信"
        """
    graph.load(write(tmp_path, "违约债券.csv", report), as_of="2019-05-01")
    assert graph.snapshot("2018-02-28").fingerprint() == before
    after = graph.snapshot("2018-03-01")
    assert [len(after.relation(name)) for name in ("ISSUED", "GUARANTEES", "UNDERWROTE", "RATED")] == [
        1,
        1,
        1,
        2,
    ]
    assert list(after.nodes["Region"]["name"]) == ["江苏省"]


def test_the_grade_before_a_downgrade_is_known_from_the_downgrade(graph, tmp_path):
    text = (
        "债券代码,发行人,最新评级日期,最新主体评级,上次评级日期,上次主体评级\n"
        "112001.SZ,甲公司,2018-03-01,A,2017-06-01,AA\n"
    )
    graph.load(write(tmp_path, "a.csv", text))
    assert not any(map(len, graph.snapshot("2018-02-28").nodes.values()))
    assert sorted(graph.snapshot("2018-03-01").relation("RATED")["tail"]) == ["long:A", "long:AA"]


@pytest.mark.parametrize(("as_of", "until"), [(None, "2018-03-01"), ("2019-05-01", "2019-05-01")])
def test_labels_end_where_the_default_data_ends(graph, tmp_path, as_of, until):
    graph.load(write(tmp_path, "a.csv", "issuer,default_date\nA,2018-03-01\n"), as_of=as_of)
    assert graph.snapshot().defaults_until.isoformat() == until
    assert graph.snapshot("2018-03-01").defaults_until == date(2018, 3, 1)
    assert graph.snapshot("2018-01-01").defaults_until is None


def test_ties_end_and_a_later_spell_starts_anew(graph, tmp_path):
    text = "owner,owned,stake,start,end\nA,B,0.5,2015-01-01,2016-01-01\nA,B,0.5,2018-01-01,\n"
    graph.load(write(tmp_path, "a.csv", text))
    seen = [graph.snapshot(day).relation("OWNS") for day in ("2015-12-31", "2016-01-01", "2020-01-01")]
    assert [len(stakes) for stakes in seen] == [1, 0, 1]
    assert seen[0]["end"].isna().all()


def test_a_new_controller_ends_the_old(graph, tmp_path):
    days = {"2017-01-01": "A", "2018-01-01": "B", "2019-01-01": "A"}
    for day, controller in days.items():
        graph.load(write(tmp_path, "a.csv", f"name,controller\nX,{controller}\n"), as_of=day)
    assert [list(graph.snapshot(day).relation("OWNS")["head"]) for day in days] == [["a"], ["b"], ["a"]]


def test_a_portfolios_new_list_replaces_the_old(graph, tmp_path):
    text = (
        "fund,code,amount,date\nF,B1,5,2018-01-01\nF,B2,1,2018-01-01\nF,B2,2,2018-01-01\nF,B2,4,2018-02-01\n"
    )
    graph.load(write(tmp_path, "a.csv", text))
    held = [graph.snapshot(day).relation("HOLDS") for day in ("2018-01-31", "2018-02-01")]
    assert [dict(zip(rows["tail"], rows["amount"], strict=True)) for rows in held] == [
        {"B1": 5, "B2": 3},
        {"B2": 4},
    ]


def test_a_relationship_typed_by_hand_is_in_the_snapshot(graph, tmp_path):
    graph.load(write(tmp_path, "a.csv", "id,name\n1,A\n2,B\n"))
    graph.query(
        "MATCH (a {name: 'A'}), (b {name: 'B'}) CREATE (a)-[:GUARANTEES {amount: 5}]->(b)", write=True
    )
    assert list(graph.snapshot().relation("GUARANTEES")["amount"]) == [5]


CUT = date(2018, 1, 1)
FIRM = st.sampled_from(["甲公司", "乙公司", "丙公司", "Acme", "ACME"])
SIZE = st.sampled_from([0.1, 0.5])


def tables(first, last):
    """Tables of every dated kind, about so few firms and days that they often contradict each other."""
    day = st.sampled_from([first, first + (last - first) / 2, last])
    code = st.sampled_from(["1.IB", "2.IB", "3.IB"])
    columns = [
        {"owner": FIRM, "owned": FIRM, "stake": SIZE, "start": day},
        {"guarantor": FIRM, "guaranteed": FIRM, "amount": SIZE, "start": day},
        {"code": code, "issuer": FIRM, "coupon": SIZE, "start": day, "balance": SIZE, "controller": FIRM},
        {"company": FIRM, "date": day, "rating": st.sampled_from(["AA", "A"])},
        {
            "issuer": FIRM,
            "default_date": day,
            "code": code,
            "province": FIRM,
            "coupon": SIZE,
            "rating": st.just("C"),
        },
        {"company": FIRM, "period_end": st.just("2014-12-31"), "published": day, "revenue": SIZE},
        {"fund": st.just("F"), "code": code, "amount": SIZE, "date": day},
    ]
    frames = st.one_of(st.lists(st.fixed_dictionaries(row), min_size=1, max_size=4) for row in columns).map(
        pd.DataFrame
    )
    one_report = frames.map(lambda rows: rows.drop_duplicates("published") if "published" in rows else rows)
    return st.lists(
        st.tuples(one_report, st.sampled_from([last, last + timedelta(days=9)])), min_size=2, max_size=3
    )


def load(graph, folder, exports, order=None):
    for at in order or range(len(exports)):
        frame, exported = exports[at]
        graph.load(write(folder, f"{exported}-{at}.csv", frame.to_csv(index=False)), as_of=exported)
    return graph


@settings(max_examples=7)
@given(tables(date(2016, 1, 1), CUT - timedelta(days=9)), tables(CUT + timedelta(days=1), date(2019, 1, 1)))
def test_later_facts_leave_an_earlier_snapshot_identical(emptied, tmp_path, earlier, later):
    before = load(graph := emptied(), tmp_path, earlier).snapshot(CUT)
    after = load(graph, tmp_path, later).snapshot(CUT)
    for name, frame in [*before.nodes.items(), *before.edges.items()]:
        pd.testing.assert_frame_equal({**after.nodes, **after.edges}[name], frame)


@settings(max_examples=7)
@given(tables(date(2016, 1, 1), CUT), st.randoms(use_true_random=False))
def test_the_order_of_files_and_rows_does_not_matter(emptied, tmp_path, exports, random):
    # Two files with the same bytes are one source, which keeps the name that it first had.
    exports = list({frame.to_csv(): (frame, day) for frame, day in exports}.values())
    expected = contents(load(emptied(), tmp_path, exports))
    shuffled = [(frame.sample(frac=1, random_state=random.randrange(99)), day) for frame, day in exports]
    assert contents(load(emptied(), tmp_path, shuffled, order=range(len(exports))[::-1])) == expected
