from datetime import date

import pytest

from kg.errors import QueryError

CSV = "FROM 'file:///none.csv' AS row RETURN row"


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (:Mark)",
        "MATCH (n) CALL (n) { SET n.x = 1 } RETURN n",
        "CRE\\u0041TE (:Mark)",
        f"LOAD CSV {CSV}",
        f"LO\\u0041D /* */ CSV {CSV}",
        f"RETURN [x IN [1] | COLLECT {{ LOAD CSV {CSV} }}]",
        "SHOW TRANSACTIONS",
        "TERMINATE TRANSACTIONS 'neo4j-transaction-1'",
        "SHOW SETTINGS",
        "SHOW USERS",
        "CALL dbms.listConfig()",
        "CALL db.clearQueryCaches()",
        "CALL `db`.`info`()",
        "RETURN [x IN [1] | COLLECT { CALL db.ping() YIELD success RETURN success }]",
        "CREATE INDEX mark FOR (n:Mark) ON (n.x)",
    ],
)
def test_typed_cypher_cannot_write_read_files_or_administer(graph, query):
    with pytest.raises(QueryError, match=r"read-only|Typed queries|not allowed"):
        graph.query(query)
    assert graph.query("MATCH (n) RETURN n").empty


def test_what_only_looks_dangerous_runs(graph):
    row = graph.query(
        "RETURN 'CREATE' AS word, duration.between(date('2018-01-01'), $day).days AS days",
        {"day": date(2018, 1, 3)},
    )
    assert row.to_dict("records") == [{"word": "CREATE", "days": 2}]
    assert list(graph.query("CALL db.labels()").columns) == ["label"]


def test_writing_must_be_asked_for(graph):
    graph.query("CREATE (:Mark {day: date('2018-01-02')})-[:TO {size: 2}]->(:Mark)", write=True)
    row = graph.query("MATCH (a)-[r]->() RETURN a.day AS day, r").iloc[0]
    assert (row["day"].isoformat(), row["r"]["properties"]) == ("2018-01-02", {"size": 2})


def test_row_cap_and_timeout(graph):
    answer = graph.ask("UNWIND range(1, 100000) AS n RETURN n", limit=2)
    assert (answer.rows, answer.truncated) == ([[1], [2]], True)
    with pytest.raises(QueryError, match=r"stopped after 0\.2 s"):
        graph.ask("UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN count(*)", timeout=0.2)


def test_a_syntax_error_points_at_the_place(graph):
    with pytest.raises(QueryError, match=r"RETRUN.*\(line 2, column 3\)"):
        graph.query("MATCH (n)\n  RETRUN n")
