"""Identity, counts, unloading and recovery, on a real Neo4j."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from kg.errors import InputError, StoreError
from kg.loading.differences import Counts
from kg.store.writer import Writer
from tests.kg.files import contents, rows, write

BONDS = """
    债券代码,债券简称,发行人,发行总额(亿元),票面利率,起息日期,到期日期,实际控制人
    1680001.IB,16青禾债,青禾能源有限公司,10,6.5,2016-03-01,2023-03-01,苍岭市国资委
    127001.SH,16青禾,青禾能源有限公司,10,6.5,2016-03-01,2023-03-01,苍岭市国资委
    127002.SH,16青禾02,青禾能源有限公司,5,6.8,2016-09-01,2021-09-01,苍岭市国资委
    041700002.IB,17云栖CP001,云栖纺织股份有限公司,3,7,2017-01-05,2018-01-05,王明
    """
STAKES = "owner,owned,stake,start\nAcme,Bolt,0.6,2015-01-01\nAcme,Core,0.3,2016-01-01\n"


def test_loading_twice_changes_nothing(graph, tmp_path):
    path = write(tmp_path, "bonds.csv", BONDS)
    first, before = graph.load(path, as_of="2019-01-01"), contents(graph)
    for again in (graph.load(path, as_of="2019-01-01"), graph.load(path)):
        assert again.total == Counts(unchanged=first.total.added)
    assert contents(graph) == before
    assert len(graph.sources()) == 1


def test_counts_of_a_later_export(graph, tmp_path):
    graph.load(write(tmp_path, "a.csv", STAKES), as_of="2019-01-01")
    later = STAKES.replace("0.3", "0.4") + "Acme,Dyne,1,2017-01-01\n"
    report = graph.load(write(tmp_path, "a.csv", later), as_of="2019-02-01")
    assert report.counts["OWNS"] == Counts(added=1, changed=1, unchanged=1)
    stakes = (
        graph.snapshot(day).relation("OWNS").set_index("tail")["stake"]["core"]
        for day in ("2019-01-31", "2019-02-01")
    )
    assert list(stakes) == [0.3, 0.4]


def test_a_same_day_correction_wins(graph, tmp_path):
    graph.load(write(tmp_path, "a.csv", STAKES))
    graph.load(write(tmp_path, "a.csv", STAKES.replace("0.3", "0.2")))
    assert rows(graph, "MATCH ()-[r:OWNS]->({name: 'Core'}) RETURN r.stake, r.source") == [(0.2, "a.csv")]


def test_a_corrected_mapping_replaces_the_reading(graph, tmp_path):
    path = write(tmp_path, "a.csv", STAKES)
    graph.load(path)
    graph.load(
        path, mapping=write(tmp_path, "m.toml", '[[table]]\ncolumns = { owner = "owned", owned = "owner" }')
    )
    assert rows(graph, "MATCH (a)-[:OWNS]->(b) RETURN a.name, b.name") == [("Bolt", "Acme"), ("Core", "Acme")]


def test_a_cross_listed_bond_is_one_and_a_state_owner_is_no_company(graph, tmp_path):
    graph.load(
        write(tmp_path, "bonds.csv", BONDS),
        write(tmp_path, "p.csv", "fund,code,amount\nF,41700002,5\nF,127001.SH,7\n"),
    )
    assert rows(
        graph, "MATCH (:Issuer {name: '青禾能源有限公司'})-[:ISSUED]->(b) RETURN b.code, b.codes, b.amount"
    ) == [
        ("127002.SH", ["127002.SH"], 5e8),
        ("1680001.IB", ["127001.SH", "1680001.IB"], 1e9),
    ]
    assert rows(graph, "MATCH ()-[r:HOLDS]->(b) RETURN b.code, r.amount") == [
        ("041700002.IB", 5),
        ("1680001.IB", 7),
    ]
    assert rows(graph, "MATCH (o)-[:OWNS]->() RETURN o.name, o:Government, o:Person") == [
        ("王明", False, True),
        ("苍岭市国资委", True, False),
    ]


def test_one_default_in_three_reports_is_one_event(graph, tmp_path):
    graph.load(
        write(tmp_path, "bonds.csv", BONDS),
        write(tmp_path, "违约.csv", "发生日期,名称\n2018-03-01,青禾能源有限公司\n"),
        write(
            tmp_path,
            "b.csv",
            "代码,发生日期,发行人,事件摘要\n127001.SH,2018/3/1,青禾能源 有限公司,未能按期付息\n",
        ),
        write(tmp_path, "c.csv", "bond code,default date\n1680001.IB,20180301\n"),
    )
    assert rows(graph, "MATCH (n)-[:DEFAULTED]->(e) RETURN n.id, e.id, e.kind") == [
        ("1680001.IB", "青禾能源有限公司|2018-03-01", "missed_payment"),
        ("青禾能源有限公司", "青禾能源有限公司|2018-03-01", "missed_payment"),
    ]


def test_a_defaulter_that_was_renamed_between_two_reports_defaults_once(graph, tmp_path):
    report = "code,issuer,default_date\n1.IB,{},2018-03-01\n"
    graph.load(
        write(tmp_path, "a.csv", report.format("Acme Ltd")),
        write(tmp_path, "b.csv", report.format("Bolt plc")),
    )
    assert rows(graph, "MATCH (c:Company)-[:DEFAULTED]->(e) RETURN c.name, c.former_names") == [
        ("Acme Ltd", ["Bolt plc"])
    ]


def test_credit_codes_join_names_and_part_namesakes(graph, tmp_path):
    text = (
        "name,credit_code,province\n{},91000000000000001A,X\n"
        "Twin,91000000000000002B,X\nTwin,91000000000000003C,Y\n"
    )
    graph.load(write(tmp_path, "a.csv", text.format("Old Name")), as_of="2018-01-01")
    graph.load(write(tmp_path, "b.csv", text.format("New Name")), as_of="2019-01-01")
    assert rows(graph, "MATCH (c:Company) RETURN c.name, c.former_names, right(c.credit_code, 2)") == [
        ("New Name", ["Old Name"], "1A"),
        ("Twin", None, "2B"),
        ("Twin", None, "3C"),
    ]


def test_a_stated_rename_merges_and_unloading_it_parts_them_again(graph, tmp_path):
    graph.load(
        write(tmp_path, "a.csv", "company,year,revenue\nOld Co,2016,1\nNew Co,2017,2\nNew Company,2017,3\n")
    )
    before = contents(graph)
    graph.load(write(tmp_path, "renames.csv", "old name,new name,date\nold co,New Co,2017-09-01\n"))
    assert rows(graph, "MATCH (c)-[:REPORTED]->(s) RETURN c.name, c.former_names, count(s)") == [
        ("New Co", ["Old Co"], 2),
        ("New Company", None, 1),
    ]
    assert list(graph.snapshot("2017-06-01").nodes["Company"]["name"]) == ["Old Co"]
    graph.unload("renames.csv")
    assert contents(graph) == before


def test_tables_may_refer_to_firms_by_the_users_own_ids(graph, tmp_path):
    graph.load(
        write(tmp_path, "a.csv", "id,name\nC1,Acme\nC2,Bolt\n"),
        write(tmp_path, "b.csv", "guarantor,guaranteed\nC1,c2\n"),
    )
    assert rows(graph, "MATCH (a)-[:GUARANTEES]->(b) RETURN a.name, b.name, b.codes") == [
        ("Acme", "Bolt", ["C2"])
    ]
    assert rows(graph, "MATCH (c:Company) RETURN count(c)") == [(2,)]


def test_namesake_persons_and_unnamed_parties_join_no_firms(graph, tmp_path):
    graph.load(
        write(
            tmp_path,
            "a.csv",
            "姓名,人员ID,公司名称\n王明,,甲公司\n王明,,乙公司\n李华,7,丙公司\n李华,7,丁公司\n",
        ),
        write(
            tmp_path,
            "b.csv",
            "担保方,被担保方\n甲公司,子公司\n乙公司,子公司\n甲公司,明光电子公司\n乙公司,明光电子公司\n",
        ),
    )
    joining = (
        "MATCH (:Company)-[r]-(x)-[s]-(:Company) WHERE type(r) = type(s) "
        "AND NOT x.name IN ['甲公司', '乙公司'] RETURN DISTINCT x.name"
    )
    assert rows(graph, joining) == [("明光电子公司",), ("李华",)]


def test_a_bad_file_stops_the_whole_load(graph, tmp_path):
    with pytest.raises(InputError, match=r"b\.csv, row 3"):
        graph.load(write(tmp_path, "a.csv", BONDS), write(tmp_path, "b.csv", STAKES.replace("0.3", "x")))
    assert rows(graph, "MATCH (n) RETURN count(n)") == [(0,)]


def test_unloading_restores_the_graph(graph, tmp_path):
    graph.load(write(tmp_path, "a.csv", STAKES), as_of="2019-01-01")
    before = contents(graph)
    wrong = "code,issuer,start,parent,province\nB1,Core,2010-01-01,Acme,X\n"
    graph.load(write(tmp_path, "wrong.csv", wrong), as_of="2019-02-01")
    assert graph.unload(tmp_path / "wrong.csv").counts["Bond"] == Counts(removed=1)
    assert contents(graph) == before
    with pytest.raises(InputError, match="kg sources"):
        graph.unload("wrong.csv")


@pytest.mark.parametrize("step", ["create_nodes", "create_edges", "delete_nodes"])
def test_an_interrupted_load_blocks_training_and_is_finished_by_the_next(
    emptied, tmp_path, monkeypatch, step
):
    first, second = write(tmp_path, "a.csv", STAKES), write(tmp_path, "b.csv", BONDS)
    (graph := emptied()).load(first, second)
    whole = contents(graph)
    emptied().load(first)
    real = getattr(Writer, step)

    def die_after(*arguments):
        real(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Writer, step, die_after)
        graph.load(second)
    with pytest.raises(StoreError, match="run `kg load` again"):
        graph.snapshot()
    graph.load(second)
    assert contents(graph) == whole


def test_two_loads_at_once(emptied, tmp_path):
    paths = [
        write(tmp_path, "a.csv", STAKES),
        write(tmp_path, "b.csv", STAKES + "Bolt,Core,0.1,2016-01-01\n"),
    ]
    (graph := emptied()).load(*paths)
    whole = contents(graph)
    with ThreadPoolExecutor() as pool:
        list(pool.map(emptied().load, paths))
    assert contents(graph) == whole


def test_two_write_backs_at_once_leave_one_run_whole(graph, tmp_path):
    graph.load(write(tmp_path, "a.csv", STAKES))
    scores = {"a": pd.Series({"acme": 0.1, "bolt": 0.1}), "b": pd.Series({"bolt": 0.2, "core": 0.2})}
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda run: graph.write_back({"id": run}, "pd", {"Company": scores[run]}), "ab" * 5))
    shown = graph.query(
        "MATCH (c:Company) WHERE c.pd IS NOT NULL RETURN c.id AS id, c.pd AS pd, c.pd_run AS run"
    )
    (run,) = shown["run"].unique()
    assert shown.set_index("id")["pd"].to_dict() == scores[run].to_dict()


def test_other_data_on_the_server_is_neither_touched_nor_read(graph, tmp_path):
    graph.query(
        "CREATE (:Company {id: 'acme', name: 'Acme', pd: 0.5})-[:OWNS]->(:Company {id: 'acme'})", write=True
    )
    foreign = "MATCH (a)-[r]->(b) WHERE NOT a:CreditGraph RETURN a, properties(r), b"
    before = rows(graph, foreign)
    graph.load(write(tmp_path, "a.csv", STAKES))
    snapshot = graph.snapshot()
    assert (len(snapshot.nodes["Company"]), len(snapshot.relation("OWNS"))) == (3, 2)
    graph.write_back({"id": "r"}, "pd", {"Company": snapshot.nodes["Company"]["name"].str.len() / 10})
    assert graph.snapshot().fingerprint() == snapshot.fingerprint()
    graph.unload("a.csv")
    assert rows(graph, foreign) == before


def test_users_text_stays_text(graph, tmp_path):
    name = "x'}) DETACH DELETE n //`\\u0060|"
    graph.load(write(tmp_path, "a.csv", f'company,year,"a`: 1}}) b"\n"{name}",2018,2\n'))
    assert rows(graph, "MATCH (c)-[:REPORTED]->(s) RETURN c.name, s.a_1_b") == [(name, 2)]


def test_a_newer_format_is_refused(graph, tmp_path):
    graph.load(write(tmp_path, "a.csv", STAKES))
    graph.query("MATCH (s:Store) SET s.format = s.format + 1", write=True)
    with pytest.raises(StoreError, match="Upgrade creditgraph"):
        graph.snapshot()
